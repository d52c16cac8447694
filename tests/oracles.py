"""Slow, obvious versions of the estimators and of the test. They share no code with edgewise."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.covariance import graphical_lasso


def correlation(rows):
    return np.corrcoef(rows, rowvar=False) - np.eye(rows.shape[1])


def from_precision(precision):
    scale = np.sqrt(precision.diagonal())
    return np.eye(len(scale)) - precision / np.outer(scale, scale)


def partial_correlation(rows):
    return from_precision(np.linalg.inv(np.corrcoef(rows, rowvar=False)))


def glasso(rows, gamma=0.5):
    (n, p), matrix = rows.shape, np.corrcoef(rows, rowvar=False)

    def ebic(precision):
        edges = np.count_nonzero(np.abs(np.triu(precision, 1)) > 1e-9)
        deviance = n * (np.trace(matrix @ precision) - np.linalg.slogdet(precision)[1])
        return deviance + edges * (np.log(n) + 4 * gamma * np.log(p))

    penalties = np.abs(matrix - np.eye(p)).max() * np.geomspace(1, 0.01, 100)
    path = [
        graphical_lasso(matrix, a, tol=1e-10, enet_tol=1e-13, max_iter=2000)[1] for a in penalties
    ]
    return from_precision(min(path, key=ebic))


def logistic_path_choice(x, y, gamma):
    """The slopes with the lowest EBIC, by L-BFGS-B on their positive and negative parts."""
    n, m = x.shape
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    design = np.column_stack([z, -z, np.ones(n)])

    def loss(point):
        return np.mean(np.logaddexp(0, design @ point) - y * (design @ point))

    def objective(point, penalty):
        charges = np.append(np.full(2 * m, penalty), 0)
        return loss(point) + charges @ point, (expit(design @ point) - y) @ design / n + charges

    point, path = np.zeros(2 * m + 1), []
    for penalty in np.abs(y @ z).max() / n * np.geomspace(1, 1e-4, 100):
        options = {"ftol": 0, "gtol": 1e-10, "maxiter": 5000}
        bounds = [(0, None)] * (2 * m) + [(None, None)]
        point = minimize(
            objective, point, penalty, "L-BFGS-B", True, bounds=bounds, options=options
        ).x
        slopes = (point[:m] - point[m:-1]) / x.std(axis=0)
        path.append((2 * n * loss(point), np.where(np.abs(slopes) > 1e-6, slopes, 0)))
        explained = [1 - deviance / path[0][0] for deviance, _ in path]
        if len(path) >= 5 and (explained[-1] - explained[-2] < 1e-5 or explained[-1] > 0.999):
            break
    charge = np.log(n) + 2 * gamma * np.log(m)
    return min(path, key=lambda fit: fit[0] + charge * np.count_nonzero(fit[1]))[1]


def ising(rows, gamma=0.25, rule="and"):
    usable = np.flatnonzero(np.minimum(rows.sum(axis=0), (1 - rows).sum(axis=0)) >= 2)
    slopes = np.zeros((rows.shape[1],) * 2)
    for node in usable:
        others = usable[usable != node]
        slopes[node, others] = logistic_path_choice(rows[:, others], rows[:, node], gamma)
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
