"""Recognising columns that are not measurements: ids, dates and free text."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.text import Column, Levels, levels_of
from edgewise.errors import InputError, listed

MOST_ANSWERS = 11  # a 0-10 rating

_ENDING = "id|pid|nr|no|num|number|nummer|code"
_PERSON = "subject|subj|participant|respondent|proband|ppn|pp|vp|vpn"
_PERHAPS_PERSON = "person|patient|response|user|record|case|sample|student|child|client|worker"
# Names that an item never has; names that an item might have; and ids of anything else.
_SURE_ID = re.compile(rf"[ps]?id|seqn|({_PERSON})|({_PERSON}|{_PERHAPS_PERSON}|id) ?({_ENDING})")
_LIKELY_ID = re.compile(rf"{_PERHAPS_PERSON}|name|e ?mail|(study|prolific) ?({_ENDING})|id .+")
_OTHER_ID = re.compile(r"(.* )?(id|pid|uuid|identifier)")
_ROW_NUMBER = re.compile(  # "#" has no words
    r"unnamed \d+|index|row( ?(nr|no|number|names?))?|rownum|((lfd|s|sl) )?n[ro]?|obs|x|v1|1|"
)
_OCCASION = re.compile(
    r"(wave|time ?(point)?|day|week|beep|session|visit|occasion)( ?(nr|no|number))?"
)
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}|\d{1,2}:\d\d|(\d+ \w+|\w+ \d+,?) \d{4}$")


def _words(name: Hashable) -> str:
    """A header in lower-case words: "ResponseId" and "response_id" give "response id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))).lower()


def _names_people(name: Hashable, distinct: int) -> bool:
    words = _words(name)
    likely = _LIKELY_ID.fullmatch(words) and distinct > MOST_ANSWERS
    return bool(likely or _SURE_ID.fullmatch(words))


def is_named_as_id(name: Hashable, distinct: int) -> bool:
    return _names_people(name, distinct) or bool(_OTHER_ID.fullmatch(_words(name)) and distinct > 2)


def is_named_as_occasion(name: Hashable) -> bool:
    return bool(_OCCASION.fullmatch(_words(name)))


def role_of_numbers(
    name: Hashable, values: NDArray[np.float64], groups: NDArray[np.intp]
) -> str | None:
    """What a numeric column is, if it is not a measurement."""
    words = _words(name)
    if name == "filter_$":
        return "SPSS's filter"
    if re.search(r"date\b|datetime|timestamp", words) and np.nanmin(values) > 10_000:
        return "a date"
    if values[0] % 1 > 0 or (values % 1 > 0).any():
        return None
    present = ~np.isnan(values)
    values, groups = values[present], groups[present]
    distinct = len(np.unique(values))
    if is_named_as_id(name, distinct):
        return "an id"
    parts = [values[groups == group] for group in np.unique(groups)]
    if distinct < 5 or sum(len(np.unique(part)) for part in parts) < 0.97 * len(values):
        return None
    counts_up = all((np.diff(part) > 0).all() for part in parts)
    if _ROW_NUMBER.fullmatch(words) and (counts_up or words.startswith("unnamed")):
        return "a row number"
    id_like = counts_up or np.ptp(values) < 1.5 * distinct or re.search(rf"({_ENDING})$", words)
    return "an id" if id_like and distinct > MOST_ANSWERS else None


def role_of_text(name: Hashable, levels: Levels) -> str | None:
    """What a text column is, if it is not a set of answers."""
    keys, filled = levels.keys, np.count_nonzero(levels.codes >= 0)
    if np.mean([bool(_DATE.match(key)) for key in keys[:100]]) > 0.5:
        return "a date"
    if is_named_as_id(name, len(keys)):
        return "an id"
    if _words(name).startswith("unnamed") and len(keys) > MOST_ANSWERS:
        return "row names"
    coded = all(" " not in key and re.search(r"[a-z].*\d|\d.*[a-z]", key) for key in keys[:100])
    if coded and len(keys) > MOST_ANSWERS:
        return "an id"
    wordy = len(keys) > max(MOST_ANSWERS, 0.3 * filled) or min(len(k.split()) for k in keys) > 3
    return "free text" if wordy or filled < len(levels.codes) / 2 else None


def is_temporal(column: Column) -> bool:
    return column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype)


def require_independent_rows(
    column: Column, groups: NDArray[np.intp], design_ids: Sequence[NDArray[np.intp]], remedy: str
) -> None:
    """Stop if the id in `column` ties rows together that none of the `design_ids` do."""
    levels = levels_of(column)
    known = levels.codes >= 0
    if not known.any():
        return
    for ids in design_ids:
        both = np.unique(levels.codes[known] * (ids.max() + 2) + ids[known] + 1)
        if len(both) < 1.1 * len(levels.keys):  # two people may share a name
            return
    counts = np.zeros((len(levels.keys), groups.max() + 1), np.intp)
    np.add.at(counts, (levels.codes[known], groups[known]), 1)
    name, rows_per_id = str(column.name), counts[counts > 0].mean()
    people, repeated = _names_people(name, len(counts)), rows_per_id >= 1.5
    shared = np.flatnonzero((counts > 0).sum(axis=1) > 1)
    # Other ids, such as a site's or a browser's, may be shared by chance or by design.
    paired = not repeated and len(shared) > (counts > 0).sum(axis=0).min() / 2
    if len(shared) and (people or paired):
        examples = listed([levels.spellings[level][0] for level in shared], most=3)
        test = (
            f"a test within people, `strata={name!r}`"
            if repeated
            else f"a paired test, `pair={name!r}`"
        )
        raise InputError(
            f"The id {name!r} has the same values in more than one group ({examples}), so these "
            "look like the same people measured again. That needs "
            f"{test}. If they are different people, {remedy}."
        )
    nested = groups.any() and not len(shared) and len(counts) > MOST_ANSWERS
    if repeated and (people or nested):
        raise InputError(
            f"Each {name!r} has {rows_per_id:.1f} rows on average, and treating those as "
            f"independent would give false findings. Use `cluster={name!r}` or, for two waves, "
            f"`pair={name!r}` with `wave=`. If the rows are independent, {remedy}."
        )
