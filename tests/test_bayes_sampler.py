"""The sampler against numerical integration, and against its priors when it has no data."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

import edgewise as ew
from edgewise.bayes.model import Model, Variable, contrast_design
from edgewise.bayes.pilot import Pilot
from edgewise.bayes.priors import cluster_counts
from edgewise.kernels.field import Prior
from edgewise.resampling.progress import Progress
from edgewise.resampling.runner import Runner
from edgewise.resampling.sampler import Sampler

BINARY, ORDINAL = Variable(np.arange(2.0)), Variable(np.arange(3.0))
BLUME_CAPEL, CONTINUOUS = Variable(np.arange(4.0), 1), Variable(np.zeros(0))


def sample(variables, groups, indicators, thresholds, cauchy=True, temper=1.0, sweeps=4096):
    values = np.vstack(groups)
    bounds = np.cumsum([0, *map(len, groups)])
    model = Model(variables, values, np.ones(len(values)), bounds, np.zeros((0, 2)), True)
    pairs, blocks = len(model.pairs), len(model.widths)
    prior = Prior(
        1.0,
        np.full(blocks, 0.7, np.float32),
        (np.arange(blocks) < pairs) | thresholds,
        cauchy,
        temper,
    )
    pilot, design = (
        Pilot.of(model, False, np.zeros(1, np.uint8)),
        contrast_design(len(groups), True),
    )
    sampler = Sampler(model, pilot, design, indicators, 32, sweeps, Runner(1, Progress()))
    return sampler.run(prior, [1], lambda _: False, ""), design


def test_two_binary_nodes_against_a_grid():
    tables = np.array([[[14, 5], [6, 9]], [[7, 10], [11, 4]]])  # (group, first, second)
    rows = {
        g: np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], t.ravel(), axis=0)
        for g, t in enumerate(tables)
    }
    grid = np.linspace(-6, 6, 121)
    first, second = np.meshgrid(grid, grid, indexing="ij")
    mean, difference = (first + second) / 2, second - first
    likelihood = np.ones_like(mean)
    for counts in (tables, tables.swapaxes(1, 2)):  # each node's thresholds are integrated out
        logits = grid[:, None, None] + grid[:, None] * np.arange(2)  # (threshold, weight, other)
        own = [
            np.exp((t[1] * logits - t.sum(axis=0) * np.logaddexp(0, logits)).sum(axis=2))
            for t in counts
        ]
        likelihood *= own[0].T @ (stats.cauchy.pdf(difference) / np.cosh(mean / 2)) @ own[1]
    posterior = likelihood * stats.cauchy.pdf(mean)
    slab, spike = posterior * stats.cauchy.pdf(difference) * 0.1, np.diag(posterior.diagonal())
    edge = ew.bayes_test(rows, classic=True, max_error=0.001, rng=1, check_scales=()).edges.iloc[0]
    assert edge["bayes_factor"] == pytest.approx(slab.sum() / spike.sum(), rel=0.03)
    assert edge["weight_0"] == pytest.approx(np.average(first, weights=slab + spike), abs=0.01)
    levels, places = np.unique(difference.round(6), return_inverse=True)
    below = np.bincount(places.ravel(), slab.ravel()).cumsum() / slab.sum()
    assert [edge["low"], edge["high"]] == pytest.approx(
        np.interp([0.025, 0.975], below, levels + 0.05), abs=0.15
    )


def integrated(variables, groups, design, thresholds, cauchy, temper, draws=1_500_000):
    """For two nodes: the inclusion probabilities and the weights, over draws from the prior."""
    rng, count = np.random.default_rng(0), len(groups)
    included = (rng.random((3, draws)) < 0.5) | np.array(
        [[False], [not thresholds], [not thresholds]]
    )

    def by_group(baseline, block):
        contrasts = 0.7 * rng.normal(size=(count - 1, draws)) * included[block]
        return design @ np.vstack([baseline, contrasts / np.abs(rng.normal(size=draws)) ** cauchy])

    weights = by_group(rng.standard_cauchy(draws) if cauchy else rng.normal(size=draws), 0)
    logs = np.zeros(draws)
    for j, variable in enumerate(variables):
        # The tempered baseline prior is Beta(temper / 2, temper / 2) on the logistic scale.
        gammas = rng.gamma(temper / 2, size=(variable.width, 2, draws)) + 1e-300
        own = np.array([by_group(np.log(a / b), 1 + j) for a, b in gammas])
        for g, rows in enumerate(groups):
            for (value, other), times in zip(
                *np.unique(rows[:, [j, 1 - j]], axis=0, return_counts=True), strict=True
            ):
                rest = weights[g] * (other - (variables[1 - j].reference or 0))
                if variable is CONTINUOUS:
                    k = np.exp(own[1, g].clip(-30, 30))
                    logs += times * (np.log(k) - k * (value - (own[0, g] + rest) / k) ** 2) / 2
                    continue
                s = (variable.levels - (variable.reference or 0))[:, None]
                h = (
                    s * own[0, g] + s**2 * own[1, g]
                    if variable.reference
                    else np.vstack([0 * rest, own[:, g]])
                )
                logs += times * special.log_softmax(h + s * rest, axis=0)[int(value)]
    shares = special.softmax(temper * logs)
    return included @ shares, weights.clip(-5, 5) @ shares, 1 / np.sqrt(shares @ shares)


@pytest.mark.parametrize(
    ("variables", "groups", "thresholds", "cauchy", "temper"),
    [
        (
            [ORDINAL, BINARY],
            [[(0, 0), (1, 0), (2, 1), (2, 1), (0, 0)], [(0, 1), (2, 0), (1, 1), (2, 0)]],
            True,
            True,
            1,
        ),
        (
            [BLUME_CAPEL, BINARY],
            [[(0, 0), (3, 1), (2, 1), (1, 0)], [(0, 1), (3, 0), (1, 0)]],
            False,
            False,
            0.5,
        ),
        (
            [CONTINUOUS, BINARY],
            [[(-1, 0), (1.2, 1), (0.3, 1), (-0.2, 0)], [(1, 0), (-1, 1), (0.1, 0)]],
            True,
            False,
            1,
        ),
        (
            [BINARY, BINARY],
            [[(0, 0), (1, 1)] * 2, [(0, 1), (1, 0)], [(0, 0), (1, 0)]],
            True,
            True,
            1,
        ),
    ],
)
def test_every_kind_of_node_against_integration_over_the_prior(
    variables, groups, thresholds, cauchy, temper
):
    groups = [np.array(rows, float) for rows in groups]
    found, design = sample(variables, groups, ew.Bernoulli(), thresholds, cauchy, temper)
    inclusion, weights, root_draws = integrated(
        variables, groups, design, thresholds, cauchy, temper
    )
    assert root_draws > 25
    blocks = slice(3 if thresholds else 1)
    np.testing.assert_allclose(
        found.inclusion[blocks], inclusion[blocks], atol=0.01 + 1.5 / root_draws
    )
    drawn = found.draws("last")[:, :, 0].clip(-5, 5).reshape(-1, len(groups))
    assert (
        np.abs(drawn.mean(axis=0) - weights)
        < 4 * drawn.std(axis=0) * np.hypot(1 / 40, 1 / root_draws)
    ).all()


@pytest.mark.parametrize("cauchy", [True, False])
def test_without_data_the_parameters_follow_their_priors(cauchy):
    variables = [ORDINAL, BLUME_CAPEL, CONTINUOUS]
    found, design = sample(variables, [np.zeros((0, 3))] * 3, ew.Bernoulli(0.3), True, cauchy)
    np.testing.assert_allclose(found.inclusion, 0.3, atol=0.01)
    draws = np.concatenate(found.draws("last")) @ np.linalg.inv(design).T
    shape, included = (
        stats.cauchy if cauchy else stats.norm,
        np.concatenate(found.draws("included")),
    )
    for values, law in [
        (draws[:, 0, 0], shape()),
        (draws[included[:, 1], 1, 2], shape(scale=0.7)),
        (special.expit(draws[:, 3:, 0].ravel()), stats.beta(0.5, 0.5)),
        (draws[included[:, 3], 4, 1], shape(scale=0.7)),
    ]:
        assert stats.kstest(values, law.cdf).pvalue > 0.001


def without_data(indicators):
    return sample([BINARY] * 4, [np.zeros((0, 4))] * 2, indicators, True, sweeps=2048)[0]


def test_without_data_the_indicators_follow_the_beta_bernoulli():
    counts = without_data(ew.BetaBernoulli(2, 3)).draws("included").sum(axis=2).ravel()
    np.testing.assert_allclose(
        np.bincount(counts) / len(counts), stats.betabinom(10, 2, 3).pmf(range(11)), atol=0.03
    )


def test_without_data_the_indicators_and_clusters_follow_the_block_prior():
    prior, rng, counts = (
        ew.StochasticBlock(within=(4, 1), between=(1, 3)),
        np.random.default_rng(0),
        [],
    )
    for k in 1 + rng.poisson(1, 20_000):
        labels, chances = rng.choice(k, 4, p=rng.dirichlet(np.ones(k))), rng.beta(1, 3, (k, k))
        np.fill_diagonal(chances, rng.beta(4, 1, k))
        counts.append(
            sum(rng.random() < chances[min(p), max(p)] for p in itertools.combinations(labels, 2))
        )
    found = without_data(prior)
    drawn, labels = (
        found.draws("included")[:, :, :6].sum(axis=2).ravel(),
        np.concatenate(found.draws("labels")),
    )
    np.testing.assert_allclose(
        np.bincount(drawn) / len(drawn), np.bincount(counts) / 20_000, atol=0.03
    )
    np.testing.assert_allclose(found.inclusion, np.repeat(prior.chances, [6, 4]), atol=0.015)
    assert prior.chances[0] == pytest.approx(np.mean(counts) / 6, abs=0.01)
    np.testing.assert_allclose(
        cluster_counts(labels)[:5], stats.poisson(1).pmf(range(5)), atol=0.02
    )
