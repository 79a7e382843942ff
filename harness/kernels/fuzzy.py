"""Fuzzy c-means (Bezdek 1981)."""

import numpy as np
from numpy import ndarray

from harness.kernels.distances import EUCLIDEAN, FIRST, costs_to, weighted_sum
from harness.kernels.elementary import exp, log
from harness.kernels.jit import FAR, kernel, leaf

# Added to each squared distance, so that a row on a centre belongs to it wholly.
TINY = 1e-150


@leaf
def _raise_to(values: ndarray, power: float, out: ndarray) -> None:
    if power == 1.0:  # m = 2, the usual choice
        for i in range(values.size):
            out[i] = values[i]
    else:
        for i in range(values.size):
            out[i] = exp(power * log(values[i]))


@leaf
def _update_memberships(
    columns: ndarray, centres: ndarray, m: float, shares: ndarray, weights: ndarray, work: ndarray
) -> float:
    """Fill ``shares`` with memberships and ``weights`` with their m-th powers.

    Returns the objective. Ratios to the nearest centre keep every power between 0 and 1.
    """
    k, n = shares.shape
    lowest, total, damping = work[0], work[1], work[2]
    for i in range(n):
        lowest[i], total[i] = FAR, 0.0
    for c in range(k):
        costs_to(columns, centres[c], FIRST, EUCLIDEAN, weights[c])
        for i in range(n):
            cost = weights[c, i] + TINY
            weights[c, i] = cost
            lowest[i] = cost if cost < lowest[i] else lowest[i]
    for c in range(k):
        for i in range(n):
            weights[c, i] = lowest[i] / weights[c, i]
        _raise_to(weights[c], 1.0 / (m - 1.0), shares[c])
        for i in range(n):
            total[i] += shares[c, i]
    for i in range(n):
        total[i] = 1.0 / total[i]
    _raise_to(total, m - 1.0, damping)
    for c in range(k):
        for i in range(n):
            shares[c, i] *= total[i]
            weights[c, i] *= shares[c, i] * damping[i]
    objective = 0.0
    for i in range(n):
        objective += lowest[i] * damping[i]
    return objective


@kernel
def iterate(
    columns: ndarray, centres: ndarray, m: float, max_iter: int, tolerance: float
) -> tuple[ndarray, float, int]:
    """Move ``centres`` in place until no coordinate shifts by ``tolerance``.

    Returns the memberships (centres × rows), the objective and the number of iterations.
    """
    (n_features, n), k = columns.shape, centres.shape[0]
    shares, weights, work = np.empty((k, n)), np.empty((k, n)), np.empty((3, n))
    sums = np.empty(n_features)
    iterations, shift = 0, FAR
    while True:
        objective = _update_memberships(columns, centres, m, shares, weights, work)
        if iterations == max_iter or shift < tolerance:
            return shares, objective, iterations
        iterations, shift = iterations + 1, 0.0
        for c in range(k):
            mass = weighted_sum(columns, weights[c], sums)
            if mass > TINY:
                for f in range(n_features):
                    shift = max(shift, abs(sums[f] / mass - centres[c, f]))
                    centres[c, f] = sums[f] / mass
