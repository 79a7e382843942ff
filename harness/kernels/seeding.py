"""Greedy k-means++ (Arthur and Vassilvitskii 2007), shared by the centre-based methods."""

import numpy as np
from numpy import ndarray

from harness.kernels.distances import FIRST, copy_into, costs_to, refresh_costs
from harness.kernels.jit import FAR, inner, leaf

BLOCK = 32


@leaf
def _block_totals(weights: ndarray, totals: ndarray) -> float:
    total = 0.0
    for block in range(totals.size):
        part, subtotal = weights[block * BLOCK : (block + 1) * BLOCK], 0.0
        for i in range(part.size):
            subtotal += part[i]
        totals[block] = subtotal
        total += subtotal
    return total


@leaf
def _row_at(weights: ndarray, totals: ndarray, mass: float) -> int:
    """The row at which the running sum of weights passes ``mass``."""
    block = 0
    while block < totals.size - 1 and mass >= totals[block]:
        mass -= totals[block]
        block += 1
    row = block * BLOCK
    while row < weights.size - 1 and mass >= weights[row]:
        mass -= weights[row]
        row += 1
    return row


@inner
def seed_centres(
    X: ndarray, columns: ndarray, draws: ndarray, manhattan: bool, centres: ndarray, costs: ndarray
) -> None:
    """Choose rows as ``centres``, and leave each row's cost to each of them in ``costs``.

    ``draws`` (centres × candidates) is uniform on [0, 1) and the only randomness.
    """
    n, n_candidates = X.shape[0], draws.shape[1]
    lowest, totals = np.empty(n), np.empty((n + BLOCK - 1) // BLOCK)
    candidates, trials = np.empty((n_candidates, X.shape[1])), np.empty((n_candidates, n))
    stale = np.empty(n_candidates, np.int64)
    copy_into(X[int(draws[0, 0] * n)], centres[0])
    costs_to(columns, centres[0], FIRST, manhattan, costs[0])
    copy_into(costs[0], lowest)
    for c in range(1, centres.shape[0]):
        total = _block_totals(lowest, totals)
        for t in range(n_candidates):
            copy_into(X[_row_at(lowest, totals, draws[c, t] * total)], candidates[t])
            stale[t] = 1
        refresh_costs(columns, candidates, stale, manhattan, trials)
        best, least = 0, FAR
        for t in range(n_candidates):
            remaining = 0.0
            for i in range(n):
                remaining += trials[t, i] if trials[t, i] < lowest[i] else lowest[i]
            if remaining < least:
                best, least = t, remaining
        copy_into(candidates[best], centres[c])
        copy_into(trials[best], costs[c])
        for i in range(n):
            lowest[i] = costs[c, i] if costs[c, i] < lowest[i] else lowest[i]
