"""From the columns to adjust for to a matrix."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.columns import fixed_in_groups, read_column
from edgewise.data.magnitudes import workable
from edgewise.data.suspects import require_no_stray_codes
from edgewise.data.text import taken_as_gaps
from edgewise.errors import InputError, joined
from edgewise.estimators.base import Floats, VariableType, commonest_first

_MOST_COLUMNS = 200


class Covariates:
    def __init__(
        self,
        table: pd.DataFrame,
        labels: NDArray[np.intp],
        declared: Mapping[Hashable, VariableType],
        missing_codes: Sequence[object],
    ) -> None:
        self.labels = labels
        self.values: dict[Hashable, NDArray[np.float64]] = {}
        self.marks: dict[Hashable, str] = {}
        self.nominal = set()
        for name, column in table.items():
            reading = read_column(column, labels, missing_codes, declared.get(name))
            if reading.fault or reading.values is None:
                raise InputError(
                    reading.fault
                    or f"Column {str(name)!r} is {reading.role}, so it cannot be a covariate. "
                    "Recode it as numbers or categories."
                )
            unordered = isinstance(column.dtype, pd.CategoricalDtype) and not column.cat.ordered
            if reading.categories or declared.get(name, "nominal" * unordered) == "nominal":
                self.nominal.add(name)
            require_no_stray_codes([name], reading.values[:, None], vouched=declared)
            self.values[name] = reading.values
            self.marks[name] = taken_as_gaps(column[np.isnan(reading.values)])

    def gaps(self) -> dict[Hashable, NDArray[np.bool_]]:
        return {name: np.isnan(values) for name, values in self.values.items()}

    def matrix(self, rows: NDArray[np.intp], smallest_group: int) -> tuple[Floats, list[str]]:
        """The columns for these rows, with a 0/1 one for each category but one; and a note."""
        parts: list[NDArray[Any]] = [np.zeros((len(rows), 0))]
        described, count = [], 0
        for name, everyone in self.values.items():
            values = everyone[rows]
            levels: Floats = np.unique(values)
            if len(levels) == 1 or fixed_in_groups(values, self.labels[rows]):
                raise InputError(
                    f"The covariate {str(name)!r} does not vary within any group, so there is "
                    "nothing to adjust for. Leave it out."
                )
            categorical = name in self.nominal or len(levels) == 2
            count += len(levels) - 1 if categorical else 1
            if count > min(_MOST_COLUMNS, smallest_group - 5):
                raise InputError(
                    f"With {str(name)!r} the covariates take {count:,} columns, too many for a "
                    f"group of {smallest_group:,} rows (and at most {_MOST_COLUMNS} are allowed). "
                    "Use fewer covariates or categories."
                )
            # With gaps the reference matters a little, so names must not choose it.
            if categorical and len(levels) > 2:
                levels = commonest_first(values)
            parts.append(values[:, None] == levels[1:] if categorical else values[:, None])
            how = f"{len(levels)} categories" if categorical else "as a number"
            described.append(f"{str(name)!r} ({how}){self.marks[name]}")
        notes = [f"The networks are adjusted for {joined(described)}."] if described else []
        return workable([], np.hstack(parts))[0], notes  # their units appear nowhere
