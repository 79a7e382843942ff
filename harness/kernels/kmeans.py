"""k-means by Hartigan's rule, as in R: move a row whenever that lowers the sum of squares.

Its optima are a subset of Lloyd's, it needs fewer sweeps, and it never empties a cluster.
Candidate moves are first sought in single precision, which is about twice as fast. Every move is
checked in double precision, and so is the final state, so the answer loses nothing.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from harness.kernels.distances import (
    EUCLIDEAN,
    FIRST,
    cheapest,
    copy_into,
    costs_to,
    refresh_costs,
    squared_distance,
)
from harness.kernels.jit import FAR, inner, kernel, leaf
from harness.kernels.seeding import seed_centres

# A start ends when a sweep moves at most one row in this many: for most tables, no row.
SETTLED = 10_000
# Single-precision rows start on a cache line and fill whole vectors.
LINE_BYTES, PADDED_TO = 64, 32


@leaf
def _set_means(X: ndarray, labels: ndarray, centres: ndarray, sizes: ndarray) -> None:
    """A centre without rows stays where it is."""
    for c in range(sizes.size):
        sizes[c] = 0.0
    for i in range(X.shape[0]):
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
    number = costs.dtype.type
    for i in range(n):
        lowest[i] = np.finfo(costs.dtype).max
    for c in range(k):
        joining = number(sizes[c] / (sizes[c] + 1.0))
        staying = number(sizes[c] / (sizes[c] - 1.0) if sizes[c] > 1.0 else 0.0)
        own = np.int32(c)
        for i in range(n):
            cost, low = costs[c, i] * (staying if labels[i] == own else joining), lowest[i]
            targets[i] = own if cost < low else targets[i]
            lowest[i] = cost if cost < low else low


@leaf
def _transfer(
    X: ndarray, labels: ndarray, targets: ndarray, centres: ndarray, sizes: ndarray, stale: ndarray
) -> int:
    """Make each proposed move that still pays once earlier moves have shifted the centres."""
    moved = 0
    for i in range(X.shape[0]):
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


@inner
def _single_rows(height: int, n: int) -> ndarray:
    width = -(-n // PADDED_TO) * PADDED_TO
    block = np.zeros(height * width + LINE_BYTES // 4, np.float32)
    skip = -np.int64(block.ctypes.data) % LINE_BYTES // 4
    return block[skip : skip + height * width].reshape(height, width)


@leaf
def _descend(X: ndarray, state: Any, view: Any, max_sweeps: int) -> int:
    """Sweep until the rows settle, and leave the view's costs fresh. Returns the sweeps."""
    labels, targets, centres, sizes, stale = state
    columns, origin, scale, viewed_centres, costs, lowest = view
    for c in range(stale.size):
        stale[c] = 1
    sweeps, moved = 0, X.shape[0]
    while True:
        for c in range(stale.size):
            for f in range(X.shape[1] if stale[c] else 0):
                viewed_centres[c, f] = (centres[c, f] - origin[f]) * scale
        refresh_costs(columns, viewed_centres, stale, EUCLIDEAN, costs)
        if moved <= X.shape[0] // SETTLED or sweeps >= max_sweeps:
            return sweeps
        _propose(costs, sizes, labels, targets, lowest)
        moved = _transfer(X, labels, targets, centres, sizes, stale)
        sweeps += 1


@kernel
def fit(
    X: ndarray, columns: ndarray, draws: ndarray, max_iter: int
) -> tuple[ndarray, ndarray, float, int]:
    """Labels, centres, sum of squares and sweeps of the best of ``len(draws)`` starts."""
    (n, n_features), k = X.shape, draws.shape[1]
    centres, best_centres = np.empty((k, n_features)), np.empty((k, n_features))
    costs, lowest, sizes = np.empty((k, n)), np.empty(n), np.empty(k)
    exact = (columns, np.zeros(n_features), 1.0, np.empty((k, n_features)), costs, lowest)

    # Shifted to the first row and scaled, so that no offset or unit can overflow.
    costs_to(columns, X[0], FIRST, EUCLIDEAN, lowest)
    farthest = 1e-300
    for i in range(n):
        farthest = max(farthest, lowest[i])
    scale, single = 1.0 / np.sqrt(farthest), _single_rows(n_features + k + 1, n)
    for f in range(n_features):
        for i in range(n):
            single[f, i] = (columns[f, i] - X[0, f]) * scale
    single_centres = np.empty((k, n_features), np.float32)
    rough = (single[:n_features], X[0], scale, single_centres, single[n_features:-1], single[-1])

    labels, targets = np.zeros(single.shape[1], np.int32), np.zeros(single.shape[1], np.int32)
    state = (labels, targets, centres, sizes, np.empty(k, np.int64))
    best, best_labels, best_sweeps = FAR, np.zeros(n, np.int32), 0
    for start in range(draws.shape[0]):
        seed_centres(X, columns, draws[start], EUCLIDEAN, centres, costs)
        cheapest(costs, labels, lowest)
        _set_means(X, labels, centres, sizes)
        sweeps = _descend(X, state, rough, max_iter)
        sweeps += _descend(X, state, exact, max_iter - sweeps)
        total = cheapest(costs, labels, lowest)
        if total < best:
            best, best_sweeps = total, sweeps
            for i in range(n):
                best_labels[i] = labels[i]
            for c in range(k):
                copy_into(centres[c], best_centres[c])
    return best_labels, best_centres, best, best_sweeps
