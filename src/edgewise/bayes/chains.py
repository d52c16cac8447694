"""A batch of chains, and the posterior that their stretches make up."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.bayes.model import Model
from edgewise.bayes.pilot import Pilot
from edgewise.bayes.priors import DifferencePrior, Indicators
from edgewise.estimators.base import Cancel, Floats
from edgewise.kernels import sweeps
from edgewise.kernels.field import Chains, Field, Prior, Space
from edgewise.kernels.lanes import LaneArray, lane_count

LANES = lane_count(np.float32)
# A run is this many stretches of equal length, of which the first are the warm-up.
STRETCHES, WARM_UP = 64, 14
_FIRST_PUSH = 15


def field_of(model: Model, pilot: Pilot, design: Floats) -> Field:
    variables, width = model.variables, int(model.widths.max())
    basis = np.zeros((len(variables), max(3, *(len(v.basis) for v in variables)), width))
    powers = np.zeros((len(variables), 2, width))
    for j, variable in enumerate(variables):
        categories, own = variable.basis.shape
        basis[j, :categories, :own], powers[j, :, :own] = variable.basis, variable.powers

    def single(values: object) -> Floats:
        return np.ascontiguousarray(values, np.float32)

    def whole(values: object) -> NDArray[np.intp]:
        return np.ascontiguousarray(values, np.intp)

    return Field(
        bounds=whole(model.bounds),
        counts=single(model.counts),
        gaps=whole(model.gaps),
        highest=whole([variable.highest for variable in variables]),
        offsets=single(model.offsets),
        widths=whole(model.widths[len(model.pairs) :]),
        basis=single(basis),
        powers=single(powers),
        centres=single(pilot.centres),
        offsetting=single(pilot.offsetting),
        design=single(design),
        undesign=single(np.linalg.inv(design)),
        pairs=whole(model.pairs),
    )


class Stretch(NamedTuple):
    """What is kept of some sweeps. Chains are the last axis."""

    records: Floats  # (block, 4, chain), per pair of sweeps
    means: Floats  # (parameter, group, chain)
    last: Floats  # the same, in the last sweep
    included: NDArray[np.bool_]  # (block, chain)
    labels: NDArray[np.intp]  # (node, chain)

    def followed_by(self, later: "Stretch") -> "Stretch":
        return later._replace(
            records=(self.records + later.records) / 2, means=(self.means + later.means) / 2
        )


class State(NamedTuple):
    """Where some chains stand. All else about them is worked out anew in each pair of sweeps."""

    rng: np.random.Generator
    arrays: tuple[NDArray[Any], ...] = ()  # none before the first sweep


class Batch:
    """As many chains as a vector has lanes."""

    def __init__(self, model: Model, field: Field, pilot: Pilot, state: State) -> None:
        (rows, p), groups, blocks = model.values.shape, model.groups, len(model.widths)
        _, categories, width = field.basis.shape
        size, self.model, self.field, self.rng = (
            width * groups,
            model,
            field,
            copy.deepcopy(state.rng),
        )

        def lanes(*shapes: tuple[int, ...]) -> list[LaneArray]:
            return [LaneArray(np.float32, *shape) for shape in shapes]

        by_category, by_block = (p, groups, categories), (blocks, width, groups)
        self.chains = Chains(
            *lanes((p, rows), (p, rows, 4), by_category, by_category, by_block),
            *lanes((blocks,), (blocks,), (blocks, 4), by_block),
        )
        noise = LaneArray(np.float32, 2 * max(size, categories) + 4)
        room = lanes(
            *[(2, rows, 4), (2, groups, categories), (3, width, groups), (categories,)],
            *[(categories, categories), (p, p), (size * size,), (size,), (size,), (size,)],
        )
        self.space = Space._make([*room, noise, noise.values.reshape(-1)])
        self.used = np.arange(width) < model.widths[:, None]
        self.chains.values.values[...] = model.values.T[..., None]
        self.chains.blocks.values[self.used] = (pilot.modes @ field.undesign.T)[..., None]
        self.chains.included.values[...] = 1
        self.labels, self.fresh = np.zeros((LANES, p), np.intp), not state.arrays
        for (array, part), kept in zip(self._moving(), state.arrays, strict=False):
            array[part] = kept

    def _moving(self) -> list[tuple[NDArray[Any], Any]]:
        chains, (rows, nodes) = self.chains, self.field.gaps.T
        whole = chains.blocks.values, chains.included.values, chains.log_odds.values, self.labels
        return [(chains.values.values, (nodes, rows)), *((array, ...) for array in whole)]

    def state(self) -> State:
        return State(self.rng, tuple(array[part].copy() for array, part in self._moving()))

    def advance(
        self, prior: Prior, indicators: DifferencePrior, count: int, cancel: Cancel
    ) -> Stretch:
        """By `count` pairs of sweeps."""
        chains = self.chains
        included, records, totals = (
            a.values for a in (chains.included, chains.records, chains.totals)
        )
        state = Indicators(
            self.field.pairs, prior.selected, included, chains.log_odds.values, self.labels
        )
        records[...] = totals[...] = 0
        for _ in range(count):
            if cancel[0]:
                break
            if prior.selected.any():
                indicators.redraw(state, self.rng)
                # Half the chains start by dropping what they can, so that stuck ones disagree.
                state.log_odds[:, ::2] -= _FIRST_PUSH * self.fresh
            self.fresh = False
            sweeps.sweep_twice(self.field, prior, chains, self.space, self.rng, cancel)
        means, last = (
            self.model.uncentred(self.field.design @ part[self.used])
            for part in (totals / count, chains.blocks.values)
        )
        return Stretch(records / np.float64(count), means, last, included > 0, self.labels.T.copy())


@dataclass(frozen=True)
class Posterior:
    stretches: list[Stretch]  # after the warm-up
    length: int  # of a stretch, in pairs of sweeps

    @property
    def sweeps(self) -> int:
        return 2 * self.length * STRETCHES

    @cached_property
    def _records(self) -> Floats:
        return np.asarray(np.mean([stretch.records for stretch in self.stretches], axis=0))

    @property
    def inclusion(self) -> Floats:
        return np.asarray(self._records[:, sweeps.IN].mean(axis=1))

    @property
    def exclusion(self) -> Floats:
        """Summed on its own, so that it keeps its digits when it is tiny."""
        return np.asarray(self._records[:, sweeps.OUT].mean(axis=1))

    @property
    def mcse(self) -> Floats:
        """From how far the chains, which are independent, disagree."""
        by_chain = self._records[:, sweeps.IN]
        return np.asarray(by_chain.std(axis=1, ddof=1) / np.sqrt(by_chain.shape[1]))

    @property
    def switches(self) -> NDArray[np.intp]:
        total = self._records[:, sweeps.SWITCHES].sum(axis=1) * self.length * len(self.stretches)
        return np.asarray(total.round(), np.intp)

    @cached_property
    def means(self) -> Floats:
        """As (parameter, group)."""
        return np.asarray(
            np.mean([s.means.mean(axis=2, dtype=float) for s in self.stretches], axis=0)
        )

    def draws(self, what: str) -> NDArray[Any]:
        """Of a field of `Stretch`, as (chain, draw, ...)."""
        return np.moveaxis(np.array([getattr(stretch, what) for stretch in self.stretches]), -1, 0)
