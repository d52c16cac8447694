"""Groups that are known only by their correlation matrices."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.assembly import compared_groups, one_sample
from edgewise.data.dataset import Study
from edgewise.data.design import DesignOptions
from edgewise.data.selection import MOST_FEATURES, Selection, as_list
from edgewise.data.tables import as_frame, find_columns, require_same_columns
from edgewise.data.text import fold, levels_of, number
from edgewise.errors import InputError, listed
from edgewise.estimators.base import Floats
from edgewise.estimators.requirements import require_variation

_WORD, _FOOTNOTE = re.compile(r"[^\W\de]"), re.compile(r"\s*(notes?\b[.:]|\*)", re.IGNORECASE)
_PRINTED = 0.0101  # how far two copies of one correlation may be apart, in two decimals


@dataclass(frozen=True, eq=False)
class Correlations:
    """A group's correlation or covariance matrix, and the number of rows behind it.

    `matrix` is a labelled DataFrame, an array or a file. One triangle is enough.
    """

    matrix: Any
    _: KW_ONLY
    n: int

    def __post_init__(self) -> None:
        if not isinstance(self.n, Real) or not float(self.n).is_integer() or self.n < 5:
            raise InputError(f"A matrix's `n=` must be a whole number from 5 up; got {self.n!r}.")


@dataclass(frozen=True)
class Matrices(Study):
    correlations: list[Floats]  # of the nodes, given the covariates
    rows: list[int]

    @property
    def sizes(self) -> list[int]:
        return self.rows


def has_matrices(data: Any) -> bool:
    return isinstance(data, Mapping) and any(isinstance(d, Correlations) for d in data.values())


def from_matrices(
    data: Mapping[Any, Any],
    groups: Iterable[Hashable] | None,
    selection: Selection,
    covariates: list[Hashable],
) -> Matrices:
    """Aligned by name. A group that comes as rows is reduced to its matrix."""
    grouping = compared_groups(pd.Series(list(data), dtype=object), groups, [], "`data`")
    if np.sum(grouping.labels >= 0) > len(grouping.names):
        raise InputError(f"The groups' names must differ by more than case: {listed(data)}.")
    notes: list[str] = []
    tables, sizes = {}, []
    for position, name in enumerate(grouping.names):
        given = list(data.values())[grouping.labels.tolist().index(position)]
        if not isinstance(given, Correlations):
            given = _reduced(given, selection, covariates, f"group {str(name)!r}", notes)
        tables[name] = _labelled(given.matrix, selection, f"group {str(name)!r}", notes)
        sizes.append(int(given.n))
    columns = dict.fromkeys(column for table in tables.values() for column in table.columns)
    held, named = find_columns(covariates, columns, "covariates"), selection.named()
    dropped = {*find_columns(as_list(selection.exclude), columns, "exclude"), *held}
    wanted = set(columns if named is None else find_columns(named, columns, "variables"))
    nodes: list[Hashable] = [column for column in columns if column in wanted - dropped]
    require_same_columns(tables, [*nodes, *held])
    if not 2 <= len(nodes) <= selection.most_nodes:
        raise InputError(f"A network needs 2 to {selection.most_nodes:,} nodes; got {len(nodes)}.")
    matrices = [_given(table, nodes, held, name) for name, table in tables.items()]
    return Matrices(nodes, grouping.names, [], held, notes, matrices, sizes)


def _reduced(
    data: Any, selection: Selection, covariates: list[Hashable], where: str, notes: list[str]
) -> Correlations:
    dataset = one_sample(data, selection.adding(covariates), DesignOptions())
    values = dataset.observations.values
    require_variation(values, dataset.names, where)
    notes += [note.replace("the sample", where) for note in dataset.notes]
    return Correlations(pd.DataFrame(values, columns=dataset.nodes).corr(), n=len(values))


def _square(source: Any, selection: Selection, where: str, notes: list[str]) -> pd.DataFrame:
    """With the nodes' names on its columns, and its rows in their order."""
    table = as_frame(source, selection.encoding, selection.sheet, notes)
    if sum(bool(re.fullmatch(r"-?\d*[.,]\d+\**", str(name))) for name in table.columns) > 1:
        raise InputError(f"The matrix of {where} starts with numbers. Add a header of names.")
    firsts = levels_of(table.iloc[:, 0]).keys
    if table.shape[1] == len(table) + 1 or np.sum([bool(_WORD.search(key)) for key in firsts]) > 1:
        table = table.set_index(table.columns[0])
        table = table[[not _FOOTNOTE.match(str(name)) for name in table.index]]
    named_rows = table.index.dtype.kind not in "iuf"
    numbered = [name for name in table.columns if re.fullmatch(r"\(?\d+[.)]?", str(name))]
    if (
        named_rows
        and len(numbered) >= max(len(table) - 1, 1)
        and not set(numbered) & set(table.index)
    ):
        # As in papers: the rows have the names, and the last column, or one of means, may vary.
        names = [re.sub(r"^\(?\d+[.)]?\s+", "", str(name).strip()) for name in table.index]
        table = table[numbered].set_axis(range(len(numbered)), axis=1).set_axis(names)
        if len(numbered) <= len(names):
            table = table.reindex(columns=range(len(names))).set_axis(names, axis=1)
    if table.shape[1] != len(table):
        raise InputError(
            f"The matrix of {where} has {len(table):,} rows and {table.shape[1]:,} columns. It "
            "must be square, apart from a header and a first column of names."
        )
    rows, columns = ([fold(name) for name in axis] for axis in table.axes)
    if sorted(rows) == sorted(columns):
        return table if rows == columns else table.iloc[[rows.index(name) for name in columns]]
    if named_rows:
        odd = [str(name) for name in table.columns if fold(name) not in rows]
        raise InputError(f"The matrix of {where} has no row for {listed(odd)}. Name both alike.")
    return table


