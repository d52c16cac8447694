"""The result of a power analysis."""

import math
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.errors import InputError
from edgewise.results.result import Result


class PowerResult(Result):
    """`networks` and `edges` hold the populations' true weights."""

    @property
    def table(self) -> pd.DataFrame:
        """One row for each `n` and `test`: its `power`, between `low` and `high`."""
        return self.power

    def n_for(self, target: float) -> pd.DataFrame:
        """Like `sample_sizes`, for another `target`, from the same simulation."""
        if not isinstance(target, Real) or not 0 < target < 1:
            raise InputError(f"A power lies between 0 and 1, such as 0.9; got {target!r:.60}.")
        return sample_sizes(self.power, target)


def sample_sizes(power: pd.DataFrame, target: float) -> pd.DataFrame:
    """A row for each test. What lies outside the simulated sizes is NaN.

    If the smallest size reaches the target, it is the `n`, with no lower end.
    """
    rows = []
    for test, curve in power.groupby("test", sort=False):
        sizes, datasets = curve["n"].to_numpy(float), int(curve["n_datasets"].iloc[0])
        n, low, high = (
            _crossing(sizes, curve[column].to_numpy(), target, datasets)
            for column in ("power", "high", "low")
        )
        rows.append((test, target, n, math.nan if low == sizes[0] else low, high))
    return pd.DataFrame(rows, columns=["test", "target", "n", "low", "high"])


def _crossing(
    sizes: NDArray[np.float64], rates: NDArray[np.float64], target: float, datasets: int
) -> float:
    """A z-test's power is a straight line on these scales: the probit, and the root of n."""
    from scipy import optimize, special

    rising = optimize.isotonic_regression(rates).x
    if not (reached := rising >= target).any():
        return math.nan
    if not (first := int(reached.argmax())):
        return float(sizes[0])
    margin = min(0.5 / datasets, target, 1 - target)
    probits = special.ndtri(rising[first - 1 : first + 1].clip(margin, 1 - margin))
    root = np.interp(special.ndtri(target), probits, np.sqrt(sizes[first - 1 : first + 1]))
    return float(math.ceil(root**2 - 1e-6))
