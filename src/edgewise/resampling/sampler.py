"""Running chains, through the block runner, until their answers are precise enough."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edgewise.bayes.chains import (
    LANES,
    STRETCHES,
    WARM_UP,
    Batch,
    Posterior,
    State,
    Stretch,
    field_of,
)
from edgewise.bayes.model import Model
from edgewise.bayes.pilot import Pilot
from edgewise.bayes.priors import DifferencePrior
from edgewise.estimators.base import Cancel, Floats
from edgewise.kernels.field import Prior
from edgewise.resampling.runner import Runner

_AT_ONCE = 8  # stretches in a block


@dataclass(frozen=True)
class Sampler:
    model: Model
    pilot: Pilot
    design: Floats
    indicators: DifferencePrior
    chains: int
    max_sweeps: int
    runner: Runner

    def run(
        self, prior: Prior, seed: list[int], enough: Callable[[Posterior], bool], activity: str
    ) -> Posterior:
        """Double the run's length, warm-up included, until it is `enough` or may not grow."""
        model, pilot, indicators = self.model, self.pilot, self.indicators
        field = field_of(model, pilot, self.design)

        def work(item: tuple[State, int], cancel: Cancel) -> tuple[State, list[Stretch]]:
            batch = Batch(model, field, pilot, item[0])
            found = [batch.advance(prior, indicators, item[1], cancel) for _ in range(_AT_ONCE)]
            return batch.state(), found

        states = list(map(State, np.random.default_rng(seed).spawn(self.chains // LANES)))
        stretches, length = list[Stretch](), 1
        with self.runner.mapping(work) as mapper:
            while True:
                self.runner.progress.start(2 * length * (STRETCHES - len(stretches)), activity)
                while len(stretches) < STRETCHES:
                    outcomes = list(mapper([(state, length) for state in states]))
                    states = [state for state, _ in outcomes]
                    parts = zip(*(found for _, found in outcomes), strict=True)
                    stretches += map(_side_by_side, parts)
                    self.runner.progress.advance(2 * length * _AT_ONCE)
                posterior = Posterior(stretches[WARM_UP:], length)
                if enough(posterior) or 2 * posterior.sweeps > self.max_sweeps:
                    return posterior
                stretches = list(map(Stretch.followed_by, stretches[::2], stretches[1::2]))
                length *= 2


def _side_by_side(stretches: tuple[Stretch, ...]) -> Stretch:
    return Stretch._make(np.concatenate(parts, axis=-1) for parts in zip(*stretches, strict=True))
