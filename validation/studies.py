"""Simulated studies of every design, with continuous, ordinal or binary items.

The groups always differ in their margins. Their networks are equal unless `changed`, which removes
the strongest edge from the last one. Rows that belong together share part of the noise that they
are made from, which leaves each row's own distribution as it is.
"""

import numpy as np
import pandas as pd
from populations import likert, random_precision
from scenarios import cut_strongest
from scipy.stats import norm, poisson

import edgewise as ew
from edgewise import simulate

NODES = 8
KINDS = ("continuous", "ordinal", "binary")


class Population:
    def __init__(self, rng, kind, changed):
        self.rng, self.kind = rng, kind
        if kind == "binary":
            self.network = simulate.Ising.random(NODES, 0.35, rng=rng).matrix
        else:
            edges = np.abs(random_precision(rng, NODES, 0.35) - np.eye(NODES))
            self.network = np.eye(NODES) - edges / max(1, np.linalg.eigvalsh(edges)[-1] / 0.85)
        self.last = cut_strongest(self.network) if changed else self.network

    def noise(self, n, shared=0.0, share=0.0):
        return np.sqrt(share) * shared + np.sqrt(1 - share) * self.rng.normal(size=(n, NODES))

    def rows(self, noise, lower=0.0, last=False, effects=0.0):
        """Items `lower` by that many SDs (binary: log odds), plus each row's own `effects`."""
        network = self.last if last else self.network
        if self.kind == "binary":
            return ising_from(norm.cdf(noise), network, effects - lower - network.sum(axis=1) / 2)
        factor = np.linalg.cholesky(np.linalg.inv(network))
        scores = noise @ factor.T / np.linalg.norm(factor, axis=1) + effects
        if self.kind == "ordinal":
            return likert(scores, lower)
        return scores * (1 + lower / 2) - 2 * lower * (np.arange(NODES) % 2)


def ising_from(uniforms, weights, thresholds):
    """Exact draws: each item in turn, given the earlier ones, by its own uniform number."""
    n, p = uniforms.shape
    states = (np.arange(2**p)[:, None] >> np.arange(p)[::-1] & 1).astype(float)
    energy = np.atleast_2d(thresholds) @ states.T + ((states @ weights) * states).sum(axis=1) / 2
    mass, rows = np.broadcast_to(np.exp(energy), (n, 2**p)), np.zeros((n, p))
    for j in range(p):
        halves = mass.reshape(n, 2, -1)
        rows[:, j] = uniforms[:, j] > halves[:, 0].sum(axis=1) / mass.sum(axis=1)
        mass = halves[np.arange(n), rows[:, j].astype(int)]
    return rows


def table(*parts):
    """Each part is rows, and its other columns."""
    frames = [pd.DataFrame(rows).add_prefix("q").assign(**columns) for rows, columns in parts]
    return pd.concat(frames, ignore_index=True)


def groups(sizes, lowers, **options):
    def study(world):
        parts = [
            (world.rows(world.noise(n), lower, g == len(sizes) - 1), {"group": g})
            for g, (n, lower) in enumerate(zip(sizes, lowers, strict=True))
        ]
        return table(*parts), options

    return study


def conditions(n, lowers, schools=None):
    """In `schools`, each has good and bad days of its own."""

    def study(world):
        person, school, parts = world.noise(n), np.arange(n) % (schools or n), []
        for g, lower in enumerate(lowers):
            noise = np.sqrt(0.6) * person + np.sqrt(0.4) * world.noise(schools or n)[school]
            rows = world.rows(noise, lower, g == len(lowers) - 1)
            parts.append(
                (rows, {"group": g, "id": range(n)} | ({"school": school} if schools else {}))
            )
        return table(*parts), {"pair": "id", "cluster": "school" if schools else None}

    return study


def trial(n):
    """Both arms improve, the second more."""

    def study(world):
        parts = []
        for arm, improvement in enumerate([0.2, 0.8]):
            person, ids = world.noise(n), arm * n + np.arange(n)
            for wave in (0, 1):
                rows = world.rows(world.noise(n, person, 0.5), wave * improvement, arm and wave)
                parts.append((rows, {"group": arm, "id": ids, "wave": wave}))
        return table(*parts), {"pair": "id", "wave": "wave"}

    return study


