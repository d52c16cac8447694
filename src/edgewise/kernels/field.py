"""What the sampler's kernels share: a Markov random field for each group, one chain in each lane.

A parameter is a row (baseline, contrasts...), and `design` turns it into each group's value. A
block is the rows that share an indicator: one for a pair, or all thresholds of a node.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from edgewise.kernels.lanes import LaneArray

Array = NDArray[Any]

# What is cached of each row's conditional. The rest score is less its centre.
REST, LOG_NORMALISER, MEAN, VARIANCE = range(4)


class Field(NamedTuple):
    bounds: Array  # (group + 1,): where each group's rows begin
    counts: Array  # (row,): how many people gave it
    gaps: Array  # (gap, 2): its row and its node
    highest: Array  # (node,): the highest category, counted from 0; 0 for a continuous node
    offsets: Array  # (node,): the value whose score is 0
    widths: Array  # (node,): its threshold parameters
    basis: Array  # (node, category, parameter): from those to each category's threshold
    powers: Array  # (node, 2, parameter): the parameters that give the thresholds c and c * c
    centres: Array  # (node, group): a typical rest score
    # (node, other, group + 1, 2): how much of `powers` best offsets a rise in their weight. The
    # last is for all groups at once.
    offsetting: Array
    design: Array  # (group, group)
    undesign: Array  # its inverse
    pairs: Array  # (pair, 2)


class Prior(NamedTuple):
    baseline_scale: float
    slab_scales: Array  # (pair + node,)
    selected: Array  # (pair + node,): whether the block's contrasts may be left out
    cauchy: bool
    temper: float  # the power of the pseudolikelihood


class Chains(NamedTuple):
    values: LaneArray  # (node, row), with gaps as last drawn
    cache: LaneArray  # (node, row, 4)
    tallies: LaneArray  # (node, group, category)
    logs: LaneArray  # (node, group, category): see `conditionals.coefficients`
    blocks: LaneArray  # (pair + node, parameter, group)
    included: LaneArray  # (pair + node,)
    log_odds: LaneArray  # (pair + node,): of inclusion, before the data
    # (pair + node, 4), summed: the chances of inclusion and of exclusion, switches, and moves
    records: LaneArray
    totals: LaneArray  # `blocks`, summed


class Space(NamedTuple):
    """Room for a proposal. Sides 0 and 1 are the nodes that it touches."""

    cache: LaneArray  # (side, row, 4)
    logs: LaneArray  # (side, group, category)
    blocks: LaneArray  # (side + 1, parameter, group): thresholds, then the pair
    weights: LaneArray  # (category,)
    moments: LaneArray  # (category, category)
    network: LaneArray  # (node, node)
    # For one block, with the baselines first and then each contrast in turn:
    curvature: LaneArray  # flat, to be viewed by `square`
    slope: LaneArray
    precisions: LaneArray
    move: LaneArray
    noise: LaneArray
    noise_values: Array  # the same memory, flat
