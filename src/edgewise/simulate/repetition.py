"""Repeating a trial at several sizes, and counting its rejections."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.errors import InputError
from edgewise.estimators.base import Cancel, Floats
from edgewise.resampling.corrections import wilson_interval
from edgewise.resampling.runner import Runner
from edgewise.simulate.populations import Population
from edgewise.simulate.trial import Trial, simulated

_Z = 1.959964


def second_size(n: int, ratio: float) -> int:
    return int(n * ratio + 0.5)


class _Outcome(NamedTuple):
    n: int
    rejected: NDArray[np.bool_]
    refusals: list[str]


@dataclass(frozen=True)
class Study:
    """A data set depends on the seed, its size and its number alone."""

    populations: list[Population]
    trial: Trial
    ratio: float
    seed: int

    def __call__(self, item: tuple[int, int], cancel: Cancel) -> _Outcome:
        (number, n), trial = item, self.trial
        rng = np.random.default_rng([self.seed, n, number])
        dataset = simulated(self.populations, [n, second_size(n, self.ratio)], rng, cancel)
        rejected, refusals = (
            np.zeros(trial.relabelled + ("lrt" in trial.tests), np.bool_),
            list[str](),
        )
        if cancel[0]:
            return _Outcome(n, rejected, refusals)
        try:
            if trial.relabelled:
                found = trial.relabel(dataset, int(rng.integers(2**31)), cancel)
                rejected[: trial.relabelled] = found.rejected
        except InputError as error:
            refusals.append(str(error))
        try:
            if "lrt" in trial.tests:
                rejected[-1] = trial.likelihood_ratio(dataset).any()
        except InputError as error:
            refusals.append(str(error))
        return _Outcome(n, rejected, refusals)


@dataclass
class Tally:
    rejections: dict[int, Floats] = field(default_factory=dict)
    #: For each n, how many data sets a test refused, by its message.
    refusals: defaultdict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def run(self, study: Study, runner: Runner, sizes: list[int], datasets: int) -> None:
        def absorb(outcome: _Outcome) -> None:
            self.rejections[outcome.n] = outcome.rejected + self.rejections.get(outcome.n, 0.0)
            self.refusals[outcome.n].update(outcome.refusals[:1])

        runner.progress.start(datasets, f"Simulating n = {sizes[0]:,}" if not sizes[1:] else None)
        # The sizes take turns, which keeps the time left true.
        runner.run(study, absorb, list(product(range(datasets), sizes)))

    def table(self, tests: Sequence[str], datasets: int, ratio: float) -> pd.DataFrame:
        """The intervals are Wilson's, at 95%."""
        sizes = np.repeat(sorted(self.rejections), len(tests))
        counts = np.concatenate([self.rejections[n] for n in sorted(self.rejections)])
        power = counts / datasets
        low, high = wilson_interval(power, power * (1 - power) / datasets, datasets, _Z)
        columns = {
            "n": sizes,
            "n_second": [second_size(n, ratio) for n in sizes],
            "test": list(tests) * len(self.rejections),
            "power": power,
            "low": np.where(counts == 0, 0, low),
            "high": np.where(counts == datasets, 1, high),
            "n_datasets": datasets,
        }
        return pd.DataFrame(columns)
