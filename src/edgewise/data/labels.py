"""Value labels and user-missing codes, as SPSS, Stata and SAS keep them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from edgewise.data.roles import MOST_ANSWERS
from edgewise.data.text import Column, Label, fold
from edgewise.errors import InputError, counted, joined, listed

_NO_ANSWER = re.compile(
    r"(i )?(don.?t know|do not know|no (answer|response)|not (applicable|answered|asked)|missing"
    r"|refus(ed|al)|declined? to|(prefer|rather) not|inapplicable|skipped|can.?t (say|choose)"
    r"|keine angabe|weiss nicht|weet niet|ne sait pas|no sabe)\b.*|dk|n/?a|k\. ?a"
)


class Codebook(NamedTuple):
    """What a file says about a column's codes."""

    labels: Mapping[Any, str]
    missing: Sequence[tuple[Any, Any]] = ()  # ranges, with both ends
    nominal: bool = False


def with_codebooks(
    table: pd.DataFrame, books: Mapping[str, Codebook], note: Callable[[str], None]
) -> pd.DataFrame:
    """With gaps for the user-missing codes, and categoricals of `Label` for labelled columns."""
    if not books:
        return table
    columns, count = dict(table.items()), 0
    by_codes: dict[str, list[str]] = {}
    for name, book in books.items():
        column = columns[name]
        gaps = np.any([column.between(*span) for span in book.missing], axis=0)
        if gaps.any():
            codes = ", ".join(map(fold, sorted(column[gaps].unique())[:4]))
            by_codes.setdefault(codes, []).append(name)
            count += gaps.sum()
            columns[name] = column.mask(gaps)
    if count:
        where = [f"{codes} in {listed(names, 3)}" for codes, names in by_codes.items()]
        shown = "; ".join(where[:6] + ["and others"] * (len(where) > 6))
        note(f"took {counted(count, 'user-missing value')} as gaps, coded {shown}")
    named = {name: _categories(columns[name], book) for name, book in books.items()}
    nominal = _nominal({name: words for name, words in named.items() if len(words) > 2}, books)
    for name, words in named.items():
        if words:
            ordered = columns[name].dtype.kind != "O" and name not in nominal
            labels = [Label(text, code, ordered) for code, text in words.items()]
            columns[name] = pd.Series(
                pd.Categorical.from_codes(
                    pd.Index(list(words)).get_indexer(pd.Index(columns[name])),
                    pd.Index(labels, dtype=object),
                    ordered,
                ),
                table.index,
            )
    return pd.DataFrame(columns)


def _categories(column: Column, book: Codebook) -> dict[Any, str]:
    """Each code's text, in order. None for a quantity, such as age, with a label or two."""
    if column.dtype.kind in "mM":
        return {}
    textual = column.dtype.kind == "O"
    labels = {
        code: text.strip()
        for code, text in book.labels.items()
        if isinstance(code, str) == textual  # Stata labels its .a, too
        and code == code
        and text.strip()
        and not any(low <= code <= high for low, high in book.missing)
    }
    bare = [code for code in column.dropna().unique().tolist() if code not in labels]
    if not labels or len(bare) > MOST_ANSWERS:
        return {}
    texts = {code: code if textual else fold(code) for code in bare} | labels
    uses = Counter(map(fold, texts.values()))
    return {
        code: text if uses[fold(text)] == 1 else f"{text} ({code if textual else fold(code)})"
        for code, text in sorted(texts.items())
    }


def _nominal(words: Mapping[str, dict[Any, str]], books: Mapping[str, Codebook]) -> set[str]:
    """SPSS marks nearly every item nominal until its user changes that. So the mark counts only
    where other columns lack it, among them all that share their labels, as a scale's items do."""
    marked = {name for name in words if books[name].nominal}
    uses = Counter(tuple(own.values()) for own in words.values())
    on_a_scale = any(uses[tuple(words[name].values())] > 1 for name in marked)
    return set() if on_a_scale or 2 * len(marked) > len(words) else marked


def labelled_gaps(name: Hashable, labels: Sequence[Label]) -> str | None:
    """A message if a scale's end says that there is no answer. In its middle, that is neutral."""
    ends = [min(labels, key=_code), max(labels, key=_code)]
    if not any(_NO_ANSWER.fullmatch(fold(label)) for label in ends):
        return None
    found = [label for label in labels if _NO_ANSWER.fullmatch(fold(label))]
    return (
        f"Column {str(name)!r} has {joined([_shown(label) for label in found])}, which the file "
        f"does not mark as missing. If that means no answer, pass `missing_codes="
        f"{list(map(str, found))!r}`. If it is a true answer, pass "
        f"`types={{{str(name)!r}: 'ordinal'}}`, or 'nominal'."
    )


def _code(label: Label) -> Any:
    return label.code


def _shown(label: Label) -> str:
    return f"{str(label)!r} = {fold(label.code)}"


def on_labels(labels: Mapping[Hashable, Sequence[Label]]) -> list[str]:
    """A note on the nodes whose labels stand for scores."""
    scales = defaultdict(list)
    for name, own in labels.items():
        scales[f"{_shown(min(own, key=_code))} to {_shown(max(own, key=_code))}"].append(name)
    parts = [f"{listed(names, 3)} ({ends})" for ends, names in scales.items()]
    note = (
        f"Scored labelled answers by their codes: {joined(parts, 5)}. Declare any whose answers "
        "have no order nominal in `types=`."
    )
    return [note] if parts else []


def require_same_codes(tables: Mapping[Any, pd.DataFrame]) -> None:
    """Stop if the groups' files give one label different codes, as the join goes by label."""
    first: dict[tuple[Hashable, str], tuple[Any, Label]] = {}
    for key, table in tables.items():
        for name, dtype in table.dtypes.items():
            for label in getattr(dtype, "categories", ()):
                if isinstance(label, Label) and label.is_score:
                    other_key, other = first.setdefault((name, fold(label)), (key, label))
                    if other.code != label.code:
                        raise InputError(
                            f"Column {str(name)!r} has {_shown(other)} in {str(other_key)!r}, but "
                            f"{_shown(label)} in {str(key)!r}. Use one coding for both, or leave "
                            "it out with `exclude=`."
                        )
