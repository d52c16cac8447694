"""The demo command, and the simulated survey that it compares."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import edgewise as ew
from edgewise.cli import parameters as p
from edgewise.cli.running import Run

if TYPE_CHECKING:
    import numpy as np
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
_PLANTED_EDGE = {("sleep", "worry"): 0.35}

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

    rng = np.random.default_rng(1)
    controls = _answers(rng, 500, _SHARED_EDGES, shift=-0.2).assign(group="controls")
    patients = _answers(rng, 400, _SHARED_EDGES | _PLANTED_EDGE, shift=0.2).assign(group="patients")
    return pd.concat([controls, patients], ignore_index=True)


def _answers(
    rng: "np.random.Generator", n: int, edges: dict[tuple[str, str], float], shift: float
) -> "pd.DataFrame":
    import numpy as np
    import pandas as pd

    precision = np.eye(len(_ITEMS))
    for pair, weight in edges.items():
        a, b = map(_ITEMS.index, pair)
        precision[a, b] = precision[b, a] = -weight
    latent = rng.normal(size=(n, len(_ITEMS))) @ np.linalg.cholesky(np.linalg.inv(precision)).T
    return pd.DataFrame(1 + np.digitize(latent + shift, [-1.5, -0.5, 0.5, 1.5]), columns=_ITEMS)
