"""Slow, obvious versions of the estimators and of the test. They share no code with edgewise."""

import numpy as np
from scipy.integrate import fixed_quad
from scipy.optimize import minimize, minimize_scalar
from scipy.special import kl_div, logsumexp, ndtr
from scipy.stats import multivariate_normal, norm, zscore
from sklearn.covariance import graphical_lasso


def correlation(rows):
    return np.corrcoef(rows, rowvar=False) - np.eye(rows.shape[1])


def from_precision(precision):
    scale = np.sqrt(precision.diagonal())
    return np.eye(len(scale)) - precision / np.outer(scale, scale)


def partial_correlation(rows):
    return from_precision(np.linalg.inv(np.corrcoef(rows, rowvar=False)))


def glasso(rows, gamma=0.5, spent=0):
    """`spent` degrees of freedom went on covariates."""
    n, p, matrix = len(rows) - spent, rows.shape[1], np.corrcoef(rows, rowvar=False)

    def ebic(precision):
        edges = np.count_nonzero(np.abs(np.triu(precision, 1)) > 1e-9)
        deviance = n * (np.trace(matrix @ precision) - np.linalg.slogdet(precision)[1])
        return deviance + edges * (np.log(n) + 4 * gamma * np.log(p))

    penalties = np.abs(matrix - np.eye(p)).max() * np.geomspace(1, 0.01, 100)
    path = [
        graphical_lasso(matrix, a, tol=1e-10, enet_tol=1e-13, max_iter=2000)[1] for a in penalties
    ]
    return from_precision(min(path, key=ebic))


def half_deviance(loss, predicted, y):
    """And its gradient. For "multinomial", y has a 0/1 column for each category but one."""
    if loss == "gaussian":
        return np.sum((y - predicted) ** 2) / 2, predicted - y
    if loss == "poisson":
        return np.sum(kl_div(y, np.exp(predicted))), np.exp(predicted) - y
    total = logsumexp(np.pad(predicted, ((0, 0), (1, 0))), axis=1, keepdims=True)
    return total.sum() - np.sum(y * predicted), np.exp(predicted - total) - y


def path_choice(x, y, gamma, loss="multinomial", covariates=None):
    """The slopes (predictor, output) with the lowest EBIC, by L-BFGS-B on their signed parts."""
    (n, m), y = x.shape, y.reshape(len(x), -1)
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    free = np.ones((n, 1)) if covariates is None else np.column_stack([np.ones(n), covariates])
    design = np.column_stack([z, -z, free])
    penalised = np.repeat(np.arange(design.shape[1]) < 2 * m, y.shape[1])

    def misfit(point):
        value, gradient = half_deviance(loss, design @ point.reshape(-1, y.shape[1]), y)
        return value / n, (design.T @ gradient).ravel() / n

    def solve(point, penalty):
        def objective(point):
            value, gradient = misfit(point)
            return value + penalty * penalised @ point, gradient + penalty * penalised

        options = {"ftol": 0, "gtol": 1e-10, "maxiter": 5000}
        bounds = [(0 if flag else None, None) for flag in penalised]
        return minimize(objective, point, (), "L-BFGS-B", True, bounds=bounds, options=options).x

    point, path = solve(np.zeros(len(penalised)), 100), []
    for penalty in np.abs(misfit(point)[1][penalised]).max() * np.geomspace(1, 1e-4, 100):
        point = solve(point, penalty)
        parts = point.reshape(-1, y.shape[1])
        slopes = (parts[:m] - parts[m : 2 * m]) / x.std(axis=0)[:, None]
        path.append((2 * n * misfit(point)[0], np.where(np.abs(slopes) > 1e-6, slopes, 0)))
        explained = [1 - deviance / path[0][0] for deviance, _ in path]
        if len(path) >= 5 and (explained[-1] - explained[-2] < 1e-5 or explained[-1] > 0.999):
            break
    charge = np.log(n) + 2 * gamma * np.log(m)
    return min(path, key=lambda fit: fit[0] + charge * np.count_nonzero(fit[1]))[1]


def mixed(rows, types, covariates=None, gamma=0.25):
    """Under the OR rule, which hides no slope."""
    blocks = []
    for column, kind in zip(rows.T, types, strict=True):
        if kind == "nominal":
            levels, counts = np.unique(column, return_counts=True)
            blocks.append(1.0 * (column[:, None] == np.delete(levels, counts.argmax())))
        else:
            blocks.append((zscore(column, ddof=1) if kind == "continuous" else column)[:, None])
    slopes = np.zeros((len(types),) * 2)
    for node, kind in enumerate(types):
        others = [j for j in range(len(types)) if j != node]
        loss = {"continuous": "gaussian", "count": "poisson"}.get(kind, "multinomial")
        x = np.hstack([blocks[j] for j in others])
        found = path_choice(x, blocks[node], gamma, loss, covariates)
        ends = np.cumsum([blocks[j].shape[1] for j in others])[:-1]
        for j, part in zip(others, np.split(found, ends), strict=True):
            slopes[node, j] = part.item() if part.size == 1 else np.abs(part).mean()
    return (slopes + slopes.T) / 2


