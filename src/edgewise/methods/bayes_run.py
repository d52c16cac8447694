"""The runs of the sampler that one Bayesian comparison needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.bayes.chains import Posterior
from edgewise.bayes.convergence import Convergence
from edgewise.bayes.model import Model, contrast_design
from edgewise.bayes.pilot import Excess, Pilot
from edgewise.bayes.priors import DifferencePrior
from edgewise.kernels.field import Prior
from edgewise.resampling.runner import Runner
from edgewise.resampling.sampler import Sampler

_ROUGH = 3  # times `max_error`, in the runs that only give intervals or a check
# Times `difference_scale`, for edges and for thresholds where they are estimated and not tested.
# A prior that suits a test would pull them towards zero.
_WIDER = 2.0, 5.0


@dataclass(frozen=True)
class Runs:
    model: Model
    excess: Excess
    main: Convergence
    # With every difference in. An interval that averages over "no difference" would hide how
    # large one may still be.
    unselected: Convergence
    of_thresholds: Convergence  # which have a calibration of their own
    rescaled: dict[float, Posterior]  # by the factor on `difference_scale`

    @classmethod
    def of(
        cls, model: Model, indicators: DifferencePrior, settings: dict[str, Any], runner: Runner
    ) -> "Runs":
        pilot = runner.call(lambda cancel: Pilot.of(model, not model.classic, cancel))
        design, pairs, nodes = (
            contrast_design(model.groups, model.classic),
            len(model.pairs),
            len(model.variables),
        )
        sampler = Sampler(
            model, pilot, design, indicators, settings["chains"], settings["max_sweeps"], runner
        )
        factors = np.ones(pairs + nodes)
        if not model.classic:
            factors[:pairs] = model.slab_factors()
            factors[pairs:] = 1 if settings["select_thresholds"] else _WIDER[1]
        prior = Prior(
            baseline_scale=settings["interaction_scale"],
            slab_scales=(settings["difference_scale"] * factors).astype(np.float32),
            selected=np.repeat(
                [settings["select_differences"], settings["select_thresholds"]], [pairs, nodes]
            ),
            cauchy=settings["family"] == "cauchy",
            temper=1 / pilot.excess.edges,
        )
        error, seed = settings["max_error"], settings["seed"]

        def converged(number: int, own: Prior, error: float, activity: str) -> Convergence:
            checks: list[Convergence] = []

            def enough(posterior: Posterior) -> bool:
                checks[:] = [Convergence(posterior, own, error, pairs)]
                return checks[0].enough()

            sampler.run(own, [seed, number], enough, activity)
            return checks[0]

        main = unselected = of_thresholds = converged(0, prior, error, "Sampling")
        if prior.selected.any() or not model.classic:
            everything = prior._replace(selected=np.zeros_like(prior.selected))
            if not model.classic:
                wide = settings["difference_scale"] * np.repeat(_WIDER, [pairs, nodes])
                everything = everything._replace(slab_scales=wide.astype(np.float32))
            unselected = converged(1, everything, _ROUGH * error, "Intervals")
        if settings["select_thresholds"] and not model.classic:
            of_thresholds = converged(
                2, prior._replace(temper=1 / pilot.excess.thresholds), error, "Thresholds"
            )
        rescaled = {
            factor: sampler.run(
                prior._replace(slab_scales=prior.slab_scales * np.float32(factor)),
                [seed, number],
                lambda posterior: posterior.mcse.max() <= _ROUGH * error,
                f"Prior scale x{factor:g}",
            )
            for number, factor in enumerate(
                settings["check_scales"] * settings["select_differences"], 3
            )
        }
        return cls(model, pilot.excess, main, unselected, of_thresholds, rescaled)

    @property
    def checked(self) -> list[Convergence]:
        return [self.main, self.unselected, self.of_thresholds]
