"""The demo command, and the simulated survey that it compares."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import edgewise as ew
from edgewise.cli import parameters as p
from edgewise.cli.running import Run

if TYPE_CHECKING:
    import pandas as pd

_ITEMS = ["sleep", "fatigue", "focus", "mood", "interest", "guilt", "worry", "restless"]
_SHARED_EDGES = {
    ("fatigue", "focus"): 0.3,
    ("fatigue", "interest"): 0.2,
    ("mood", "interest"): 0.35,
    ("mood", "guilt"): 0.3,
    ("guilt", "worry"): 0.2,
    ("worry", "restless"): 0.3,
    ("sleep", "fatigue"): 0.3,
}
_CUTS = (-1.5, -0.5, 0.5, 1.5)
#: Each group's size, mean score and edges.
_GROUPS = {
    "controls": (500, -0.2, _SHARED_EDGES),
    "patients": (400, 0.2, _SHARED_EDGES | {("sleep", "worry"): 0.4}),
}

_INTRODUCTION = (
    "Demo on SIMULATED data: 500 controls and 400 patients rate eight symptoms from 1 to 5. "
    "Patients score higher on all of them, and the true networks differ in one edge: "
    "sleep -- worry, which only patients have."
)
_NOTE = "These data are SIMULATED. The true networks differ in sleep -- worry alone."


def demo(progress: p.Shown = None) -> Run:
    """Compare two simulated groups, and write a report."""

    def compared() -> ew.Result:
        result = ew.permutation_test(simulated_survey(), "group", rng=1, progress=progress)
        return replace(result, notes=(_NOTE, *result.notes))

    return Run(compared, (), _INTRODUCTION, Path("edgewise-demo.html"))


def simulated_survey() -> "pd.DataFrame":
    import numpy as np
    import pandas as pd

    rng, parts = np.random.default_rng(1), []
    for group, (n, shift, edges) in _GROUPS.items():
        empty = pd.DataFrame(0.0, _ITEMS, _ITEMS)
        population = ew.simulate.Gaussian(empty, cuts=[cut - shift for cut in _CUTS])
        for (a, b), weight in edges.items():
            population = population.with_edge(a, b, weight)
        parts.append(population.sample(n, rng=rng).assign(group=group))
    return pd.concat(parts, ignore_index=True)
