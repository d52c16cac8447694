"""Recognising columns that are not measurements: ids, dates and free text."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.text import Column, Levels, levels_of
from edgewise.errors import InputError, listed

_PERSON = "subject|subj|participant|respondent|response|person|patient|user|record|case|sample"
_ID_ENDING = "id|nr|no|num|number|code"
_PERSON_ID = re.compile(rf"(({_PERSON}) ?({_ID_ENDING})?|[ps]?id|id (nr|no|num|number|code))")
_OTHER_ID = re.compile(r"(.* )?(id|uuid|identifier)|id \D+")
_ROW_NUMBER = re.compile(r"unnamed \d+|index|row( ?(nr|no|number|names?))?|rownum|nr|no|x|v1|1")
_DATE_NAME = re.compile(r"(.* )?(date|datetime|timestamp)( .*)?")
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}|\d{1,2}:\d\d|(\d+ \w+|\w+ \d+,?) \d{4}$")
_MOST_ANSWERS = 11  # a 0-10 rating


def _words(name: Hashable) -> str:
    """A header in lower-case words: "ResponseId" and "response_id" give "response id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))).lower()


def is_named_as_id(name: Hashable) -> bool:
    return bool(_PERSON_ID.fullmatch(_words(name)) or _OTHER_ID.fullmatch(_words(name)))


def role_of_numbers(
    name: Hashable, values: NDArray[np.float64], groups: NDArray[np.intp]
) -> str | None:
    """What a numeric column is, if it is not a measurement."""
    present = ~np.isnan(values)
    values, groups, words = values[present], groups[present], _words(name)
    if _DATE_NAME.fullmatch(words) and values.min() > 10_000:
        return "a date"
    if (values != np.round(values)).any():
        return None
    distinct = len(np.unique(values))
    if (_OTHER_ID.fullmatch(words) and distinct > 2) or words == "id":
        return "an id"
    if _PERSON_ID.fullmatch(words) and distinct > _MOST_ANSWERS:
        return "an id"
    if distinct < max(len(values) / (groups.max() + 1), 5):
        return None
    parts = [values[groups == group] for group in np.unique(groups)]
    if any(len(np.unique(part)) < len(part) for part in parts):
        return None
    counts_up = all((np.diff(part) > 0).all() for part in parts)
    if _ROW_NUMBER.fullmatch(words) and (counts_up or words.startswith("unnamed")):
        return "a row number"
    if distinct > _MOST_ANSWERS and (counts_up or np.ptp(values) < 1.5 * distinct):
        return "an id"
    return None


def role_of_text(name: Hashable, levels: Levels) -> str | None:
    """What a text column is, if it is not a set of answers."""
    keys, filled = levels.keys, np.count_nonzero(levels.codes >= 0)
    if np.mean([bool(_DATE.match(key)) for key in keys[:100]]) > 0.5:
        return "a date"
    words = _words(name)
    if len(keys) > 2 and is_named_as_id(name):
        return "an id"
    if len(keys) > max(_MOST_ANSWERS, 0.3 * filled):
        coded = all(" " not in key and re.search(r"\d", key) for key in keys[:100])
        return "an id" if coded and not words.startswith("unnamed") else "free text"
    if filled < len(levels.codes) / 2 or min(len(key.split()) for key in keys) > 3:
        return "free text"
    return None


def is_temporal(column: Column) -> bool:
    return column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype)


def require_independent_rows(column: Column, groups: NDArray[np.intp]) -> None:
    """Stop if the id in `column` shows that rows belong to the same people."""
    levels = levels_of(column)
    known = levels.codes >= 0
    counts = np.zeros((len(levels.keys), groups.max() + 1), np.intp)
    np.add.at(counts, (levels.codes[known], groups[known]), 1)
    name, rows_per_id = str(column.name), counts[counts > 0].mean()
    names_people = bool(_PERSON_ID.fullmatch(_words(name)))
    shared = np.flatnonzero((counts > 0).sum(axis=1) > 1)
    # Other ids, such as a site's or a browser's, may be shared by chance or by design.
    paired = rows_per_id < 1.5 and len(shared) > (counts > 0).sum(axis=0).min() / 2
    if len(shared) and (names_people or paired):
        examples = listed([levels.spellings[level][0] for level in shared], most=3)
        raise InputError(
            f"The id {name!r} has the same values in more than one group ({examples}), so these "
            "look like the same people measured again. That needs a paired test, "
            f"`pair={name!r}`, which is planned. If they are different people, say so with "
            f"`exclude=[{name!r}]`."
        )
    if names_people and rows_per_id >= 1.5:
        raise InputError(
            f"The id {name!r} has {rows_per_id:.1f} rows a person, and treating them as "
            "independent would give false findings. Keep one row for each person. If the rows "
            f"are independent, say so with `exclude=[{name!r}]`."
        )
