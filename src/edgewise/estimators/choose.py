"""From the `estimator` option to an estimator."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from edgewise.errors import InputError, listed, require_choice
from edgewise.estimators.base import Estimator, Floats, VariableType
from edgewise.estimators.function import Function
from edgewise.estimators.gaussian import Correlation, Glasso, PartialCorrelation
from edgewise.estimators.ising import Ising

EstimatorOption: TypeAlias = str | Estimator | Callable[[Floats], Any]

BY_NAME: dict[str, Callable[[], Estimator]] = {
    kind.name: kind for kind in (Glasso, Ising, PartialCorrelation, Correlation)
}


def choose_estimator(
    option: EstimatorOption,
    samples: dict[str, Floats],
    names: Sequence[str],
    types: Sequence[VariableType],
) -> Estimator:
    if isinstance(option, Estimator):
        return option
    if isinstance(option, type) and issubclass(option, Estimator):
        return option()
    if callable(option):
        return Function(option)
    require_choice("estimator", option, ["auto", *BY_NAME])
    if option != "auto":
        return BY_NAME[option]()

    # A constant column says nothing about the kind of data.
    values = np.concatenate(list(samples.values()))
    varies = (values != values[0]).any(axis=0)
    kinds = {name: kind for name, kind, v in zip(names, types, varies, strict=True) if v}
    binary = [name for name, kind in kinds.items() if kind == "binary"]
    others = [name for name, kind in kinds.items() if kind != "binary"]
    if binary and others:
        Glasso().check(samples, names)  # do not advise what would be refused in turn
        raise InputError(
            f"The nodes are of two kinds: two answers in {listed(binary)}, and more in "
            f"{listed(others)}. Leave one kind out with `exclude=`, or treat all of them as "
            "scores with `estimator='glasso'`."
        )
    return Ising() if binary else Glasso()