def _labelled(source: Any, selection: Selection, where: str, notes: list[str]) -> pd.DataFrame:
    """A whole correlation matrix."""
    table = _square(source, selection, where, notes)
    cells = np.column_stack([_numbers(column, where) for _, column in table.items()])
    diagonal = np.where(np.isnan(cells.diagonal()), 1, cells.diagonal())
    if not ((diagonal > 0) & (diagonal < np.inf)).all():
        raise InputError(
            f"The diagonal of the matrix of {where} is not positive and finite, as in a matrix of "
            "network weights. The test needs plain correlations or covariances."
        )
    if not np.allclose(diagonal, 1):
        printed = (diagonal == diagonal.clip(max=1e15).round(3)).all() and not (
            np.abs(cells - np.diag(diagonal)) > 1
        ).any()
        if printed and ((diagonal < 1).all() or np.isnan(cells).any()):
            raise InputError(
                f"The diagonal of the matrix of {where} may hold variances or, as in many papers, "
                "reliabilities or SDs. Give correlations, with 1 or nothing on the diagonal."
            )
        notes.append(f"The matrix of {where} was read as covariances, as its diagonal is not 1.")
    cells = cells / np.outer(np.sqrt(diagonal), np.sqrt(diagonal))
    np.fill_diagonal(cells, 1)
    whole = _symmetric(cells, table.columns, where, _PRINTED)
    _require_none(np.abs(cells) > 1 + 1e-9, "is no correlation between -1 and 1", whole, where)
    return whole


def stated_network(source: Any) -> pd.DataFrame:
    """Edge weights from a table or file. One triangle is enough."""
    table, where = _square(source, Selection(), "weights", []), "weights"
    if not 2 <= len(table) <= MOST_FEATURES:
        raise InputError(f"A network needs 2 to {MOST_FEATURES:,} nodes; got {len(table):,}.")
    cells = np.column_stack([_numbers(column, where) for _, column in table.items()])
    if np.nan_to_num(cells.diagonal()).any():
        raise InputError(
            "The diagonal of the weights must be 0 or empty. A matrix of correlations is no "
            "network: give partial correlations or log odds."
        )
    np.fill_diagonal(cells, 0)
    whole = _symmetric(cells, table.columns, where, 1e-8)
    _require_none(np.abs(cells) > 1e3, "is too large", whole, where)
    return whole


def _symmetric(cells: Floats, names: "pd.Index[Any]", where: str, leeway: float) -> pd.DataFrame:
    if np.tril(cells, -1).any() != np.triu(cells, 1).any():  # a triangle filled with zeros
        cells[cells == 0] = np.where(cells.T == 0, 0, np.nan)[cells == 0]
    low, high = np.fmin(cells, cells.T), np.fmax(cells, cells.T)
    with np.errstate(invalid="ignore", over="ignore"):
        whole, apart = pd.DataFrame((low + high) / 2, names, names), high - low
    _require_none(np.isnan(low), "is missing", whole, where)
    _require_none(apart > leeway, "differs between the two triangles", whole, where)
    return whole


def _require_none(faulty: NDArray[np.bool_], problem: str, table: pd.DataFrame, where: str) -> None:
    if faulty.any():
        pair = listed(table.columns[np.argwhere(faulty)[0]])
        raise InputError(f"In the matrix of {where}, the entry for {pair} {problem}.")


def _numbers(column: "pd.Series[Any]", where: str) -> Floats:
    if column.dtype.kind in "iuf":
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    # Papers star the significant, and may put a dash or a bracketed reliability on the diagonal.
    levels = levels_of(
        column.astype(str).str.replace(r"[*†]+|^\s*(--+|\(.*\))\s*$", "", regex=True), ["none"]
    )
    values = [number(key) for key in levels.keys]
    if stray := [key for key, value in zip(levels.keys, values, strict=True) if np.isnan(value)]:
        raise InputError(
            f"In the matrix of {where}, column {str(column.name)!r} holds {listed(stray, 3)}, "
            "which is no number."
        )
    return np.asarray(np.append(values, np.nan)[levels.codes])


def _given(
    table: pd.DataFrame, nodes: list[Hashable], held: list[Hashable], group: Hashable
) -> Floats:
    order = table.columns.get_indexer(pd.Index([*nodes, *held], tupleize_cols=False))
    whole, p = table.to_numpy()[np.ix_(order, order)], len(nodes)
    try:
        np.linalg.cholesky(whole)
    except np.linalg.LinAlgError:
        raise InputError(
            f"The matrix of group {str(group)!r} is singular or not positive definite. That comes "
            "from a typing error, rounding, pairwise deletion, a total among its items, or more "
            "nodes than rows, for which `debiased_test` needs the rows themselves."
        ) from None
    left = whole[:p, :p] - whole[:p, p:] @ np.linalg.solve(whole[p:, p:], whole[p:, :p])
    return np.asarray(left / np.sqrt(np.outer(left.diagonal(), left.diagonal())))