def cuts(answers):
    codes = np.unique(answers, return_inverse=True)[1]
    return codes, norm.ppf(np.append(0, np.bincount(codes).cumsum() / len(codes))).clip(-8, 8)


def most_likely(log_likelihood):
    options = {"bounds": (-0.99, 0.99), "options": {"xatol": 1e-9}}
    return minimize_scalar(lambda rho: -log_likelihood(rho), **options).x


def polychoric(x, y):
    """Each cell's chance by integrating over the first latent score."""
    (rows, across), (columns, down) = cuts(x), cuts(y)
    cells, counts = np.unique(np.column_stack([rows, columns]), axis=0, return_counts=True)

    def chance(a, b, rho):
        def strip(z):
            upper, lower = ((down[k] - rho * z) / np.sqrt(1 - rho**2) for k in (b + 1, b))
            return norm.pdf(z) * (ndtr(upper) - ndtr(lower))

        return fixed_quad(strip, across[a], across[a + 1], n=200)[0]

    return most_likely(lambda rho: counts @ np.log([chance(a, b, rho) + 1e-300 for a, b in cells]))


def polyserial(answers, scores):
    (codes, at), z = cuts(answers), zscore(scores)

    def log_likelihood(rho):
        upper, lower = (ndtr((at[k] - rho * z) / np.sqrt(1 - rho**2)) for k in (codes + 1, codes))
        return np.log(upper - lower + 1e-300).sum()

    return most_likely(log_likelihood)


def correlations_with_gaps(rows):
    """Maximises the likelihood of what was seen directly, without EM."""
    p, gaps = rows.shape[1], np.isnan(rows)

    def covariance(point):
        factor = np.zeros((p, p))
        factor[np.tril_indices(p)] = point[p:]
        return factor @ factor.T

    def misfit(point):
        total = 0
        for pattern in ~np.unique(gaps, axis=0):
            seen = multivariate_normal(point[:p][pattern], covariance(point)[pattern][:, pattern])
            total -= seen.logpdf(rows[(gaps != pattern).all(axis=1)][:, pattern]).sum()
        return total

    found = covariance(minimize(misfit, np.append(np.zeros(p), np.eye(p)[np.tril_indices(p)])).x)
    return found / np.sqrt(np.outer(found.diagonal(), found.diagonal())) - np.eye(p)


def residuals(rows, covariates):
    design = np.column_stack([np.ones(len(rows)), covariates])
    return rows - design @ np.linalg.lstsq(design, rows)[0]


def ising(rows, gamma=0.25, rule="and"):
    usable = np.flatnonzero(np.minimum(rows.sum(axis=0), (1 - rows).sum(axis=0)) >= 2)
    slopes = np.zeros((rows.shape[1],) * 2)
    for node in usable:
        others = usable[usable != node]
        slopes[node, others] = path_choice(rows[:, others], rows[:, node], gamma)[:, 0]
    return (slopes + slopes.T) / 2 * ((slopes * slopes.T != 0) | (rule == "or"))


def permutation_pvalues(rows, labels, relabellings, estimator):
    """Structure, strength, edge and step-down p-values, straight from their definitions."""
    upper = np.triu_indices(rows.shape[1], 1)
    every = [labels, *relabellings]
    weights = np.array([[estimator(rows[draw == g])[upper] for g in (0, 1)] for draw in every])
    edges = np.abs(weights[:, 1] - weights[:, 0])
    strength = np.abs(np.abs(weights[:, 1]).sum(axis=1) - np.abs(weights[:, 0]).sum(axis=1))

    def pvalue(values, observed):
        return np.mean(values >= observed - 1e-9, axis=0)

    adjusted, remaining, so_far = np.empty(edges.shape[1]), list(np.argsort(-edges[0])), 0
    while remaining:
        so_far = max(so_far, pvalue(edges[:, remaining].max(axis=1), edges[0, remaining[0]]))
        adjusted[remaining.pop(0)] = so_far
    tests = [pvalue(edges.max(axis=1), edges[0].max()), pvalue(strength, strength[0])]
    return tests, pvalue(edges, edges[0]), adjusted


def synchronization(signals, lag, dimension, inner, outer, recurrences, step=1):
    """Synchronization likelihood by its definition, as (time, channel, channel)."""
    count = signals.shape[1] - (dimension - 1) * lag
    states = np.stack([signals[:, k * lag :][:, :count] for k in range(dimension)], axis=2)
    offsets, graphs = np.r_[-outer:-inner, inner + 1 : outer + 1], []
    for now in range(outer, count - outer, step):
        distances = ((states[:, now + offsets] - states[:, now, None]) ** 2).sum(axis=2)
        recurs = np.zeros(distances.shape)
        np.put_along_axis(
            recurs, distances.argpartition(recurrences - 1)[:, :recurrences], 1, axis=1
        )
        graphs.append(recurs @ recurs.T / recurrences * (1 - np.eye(len(signals))))
    return np.array(graphs)


def enumerated_ising_rows(rng, n, weights, thresholds):
    states = (np.arange(2 ** len(weights))[:, None] >> np.arange(len(weights)) & 1).astype(float)
    mass = np.exp(states @ thresholds + ((states @ weights) * states).sum(axis=1) / 2)
    return states[rng.choice(len(states), n, p=mass / mass.sum())]
