"""Populations with known networks, to draw data from and to plan studies with."""

from edgewise.simulate.populations import Gaussian, Ising, Ordinal, Population
from edgewise.simulate.weights import random_weights

__all__ = ["Gaussian", "Ising", "Ordinal", "Population", "random_weights"]