def clusters(count, size, share=0.3, lower=0.7):
    def study(world):
        parts = []
        for group in (0, 1):
            sizes = world.rng.integers(size // 2, size * 3 // 2 + 1, count)
            member = np.repeat(np.arange(count), sizes)
            noise = world.noise(len(member), world.noise(count)[member], share)
            rows = world.rows(noise, lower * (1 - group), group)
            parts.append((rows, {"group": group, "school": group * count + member}))
        return table(*parts), {"cluster": "school"}

    return study


def sites(n):
    """Four sites with margins of their own, on which the groups draw unequally."""

    def study(world):
        effects, parts = world.rng.normal(0, 0.5, (4, NODES)), []
        for group, shares in enumerate([[0.55, 0.25, 0.1, 0.1], [0.15, 0.25, 0.3, 0.3]]):
            site = world.rng.choice(4, n, p=shares)
            rows = world.rows(world.noise(n), 0.6 * (1 - group), group, effects[site])
            parts.append((rows, {"group": group, "site": site}))
        return table(*parts), {"strata": "site"}

    return study


def confounded(n):
    """Age and sex act on every item, and the groups differ in both."""

    def study(world):
        slopes, parts = world.rng.uniform(0.2, 0.6, (2, NODES)), []
        for group in (0, 1):
            age = world.rng.normal(group - 0.5, 0.6 + 0.6 * group, n)
            sex = (world.rng.random(n) < 0.3 + 0.4 * group).astype(int)
            effects = np.column_stack([age, sex - 0.5]) @ slopes
            rows = world.rows(world.noise(n), 0.3 * (1 - group), group, effects)
            parts.append((rows, {"group": group, "age": 45 + 10 * age, "sex": sex}))
        return table(*parts), {"covariates": ["age", "sex"]}

    return study


def with_gaps(missing, sizes=(250, 450), shares=(0.12, 0.04)):
    """The smaller group skips more answers, at random."""

    def study(world):
        data, options = groups(sizes, (0.7, 0), missing=missing)(world)
        chances = np.array(shares)[data["group"]][:, None]
        items = data.columns[:NODES]
        data[items] = data[items].mask(world.rng.random((len(data), NODES)) < chances)
        return data, options

    return study


def mixed_items(world, n=400):
    """The same scores as three continuous items, two ratings, a count, a yes/no and a category."""
    parts = []
    for group in (0, 1):
        scores = world.rows(world.noise(n), 0, group) - 0.5 * (1 - group)
        scores[:, 3:5], scores[:, 6] = likert(scores[:, 3:5]), scores[:, 6] > 0
        scores[:, 5] = poisson.ppf(norm.cdf(scores[:, 5]), 2)
        scores[:, 7] = np.digitize(scores[:, 7], [-0.7, 0.3])
        parts.append((scores, {"group": group}))
    return table(*parts), {"types": {"q5": "count", "q7": "nominal"}}


def correlated_by(kind, sizes=(400, 400), lower=1.0):
    return groups(sizes, (lower, 0), estimator=ew.Glasso(correlation=kind))


DESIGNS = {
    "Two groups of 400": groups((400, 400), (0.8, 0)),
    "Three groups of 400, 150 and 400": groups((400, 150, 400), (0.8, 0.4, 0)),
    "300 people twice": conditions(300, (0.6, 0)),
    "300 people in three conditions": conditions(300, (0.6, 0.3, 0)),
    "Two arms of 400, two waves": trial(400),
    "40 clusters of about 12 in each group": clusters(40, 12),
    "10 clusters of about 50 in each group": clusters(10, 50, share=0.15),
    "Four strata, 450 in each group": sites(450),
    "Two covariates, 450 in each group": confounded(450),
}
STUDIES = {(name, kind): study for name, study in DESIGNS.items() for kind in KINDS} | {
    ("Clusters, equal margins", "ordinal"): clusters(25, 20, share=0.5, lower=0),
    ("Clusters, strongly alike", "ordinal"): clusters(25, 20, share=0.5),
    ("Clusters, strongly alike", "binary"): clusters(25, 20, share=0.7),
    ("People twice, in 30 clusters", "ordinal"): conditions(450, (0.6, 0), schools=30),
    ("Spearman", "continuous"): correlated_by("spearman"),
    ("Spearman", "ordinal"): correlated_by("spearman"),
    ("Normal scores", "ordinal"): correlated_by("normal_scores"),
    ("Polychoric", "ordinal"): correlated_by("polychoric"),
    ("Polychoric", "binary"): correlated_by("polychoric", lower=0.8),
    ("Mixed estimator, five types", "continuous"): mixed_items,
    ("Gaps, pairwise", "continuous"): with_gaps("pairwise"),
    ("Gaps, pairwise", "ordinal"): with_gaps("pairwise"),
    ("Gaps, imputed", "continuous"): with_gaps("impute"),
    ("Gaps, imputed", "ordinal"): with_gaps("impute"),
}
