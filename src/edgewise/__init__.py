"""edgewise: do these groups' networks differ, where, and how sure can we be?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgewise.errors import InputError

if TYPE_CHECKING:
    from edgewise.data.read import read
    from edgewise.estimators.gaussian import Correlation, Glasso, PartialCorrelation
    from edgewise.estimators.nodewise import Ising, Mixed
    from edgewise.methods.estimation import estimate
    from edgewise.methods.permutation import permutation_test
    from edgewise.results.network import Network
    from edgewise.results.result import Result

__version__ = "0.2.0"

__all__ = [
    "Correlation",
    "Glasso",
    "InputError",
    "Ising",
    "Mixed",
    "Network",
    "PartialCorrelation",
    "Result",
    "estimate",
    "permutation_test",
    "read",
]

# Imported on first use, so that `edgewise --help` does not wait for pandas and Numba.
_MODULES = {
    "Correlation": "estimators.gaussian",
    "Glasso": "estimators.gaussian",
    "Ising": "estimators.nodewise",
    "Mixed": "estimators.nodewise",
    "Network": "results.network",
    "PartialCorrelation": "estimators.gaussian",
    "Result": "results.result",
    "estimate": "methods.estimation",
    "permutation_test": "methods.permutation",
    "read": "data.read",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'edgewise' has no attribute {name!r}")
    return getattr(import_module(f"edgewise.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
