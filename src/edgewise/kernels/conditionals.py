"""Each node's distribution given the rest of its row, and its slopes and curvatures.

Category c has a probability proportional to exp(threshold[c] + c * rest). A continuous node has the
distribution N((h + rest) / k, 1 / k). Its thresholds are h and, unless k is fixed at 1, log k.
"""

from edgewise.kernels.compiling import borrowing_step
from edgewise.kernels.field import LOG_NORMALISER, MEAN, REST, VARIANCE, Chains, Field
from edgewise.kernels.lanes import LaneArray, Lanes, exp, filled, log, where
from edgewise.kernels.linear import fill

_FAINT = -70.0  # the least exponent


@borrowing_step
def in_group(field: Field, parameter: LaneArray, group: int) -> Lanes:
    value = parameter[0]
    for k in range(1, len(parameter)):
        value += field.design[group, k] * parameter[k]
    return value


@borrowing_step
def coefficients(field: Field, node: int, group: int, block: LaneArray, logs: LaneArray) -> None:
    """Each category's log weight at the centre, with the largest 0; or (h + centre, log k)."""
    highest, centre = field.highest[node], field.centres[node, group]
    if not highest:
        logs[0] = in_group(field, block[0], group) + centre
        logs[1] = 0.0
        if field.widths[node] > 1:
            logs[1] = min(max(in_group(field, block[1], group), -30.0), 30.0)
        return
    for c in range(highest + 1):
        logs[c] = c * centre
    for w in range(field.widths[node]):
        value = in_group(field, block[w], group)
        for c in range(1, highest + 1):
            logs[c] += field.basis[node, c, w] * value
    largest = logs[0]
    for c in range(1, highest + 1):
        largest = max(logs[c], largest)
    for c in range(highest + 1):
        logs[c] = max(logs[c] - largest, _FAINT)


@borrowing_step
def condition(
    field: Field,
    chains: Chains,
    node: int,
    group: int,
    other: int,
    rise: Lanes,
    logs: LaneArray,
    weights: LaneArray,
    cache: LaneArray,
) -> Lanes:
    """Fill `cache` for these `logs`, after the weight with `other` has risen by `rise`.

    Returns the gain in the log likelihood over what the `chains` hold.
    """
    highest, counts, offset = field.highest[node], field.counts, field.offsets[other]
    values, others, held = chains.values[node], chains.values[other], chains.cache[node]
    first, stop, gain = field.bounds[group], field.bounds[group + 1], filled(logs, 0.0)
    if not highest:
        variance = exp(-logs[1])
        for row in range(first, stop):
            rest = held[row, REST] + rise * (others[row] - offset)
            mean = (logs[0] + rest) * variance
            miss = values[row] - mean
            normaliser = 0.5 * (miss * miss / variance - logs[1])
            gain += counts[row] * (held[row, LOG_NORMALISER] - normaliser)
            cache[row, REST], cache[row, LOG_NORMALISER] = rest, normaliser
            cache[row, MEAN], cache[row, VARIANCE] = mean, variance
        return gain
    for c in range(highest + 1):
        weights[c] = exp(logs[c])
        gain += chains.tallies[node, group][c] * (logs[c] - chains.logs[node, group][c])
    for row in range(first, stop):
        change = rise * (others[row] - offset)
        rest = held[row, REST] + change
        # Horner's rule, from whichever end keeps the powers under 1
        rising, ratio = rest > 0, exp(max(-abs(rest), _FAINT))
        slope, curve = where(rising, weights[0], weights[highest]), filled(logs, 0.0)
        total = slope * ratio + where(rising, weights[1], weights[highest - 1])
        for c in range(2, highest + 1):
            curve, slope = curve * ratio + slope, slope * ratio + total
            total = total * ratio + where(rising, weights[c], weights[highest - c])
        share = ratio / total
        steps = slope * share
        normaliser = log(total) + max(rest, 0.0) * highest
        gain += counts[row] * (values[row] * change + (held[row, LOG_NORMALISER] - normaliser))
        cache[row, REST], cache[row, LOG_NORMALISER] = rest, normaliser
        cache[row, MEAN] = where(rising, highest - steps, steps)
        cache[row, VARIANCE] = max(2 * curve * ratio * share + steps * (1 - steps), 0.0)
    return gain


@borrowing_step
def along(
    field: Field,
    chains: Chains,
    node: int,
    group: int,
    other: int,
    cache: LaneArray,
    one: tuple[Lanes, Lanes],
    two: tuple[Lanes, Lanes],
) -> tuple[Lanes, Lanes]:
    """As a weight rises and the thresholds fall by (a * c + b * c * c), for two such (a, b):

    the log likelihood's slope along the first, and about its curvature across both.
    """
    values, others, counts = chains.values[node], chains.values[other], field.counts
    a, b = one[0] + field.offsets[other], one[1]
    second_a, second_b = two[0] + field.offsets[other], two[1]
    slope = curvature = filled(cache, 0.0)
    for row in range(field.bounds[group], field.bounds[group + 1]):
        mean, variance, value = cache[row, MEAN], cache[row, VARIANCE], values[row]
        free, spread = others[row] - a, counts[row] * variance
        slope += counts[row] * (value - mean) * (free - b * (value + mean)) + b * spread
        second = others[row] - second_a - 2 * second_b * mean
        curvature += spread * ((free - 2 * b * mean) * second + 2 * b * second_b * variance)
    return slope, curvature


@borrowing_step
def threshold_moments(
    field: Field,
    chains: Chains,
    node: int,
    group: int,
    logs: LaneArray,
    cache: LaneArray,
    chances: LaneArray,
    moments: LaneArray,
) -> None:
    """Fill `moments` with the slopes (row 0) and the information in the categories from 1 up.

    A continuous node's two thresholds stand in for categories 1 and 2.
    """
    highest, counts, values = field.highest[node], field.counts, chains.values[node]
    rows = range(field.bounds[group], field.bounds[group + 1])
    for c in range(len(moments)):
        fill(moments[c], 0.0)
    if not highest:
        for row in rows:
            mean, variance, count = cache[row, MEAN], cache[row, VARIANCE], counts[row]
            miss = values[row] - mean
            moments[0, 1] += count * miss
            moments[0, 2] += 0.5 * count * (1 - miss * (values[row] + mean) / variance)
            moments[1, 1] += count * variance
            moments[1, 2] -= count * mean
            moments[2, 2] += count * (mean * mean / variance + 0.5)
    for row in rows if highest else range(0):
        for c in range(1, highest + 1):
            exponent = logs[c] + c * cache[row, REST] - cache[row, LOG_NORMALISER]
            chances[c] = exp(max(exponent, _FAINT / 2))
        for c in range(1, highest + 1):
            expected = counts[row] * chances[c]
            moments[0, c] -= expected
            moments[c, c] += expected * (1 - chances[c])
            for k in range(c + 1, highest + 1):
                moments[c, k] -= expected * chances[k]
    for c in range(1, len(moments)):
        if c <= highest:
            moments[0, c] += chains.tallies[node, group][c]
        for k in range(1, c):
            moments[c, k] = moments[k, c]
