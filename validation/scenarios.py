"""Pairs of populations, with equal networks or with a known change.

Each function takes a Generator and returns the two groups' rows. Every data set has a network of
its own, so a rate does not hang on one lucky draw.
"""

import numpy as np
from populations import gaussian_rows, likert, random_precision
from scipy.stats import norm, poisson

from edgewise import simulate


def gaussian(sizes=(250, 250), p=10, shift=0.0, spread=1.0, change=None):
    """The first group has half its items `shift` SDs higher, and all `spread` times as wide."""

    def sample(rng):
        precision = random_precision(rng, p, min(0.3, 3 / p))
        first = gaussian_rows(rng, sizes[0], precision) * spread + shift * (np.arange(p) % 2)
        return first, gaussian_rows(rng, sizes[1], change(precision) if change else precision)

    return sample


def ratings(sizes=(400, 400), p=9, floor=0.0, spread=1.0, levels=5, shifted=None, change=None):
    """The first group's scale starts `floor` SDs further up, on the first `shifted` items."""

    def sample(rng):
        precision = random_precision(rng, p, min(0.3, 3 / p))
        precision = np.eye(p) - np.abs(precision - np.eye(p))  # symptoms go together
        precision += np.eye(p) * max(0, 0.15 - np.linalg.eigvalsh(precision)[0])
        floors = floor * (np.arange(p) < (shifted or p))
        first = likert(gaussian_rows(rng, sizes[0], precision) * spread, floors, levels)
        second = gaussian_rows(rng, sizes[1], change(precision) if change else precision)
        return first, likert(second, 0.0, levels)

    return sample


def binary(sizes=(250, 250), p=6, lower=0.0, density=0.4, change=None):
    """The first group's thresholds are `lower` by that much, so its items are rarer."""

    def sample(rng):
        weights = simulate.Ising.random(p, density, rng=rng).matrix
        first = simulate.Ising(weights, -weights.sum(axis=1) / 2 - lower).rows(sizes[0], rng)
        weights = change(weights) if change else weights
        return first, simulate.Ising(weights).rows(sizes[1], rng)

    return sample


def rare_items(changed, n=600):
    """Four common items and six rare ones. The `changed` edge joins two common items."""

    def sample(rng):
        weights = np.zeros((10, 10))
        for a, b in [(0, 1), (1, 2), (2, 3)]:
            weights[a, b] = weights[b, a] = 1.2
        for a, b in [(4, 5), (6, 7), (8, 9)]:
            weights[a, b] = weights[b, a] = 2.5
        other = weights.copy()
        if changed:
            other[0, 1] = other[1, 0] = 0.0
        return tuple(
            simulate.Ising(w, np.where(np.arange(10) < 4, -w.sum(axis=1) / 2, -4.0)).rows(n, rng)
            for w in (weights, other)
        )

    return sample


def with_age(rng):
    """Eight items with unequal floors, and a continuous column with unequal means and spreads."""
    first, second = gaussian((400, 400), 9)(rng)
    return (
        np.column_stack([likert(first[:, 1:], 1.2), 35 + 6 * first[:, 0]]),
        np.column_stack([likert(second[:, 1:]), 45 + 12 * second[:, 0]]),
    )


def interacting_ratings(n, lower=0.0, narrower=0.0):
    """Ratings from a Markov random field: equal interactions, with no latent scale behind them."""
    answers = np.arange(-2.0, 3)
    states = np.stack(np.meshgrid(*[answers] * 6), axis=-1).reshape(-1, 6)

    def sample(rng):
        weights = 0.8 * np.abs(random_precision(rng, 6, 0.5) - np.eye(6))
        shared = ((states @ weights) * states - 0.9 * states**2).sum(axis=1) / 2
        masses = np.exp([shared - (lower * states + narrower * states**2).sum(axis=1), shared])
        return tuple(3 + rng.choice(states, n, p=mass / mass.sum()) for mass in masses)

    return sample


def counts(rng):
    """Skewed counts cut from the same normal scores, with means of 1.5 and 2.5."""
    return tuple(
        poisson.ppf(norm.cdf(scores), mean)
        for scores, mean in zip(gaussian((400, 400), 9)(rng), (1.5, 2.5), strict=True)
    )


def censored(rng):
    """Skewed scores with a fifth on the floor, on a scale 1.5 times as wide in the second group."""
    first, second = (
        np.expm1(np.maximum(rows + 0.8, 0) / 2) for rows in gaussian((600, 600), 7)(rng)
    )
    return first, 1.5 * second


