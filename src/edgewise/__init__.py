"""edgewise: do these groups' networks differ, where, and how sure can we be?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgewise.errors import InputError

if TYPE_CHECKING:
    from edgewise import dynamics, simulate
    from edgewise.bayes.priors import Bernoulli, BetaBernoulli, StochasticBlock
    from edgewise.data.layers import Layers
    from edgewise.data.matrices import Correlations
    from edgewise.data.read import read
    from edgewise.estimators.gaussian import Correlation, Glasso, PartialCorrelation
    from edgewise.estimators.nodewise import Ising, Mixed
    from edgewise.methods.bayes import bayes_test
    from edgewise.methods.bootstrap import bootstrap_test, stability
    from edgewise.methods.debiased import debiased_test
    from edgewise.methods.estimation import estimate
    from edgewise.methods.families import Between
    from edgewise.methods.likelihood_ratio import likelihood_ratio_test
    from edgewise.methods.permutation import permutation_test
    from edgewise.methods.temporal import temporal_test
    from edgewise.results.archive import load
    from edgewise.results.network import Network
    from edgewise.results.result import Result
    from edgewise.simulate.planning import power

__version__ = "0.4.0"

__all__ = [
    "Bernoulli",
    "BetaBernoulli",
    "Between",
    "Correlation",
    "Correlations",
    "Glasso",
    "InputError",
    "Ising",
    "Layers",
    "Mixed",
    "Network",
    "PartialCorrelation",
    "Result",
    "StochasticBlock",
    "bayes_test",
    "bootstrap_test",
    "debiased_test",
    "dynamics",
    "estimate",
    "likelihood_ratio_test",
    "load",
    "permutation_test",
    "power",
    "read",
    "simulate",
    "stability",
    "temporal_test",
]

# Imported on first use, so that `edgewise --help` does not wait for pandas and Numba.
_MODULES = {
    "Bernoulli": "bayes.priors",
    "BetaBernoulli": "bayes.priors",
    "Between": "methods.families",
    "Correlation": "estimators.gaussian",
    "Correlations": "data.matrices",
    "Glasso": "estimators.gaussian",
    "Ising": "estimators.nodewise",
    "Layers": "data.layers",
    "Mixed": "estimators.nodewise",
    "Network": "results.network",
    "PartialCorrelation": "estimators.gaussian",
    "Result": "results.result",
    "StochasticBlock": "bayes.priors",
    "bayes_test": "methods.bayes",
    "bootstrap_test": "methods.bootstrap",
    "debiased_test": "methods.debiased",
    "estimate": "methods.estimation",
    "likelihood_ratio_test": "methods.likelihood_ratio",
    "load": "results.archive",
    "permutation_test": "methods.permutation",
    "power": "simulate.planning",
    "read": "data.read",
    "stability": "methods.bootstrap",
    "temporal_test": "methods.temporal",
}


def __getattr__(name: str) -> Any:
    if name in ("dynamics", "simulate"):
        return import_module(f"edgewise.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'edgewise' has no attribute {name!r}")
    return getattr(import_module(f"edgewise.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
