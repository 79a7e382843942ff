"""k-means by Hartigan's rule, as in R: move a row whenever that lowers the sum of squares.

Its optima are a subset of Lloyd's, it needs fewer sweeps, and it never empties a cluster.
"""

import numpy as np
from numpy import ndarray

from harness.kernels.distances import EUCLIDEAN, cheapest, copy_into, costs_to, squared_distance
from harness.kernels.jit import FAR, kernel, leaf
from harness.kernels.seeding import seed_centres

# A start ends when a sweep moves at most one row in this many: for most tables, no row.
SETTLED = 10_000


@leaf
def _set_means(X: ndarray, labels: ndarray, centres: ndarray, sizes: ndarray) -> None:
    """A centre without rows stays where it is."""
    for c in range(sizes.size):
        sizes[c] = 0.0
    for i in range(labels.size):
        c = labels[i]
        keep = 1.0 if sizes[c] else 0.0
        sizes[c] += 1.0
        for f in range(X.shape[1]):
            centres[c, f] = centres[c, f] * keep + X[i, f]
    for c in range(sizes.size):
        for f in range(X.shape[1]):
            centres[c, f] /= max(sizes[c], 1.0)


@leaf
def _propose(
    costs: ndarray, sizes: ndarray, labels: ndarray, targets: ndarray, lowest: ndarray
) -> None:
    """The cluster where each row would add least to the sum of squares."""
    k, n = costs.shape
    for i in range(n):
        lowest[i] = FAR
    for c in range(k):
        joining = sizes[c] / (sizes[c] + 1.0)
        staying = sizes[c] / (sizes[c] - 1.0) if sizes[c] > 1.0 else 0.0
        for i in range(n):
            cost, low = costs[c, i] * (staying if labels[i] == c else joining), lowest[i]
            targets[i] = c if cost < low else targets[i]
            lowest[i] = cost if cost < low else low


@leaf
def _transfer(
    X: ndarray, labels: ndarray, targets: ndarray, centres: ndarray, sizes: ndarray, stale: ndarray
) -> int:
    """Make each proposed move that still pays once earlier moves have shifted the centres."""
    moved = 0
    for i in range(labels.size):
        a, b = labels[i], targets[i]
        if a == b or sizes[a] <= 1.0:
            continue
        row, old, new = X[i], centres[a], centres[b]
        out_step, in_step = 1.0 / (sizes[a] - 1.0), 1.0 / (sizes[b] + 1.0)
        saved = squared_distance(row, old) * sizes[a] * out_step
        # The margin stops rounding from trading a tied row back and forth.
        if squared_distance(row, new) * sizes[b] * in_step < saved * (1.0 - 1e-12):
            for f in range(row.size):
                old[f] -= (row[f] - old[f]) * out_step
            for f in range(row.size):
                new[f] += (row[f] - new[f]) * in_step
            sizes[a] -= 1.0
            sizes[b] += 1.0
            labels[i] = b
            stale[a] = stale[b] = 1
            moved += 1
    return moved


@kernel
def fit(
    X: ndarray, columns: ndarray, draws: ndarray, max_iter: int
) -> tuple[ndarray, ndarray, float, int]:
    """Labels, centres, sum of squares and sweeps of the best of ``len(draws)`` starts."""
    (n, n_features), k = X.shape, draws.shape[1]
    centres, best_centres = np.empty((k, n_features)), np.empty((k, n_features))
    labels, best_labels = np.empty(n, np.int64), np.empty(n, np.int64)
    targets, stale = np.empty(n, np.int64), np.empty(k, np.int64)
    costs, lowest, sizes = np.empty((k, n)), np.empty(n), np.empty(k)
    best, best_sweeps = FAR, 0
    for start in range(draws.shape[0]):
        seed_centres(X, columns, draws[start], EUCLIDEAN, centres, costs)
        cheapest(costs, labels, lowest)
        _set_means(X, labels, centres, sizes)
        for c in range(k):
            stale[c] = 1
        sweeps, moved = 0, n
        while True:
            for c in range(k):
                if stale[c]:
                    costs_to(columns, centres[c], 0, EUCLIDEAN, costs[c])
                    stale[c] = 0
            if moved <= n // SETTLED or sweeps == max_iter:
                break
            _propose(costs, sizes, labels, targets, lowest)
            moved = _transfer(X, labels, targets, centres, sizes, stale)
            sweeps += 1
        total = cheapest(costs, labels, lowest)
        if total < best:
            best, best_sweeps = total, sweeps
            labels, best_labels = best_labels, labels
            for c in range(k):
                copy_into(centres[c], best_centres[c])
    return best_labels, best_centres, best, best_sweeps