def cut_strongest(matrix):
    off_diagonal = np.abs(matrix - np.diag(matrix.diagonal()))
    a, b = np.unravel_index(off_diagonal.argmax(), matrix.shape)
    changed = matrix.copy()
    changed[a, b] = changed[b, a] = 0
    return changed


def weaken(factor):
    return lambda matrix: factor * matrix + (1 - factor) * np.diag(matrix.diagonal())


EQUAL_NETWORKS = {
    "Continuous, 10 nodes, 250 each; half the means 1.5 SD apart": gaussian(shift=1.5),
    "Continuous, 100 and 400; the smaller's SD doubled": gaussian((100, 400), spread=2),
    "Continuous, 250 and 950; equal margins": gaussian((250, 950)),
    "Continuous, 5 nodes, 15 and 30; means and SDs apart": gaussian((15, 30), 5, 1.5, 2),
    "Binary, 6 items, 250 each; prevalence 0.2 and 0.5": binary(lower=1),
    "Binary, the same with 5,000 each": binary((5000, 5000), lower=1),
    "Binary, 12 items, 100 and 300; prevalence 0.3 and 0.5": binary((100, 300), 12, 0.5, 0.25),
    "Binary, 12 items, 200 and 150; groups almost separate": binary((200, 150), 12, 2.2, 0.25),
    "Binary, 6 of 10 items rare, 600 each": rare_items(changed=False),
    "Likert, 9 items, 400 each; floors 1.2 SD apart": ratings(floor=1.2),
    "Likert, the same with 4,000 each": ratings((4000, 4000), floor=1.2),
    "Likert, 400 each; one group twice as spread": ratings(spread=2),
    "Likert, 150 and 600; floors 1.2 SD apart": ratings((150, 600), floor=1.2),
    "Likert, 20 items, 120 each; floors 0.6 SD apart": ratings((120, 120), 20, 0.6),
    "Likert, 20 items, 120 each; 2 floors 1 SD apart": ratings((120, 120), 20, 1, shifted=2),
    "Likert, 40 items, 50 each; floors 0.7 SD apart": ratings((50, 50), 40, 0.7),
    "0-10 ratings, 400 each; floors 1.2 SD apart": ratings(floor=1.2, levels=11),
    "Likert with age, 400 each; floors and ages apart": with_age,
    "Likert, 2,000 each; spreads 1.5 times apart": ratings((2000, 2000), spread=1.5),
    "Likert, 120 each; spreads 1.5 times apart": ratings((120, 120), spread=1.5),
    "Likert, 400 each; floors 1 SD and spreads 1.5 times apart": ratings(floor=1, spread=1.5),
    "Likert field, 6 items, 400 each; floors apart": interacting_ratings(400, lower=0.5),
    "Likert field, 6 items, 400 each; spreads apart": interacting_ratings(400, narrower=0.3),
    "Skewed scores with a floor, 600 each; scales 1.5 times apart": censored,
    "Counts, 400 each; means 1.5 and 2.5": counts,
}

EQUAL_MARGINS = {
    "Continuous, 10 nodes, 200 each": gaussian((200, 200), change=cut_strongest),
    "Binary, 6 items, 500 each": binary((500, 500), change=cut_strongest),
    "Binary, 12 items, 400 each": binary((400, 400), 12, density=0.25, change=cut_strongest),
    "Likert, 9 items, 400 each": ratings(change=cut_strongest),
    "Likert, 9 items, 150 each": ratings((150, 150), change=cut_strongest),
    "Likert, 20 items, 250 each": ratings((250, 250), 20, change=cut_strongest),
    "Likert, 20 items, 500 each": ratings((500, 500), 20, change=cut_strongest),
}

CLASSIC_MISSES = {
    "Binary, 6 of 10 items rare, 600 each; a common edge removed": rare_items(changed=True),
    "Continuous, 250 and 950; the smaller group stronger": gaussian((250, 950), change=weaken(0.8)),
    "Likert, 250 and 950; the smaller group stronger": ratings((250, 950), change=weaken(0.8)),
}

SHRINKING_OVERLAP = {
    f"Binary, 12 items, 200 and 150; thresholds {lower} apart": binary(
        (200, 150), 12, lower, 0.25, weaken(0)
    )
    for lower in (0, 0.5, 1, 1.5, 2.2)
}
