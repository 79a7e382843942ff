"""k-medians: Manhattan distance to coordinate-wise medians.

Columns are sorted once. Each cluster keeps a cursor into each sorted column and the count of its
members before that cursor, so a new median is a short walk from the old one.
"""

import numpy as np
from numpy import ndarray

from harness.kernels.distances import MANHATTAN, cheapest, copy_into, refresh_costs
from harness.kernels.jit import FAR, kernel, leaf
from harness.kernels.kmeans import SETTLED
from harness.kernels.seeding import seed_centres


@leaf
def _count(ranks: ndarray, cursors: ndarray, before: ndarray, change: int) -> None:
    for f in range(ranks.size):
        before[f] += change if ranks[f] < cursors[f] else 0


@leaf
def _median(
    column: ndarray, order: ndarray, labels: ndarray, c: int, size: int, cursor: int, before: int
) -> tuple[float, int]:
    """Cluster c's median in one column, and the cursor of its lower middle member."""
    middle = (size - 1) // 2
    while before > middle:
        cursor -= 1
        before -= labels[np.uint64(order[np.uint64(cursor)])] == c
    while True:
        before += labels[np.uint64(order[np.uint64(cursor)])] == c
        if before > middle:
            break
        cursor += 1
    upper = cursor
    if size % 2 == 0:
        upper += 1
        while labels[order[upper]] != c:
            upper += 1
    return 0.5 * (column[order[cursor]] + column[order[upper]]), cursor


@kernel
def fit(
    X: ndarray, columns: ndarray, draws: ndarray, max_iter: int, orders: ndarray, ranks: ndarray
) -> tuple[ndarray, ndarray, float, int]:
    """Labels, centres, total distance and sweeps of the best of ``len(draws)`` starts.

    ``orders`` (features × rows) sorts each column, and ``ranks`` (rows × features) inverts it.
    """
    (n, n_features), k = X.shape, draws.shape[1]
    centres, best_centres = np.empty((k, n_features)), np.empty((k, n_features))
    labels, best_labels = np.empty(n, np.int32), np.empty(n, np.int32)
    targets, costs, lowest = np.empty(n, np.int32), np.empty((k, n)), np.empty(n)
    cursors, before = np.empty((k, n_features), np.int64), np.empty((k, n_features), np.int64)
    sizes, stale = np.empty(k, np.int64), np.empty(k, np.int64)
    best, best_sweeps = FAR, 0
    for start in range(draws.shape[0]):
        seed_centres(X, columns, draws[start], MANHATTAN, centres, costs)
        total = cheapest(costs, labels, lowest)
        for c in range(k):
            sizes[c], stale[c] = 0, 1
            for f in range(n_features):
                cursors[c, f], before[c, f] = n // 2, 0
        for i in range(n):
            sizes[labels[i]] += 1
            _count(ranks[i], cursors[labels[i]], before[labels[i]], 1)
        sweeps, moved = 0, n
        while moved > n // SETTLED and sweeps < max_iter:
            for c in range(k):
                if stale[c] and sizes[c]:
                    for f in range(n_features):
                        centres[c, f], cursors[c, f] = _median(
                            columns[f], orders[f], labels, c, sizes[c], cursors[c, f], before[c, f]
                        )
                        before[c, f] = (sizes[c] - 1) // 2
            refresh_costs(columns, centres, stale, MANHATTAN, costs)
            total = cheapest(costs, targets, lowest)
            sweeps, moved = sweeps + 1, 0
            for i in range(n):
                a, b = labels[i], targets[i]
                if a != b:
                    _count(ranks[i], cursors[a], before[a], -1)
                    _count(ranks[i], cursors[b], before[b], 1)
                    sizes[a] -= 1
                    sizes[b] += 1
                    labels[i] = b
                    stale[a] = stale[b] = 1
                    moved += 1
        if total < best:
            best, best_sweeps = total, sweeps
            labels, best_labels = best_labels, labels
            for c in range(k):
                copy_into(centres[c], best_centres[c])
    return best_labels, best_centres, best, best_sweeps
