"""What the Bayesian comparison needs of its variables, and notes on their categories."""

from collections.abc import Iterator, Mapping
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np

from edgewise.bayes.model import Model
from edgewise.data.dataset import Dataset
from edgewise.data.nodes import as_types
from edgewise.data.tables import find_columns
from edgewise.errors import InputError, joined, listed, require_choice
from edgewise.estimators import requirements
from edgewise.estimators.base import Floats

BLUME_CAPEL = "blume_capel"
MOST_NODES = 100
_MOST_SPREADS = 2000
_MOST_CATEGORIES, _MOST_CELLS, _MOST_IN_A_BLOCK, _MOST_PARAMETERS = 21, 3_000_000, 200, 40_000


def as_ordinal(types: Mapping[Any, str] | None) -> Mapping[Any, str] | None:
    """A Blume-Capel variable is read as any other ordinal one."""
    if not isinstance(types, Mapping):
        return types
    return {name: "ordinal" if kind == BLUME_CAPEL else kind for name, kind in types.items()}


def references(
    types: Mapping[Any, str] | None, reference: Any, dataset: Dataset
) -> dict[int, float]:
    """Each Blume-Capel node's reference answer, by the node's position."""
    named = [name for name, kind in as_types(types).items() if kind == BLUME_CAPEL]
    nodes = find_columns(named, dataset.nodes, "types")
    given = dict.fromkeys(nodes if reference is not None else [], reference)
    if isinstance(reference, Mapping):
        given = dict(
            zip(
                find_columns(reference, dataset.nodes, "reference"), reference.values(), strict=True
            )
        )
    if set(given) != set(nodes) or (reference is not None and not nodes):
        raise InputError(
            "`reference=` must give the neutral answer of every node that `types=` declares "
            f"{BLUME_CAPEL}, and of no other: one number for all, or one for each."
        )
    found = {}
    for node, answer in given.items():
        column = dataset.observations.values[:, (j := dataset.nodes.index(node))]
        levels = np.unique(column[~np.isnan(column)])
        if len(levels) < 3 or (levels % 1).any() or np.ptp(levels) >= _MOST_CATEGORIES:
            raise InputError(
                f"A Blume-Capel variable has 3 to {_MOST_CATEGORIES} whole numbers as answers, "
                f"and {str(node)!r} has {listed(f'{level:g}' for level in levels)}."
            )
        if words := dataset.words.get(node):
            require_choice("reference", answer, words)
            answer = words.index(answer)
        if not isinstance(answer, Real) or answer not in np.arange(levels[0], levels[-1] + 1):
            raise InputError(
                f"The `reference=` of {str(node)!r} must be one of its answers, from {levels[0]:g} "
                f"to {levels[-1]:g}; got {answer!r}."
            )
        found[j] = float(answer)
    return found


def require_usable(dataset: Dataset) -> None:
    data, names = dataset.observations, dataset.names
    if others := list(compress(names, data.of_type("nominal", "count"))):
        raise InputError(
            f"The Bayesian comparison takes no counts or unordered categories, such as "
            f"{listed(others)}. Declare them ordinal or continuous in `types=`, or `exclude=` them."
        )
    if data.values.size > _MOST_CELLS:
        raise InputError(
            f"Rows times nodes is {data.values.size:,}; the limit of the Bayesian comparison is "
            f"{_MOST_CELLS:,}. With so many rows, `bootstrap_test` can show equivalence too."
        )
    requirements.require_variation(data.values, names, "the data")
    smooth = data.of_type("continuous")
    for j in np.flatnonzero(~smooth):
        column = data.values[:, j]
        count = len(np.unique(column[~np.isnan(column)]))
        if count > (most := min(_MOST_CATEGORIES, _MOST_IN_A_BLOCK // len(dataset.groups) + 1)):
            raise InputError(
                f"{names[j]!r} has {count} categories; the limit here is {most}. Declare it with "
                f"`types={{{names[j]!r}: 'continuous'}}`."
            )
    if len(names) ** 2 * len(dataset.groups) > 2 * _MOST_PARAMETERS:
        raise InputError(
            f"The groups have more than {_MOST_PARAMETERS:,} edges in all, the limit of the "
            "Bayesian comparison. Choose fewer `groups=` or `variables=`."
        )
    for where, sample in dataset.samples().items():
        # A rating that nobody in a group varies on is fine, but someone has to give it.
        checked = smooth | np.isnan(sample.values).all(axis=0)
        requirements.require_variation(
            sample.values[:, checked], list(compress(names, checked)), where
        )
        requirements.require_shared_rows(sample.values, names, where)
        if smooth.any():
            requirements.require_spare_rows(sample, "Continuous networks", where, "`debiased_test`")
            requirements.require_independent(sample, names, where)
            _require_overlap(dataset, sample.values, where)
    if not (
        smooth.any() or data.of_type("binary").all()
    ):  # two rare symptoms may coincide by chance
        requirements.require_independent(data, names, "the data")


def _require_overlap(dataset: Dataset, own: Floats, where: str) -> None:
    """All groups' scores are counted from one centre, which must not dwarf a group's spread."""
    data = dataset.observations
    faint = np.nanstd(data.values, axis=0) > _MOST_SPREADS * np.nanstd(own, axis=0)
    if names := list(compress(dataset.names, faint & data.of_type("continuous"))):
        raise InputError(
            f"The spread of {listed(names)} is over {_MOST_SPREADS:,} times as large in all the "
            f"data as in {where}, which the Bayesian comparison cannot fit. Correct a stray "
            "value, or give all groups the same units."
        )


def _answers(dataset: Dataset, node: int, levels: Floats) -> list[str]:
    words = dataset.words.get(dataset.nodes[node])
    return [words[int(level)] if words else f"{level:g}" for level in levels]


def parameter_names(dataset: Dataset, model: Model) -> Iterator[str]:
    for j, variable in enumerate(model.variables):
        if variable.reference is not None:
            yield from ("alpha", "beta")
        elif variable.highest:
            yield from (f"category {a}" for a in _answers(dataset, j, variable.levels[1:]))
        else:
            yield from ("intercept", "log precision")[: variable.width]


def on_categories(dataset: Dataset, model: Model) -> Iterator[str]:
    lacking, skipping = [], []
    for j, (name, variable) in enumerate(zip(dataset.names, model.variables, strict=True)):
        for group, where in enumerate(dataset.phrases if variable.highest else []):
            given = dataset.observations.values[dataset.labels == group, j]
            if (unused := np.setdiff1d(variable.levels, given)).size:
                lacking.append(f"{joined(_answers(dataset, j, unused))} on {name!r} in {where}")
        if variable.highest > 1 and np.ptp(np.diff(variable.levels)) > 1e-9:
            skipping.append(name)
    if lacking:
        yield (
            f"Nobody answered {joined(lacking)}. No categories were merged; the prior alone keeps "
            "those thresholds finite."
        )
    if skipping:
        yield f"The answers to {listed(skipping)} are unevenly spaced, and count as equal steps."
    if not all(variable.highest for variable in model.variables):
        yield "For continuous nodes, " + (
            "weights are in units of the pooled SD, so groups with other spreads or residual "
            "variances can have equal weights and unequal partial correlations."
            if model.classic
            else "weights are in units of each group's own residual SD. Equal then means an equal "
            "partial correlation, whatever the groups' means and spreads."
        )
