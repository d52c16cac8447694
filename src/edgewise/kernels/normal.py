"""The standard normal distribution, for compiled code that is cached and so cannot call SciPy."""

import math

from edgewise.kernels.compiling import step


@step
def density(x: float) -> float:
    return math.exp(-x * x / 2) / math.sqrt(2 * math.pi)


@step
def mass_between(low: float, high: float) -> float:
    if low > 0:  # the lower tail keeps its digits
        low, high = -high, -low
    return (math.erfc(-high / math.sqrt(2)) - math.erfc(-low / math.sqrt(2))) / 2


@step
def quantile(share: float) -> float:
    """A rational first guess and two of Halley's steps. The ends are at 30, for infinity."""
    tail, x = min(share, 1 - share), -30.0
    if tail > 0:
        t = math.sqrt(-2 * math.log(tail))
        x = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t
        for _ in range(2):
            miss = (math.erfc(-x / math.sqrt(2)) / 2 - tail) / density(x)
            x -= miss / (1 + x * miss / 2)
    return x if share < 0.5 else -x
