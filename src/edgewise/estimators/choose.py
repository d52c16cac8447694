"""From the `estimator` option to an estimator."""

from collections.abc import Callable
from typing import Any, TypeAlias

from edgewise.errors import require_choice
from edgewise.estimators.base import Estimator, Floats, Observations, varying
from edgewise.estimators.function import Function
from edgewise.estimators.gaussian import Correlation, Glasso, PartialCorrelation
from edgewise.estimators.nodewise import Ising, Mixed

EstimatorOption: TypeAlias = str | Estimator | Callable[[Floats], Any]

BY_NAME: dict[str, Callable[[], Estimator]] = {
    kind.name: kind for kind in (Glasso, Ising, Mixed, PartialCorrelation, Correlation)
}


def named_estimator(option: EstimatorOption) -> Estimator | None:
    """The estimator that `option` asks for, or None if it leaves that to the data."""
    if isinstance(option, Estimator):
        return option
    if isinstance(option, type) and issubclass(option, Estimator):
        return option()
    if callable(option):
        return Function(option)
    require_choice("estimator", option, ["auto", *BY_NAME])
    return None if option == "auto" else BY_NAME[option]()


def takes_categories(estimator: Estimator | None) -> bool:
    return estimator is None or isinstance(estimator, Mixed)


def suited_estimator(data: Observations) -> Estimator:
    # A constant column says nothing about the kind of data.
    varies = varying(data.values)
    if not data.of_type("binary", "nominal")[varies].any():
        return Glasso()
    return Ising() if data.of_type("binary")[varies].all() else Mixed()
