"""Do the dynamics of a brain network predict an outcome? `analyse` joins the other steps."""

from edgewise.dynamics.cleaning import fit_ica, preprocess
from edgewise.dynamics.comparison import compare_groups
from edgewise.dynamics.filters import BANDS, band_filter
from edgewise.dynamics.graphs import Graphs, graph_measures, var_features
from edgewise.dynamics.pipeline import analyse
from edgewise.dynamics.prediction import leave_one_out, predict
from edgewise.dynamics.recordings import Recording, read_recording
from edgewise.dynamics.synchronization import synchronization_likelihood

__all__ = [
    "BANDS",
    "Graphs",
    "Recording",
    "analyse",
    "band_filter",
    "compare_groups",
    "fit_ica",
    "graph_measures",
    "leave_one_out",
    "predict",
    "preprocess",
    "read_recording",
    "synchronization_likelihood",
    "var_features",
]
