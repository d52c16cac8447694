"""The result of a power analysis."""

import pandas as pd

from edgewise.results.result import Result


class PowerResult(Result):
    """`networks` and `edges` hold the populations' true weights."""

    @property
    def table(self) -> pd.DataFrame:
        """One row for each `n` and `test`: its `power`, between `low` and `high`."""
        return self.power
