"""k-medians: Manhattan distance to coordinate-wise medians.

Columns are sorted once. Each cluster keeps a cursor into each sorted column and the count of its
members before that cursor, so a new median is a short walk from the old one.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import clear, empty
from harness.geometry.kernels.jit import FAR, inlined, kernel
from harness.geometry.kernels.kmeans import SETTLED
from harness.geometry.kernels.lanes import bits, first_set, lane_count, load
from harness.geometry.kernels.seeding import seed_centres
from harness.geometry.kernels.tiles import (
    FIRST,
    MANHATTAN,
    costs_between,
    padded,
    to_nearest,
)


@inlined
def _count(ranks: ndarray, cursors: ndarray, before: ndarray, change: int) -> None:
    for f in range(ranks.size):
        before[f] += change if ranks[f] < cursors[f] else 0


@inlined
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


@inlined
def _settle(
    tiles: ndarray, ranked: Any, owners: ndarray, centres: ndarray, work: Any, max_iter: int
) -> tuple[float, int]:
    (columns, orders, ranks), (labels, costs, cursors, before, sizes, stale) = ranked, work
    (k, n_features), n = centres.shape, labels.size
    for c in range(k):
        sizes[c], stale[c] = 0, 1
        for f in range(n_features):
            cursors[c, f], before[c, f] = n // 2, 0
    for i in range(n):
        labels[i] = c = int(owners[i])
        sizes[c] += 1
        _count(ranks[i], cursors[c], before[c], 1)
    distance, sweeps, moved = 0.0, 0, n
    while moved > n // SETTLED and sweeps < max_iter:
        for c in range(k):
            for f in range(n_features if stale[c] and sizes[c] else 0):
                centres[c, f], cursors[c, f] = _median(
                    columns[f], orders[f], labels, c, sizes[c], cursors[c, f], before[c, f]
                )
                before[c, f] = (sizes[c] - 1) // 2
            if stale[c]:
                costs_between(tiles, FIRST, n, centres[c : c + 1], MANHATTAN, costs[c : c + 1])
            stale[c] = 0
        distance, sweeps, moved = 0.0, sweeps + 1, 0
        for start in range(0, n, lane_count(tiles)):
            earlier = load(owners, (start,))
            distance += to_nearest(costs, start, owners, start)
            changed = bits(abs(load(owners, (start,)) - earlier) > 0)
            while changed:
                i, changed = start + first_set(changed), changed & (changed - 1)
                a, b = labels[i], np.int32(owners[i])
                _count(ranks[i], cursors[a], before[a], -1)
                _count(ranks[i], cursors[b], before[b], 1)
                sizes[a] -= 1
                sizes[b] += 1
                labels[i] = b
                stale[a] = stale[b] = 1
                moved += 1
    return distance, sweeps


@kernel
def search(
    X: ndarray, tiles: ndarray, ranked: Any, draws: ndarray, max_iter: int
) -> tuple[ndarray, ndarray, float, int]:
    """Owners, centres, total distance and sweeps of the best of ``len(draws)`` starts.

    ``ranked`` is the columns, the order that sorts each, and its inverse (rows × features).
    """
    (n, n_features), k = X.shape, draws.shape[1]
    work = (
        empty(n, np.int32), empty((k, padded(tiles))),
        empty((k, n_features), np.int32), empty((k, n_features), np.int32),
        empty(k, np.int64), empty(k, np.int64),
    )  # fmt: skip
    best = X[0], X, FAR, 0
    for start in range(draws.shape[0]):
        centres, owners = seed_centres(X, tiles, X[:0], draws[start], MANHATTAN)
        distance, sweeps = _settle(tiles, ranked, owners, centres, work, max_iter)
        if distance < best[2]:
            best = owners, centres, distance, sweeps
    return best


@inlined
def _count_below(ranks: ndarray, rows: ndarray, limits: ndarray, counts: ndarray) -> None:
    """Four rows at a time, since writing the counts takes longer than comparing."""
    for at in range(0, rows.size - 3, 4):
        a, b, c, d = ranks[rows[at]], ranks[rows[at + 1]], ranks[rows[at + 2]], ranks[rows[at + 3]]
        for f in range(limits.size):
            limit = limits[f]
            counts[f] += (a[f] < limit) + (b[f] < limit) + (c[f] < limit) + (d[f] < limit)
    for i in rows[rows.size // 4 * 4 :]:
        for f in range(limits.size):
            counts[f] += ranks[i, f] < limits[f]


@kernel
def medians(ranks: ndarray, ordered: ndarray, members: ndarray) -> ndarray:
    """The median of each set of rows, a line of the mask ``members``, in a wide table.

    ``ordered[ranks[i, f], f]`` is the value of row i. The middle rank is found bit by bit, for
    all features at once, in the type of ``ranks``, which must hold the number of rows.
    """
    n, n_features = ranks.shape
    centres, work = empty((members.shape[0], n_features)), empty((3, n_features), ranks.dtype)
    rows, lower, other, below = empty(n, np.int64), work[0], work[1], work[2]
    for c in range(members.shape[0]):
        size, bit = 0, 1
        for i in range(n):
            rows[size] = i
            size += members[c, i]
        while 2 * bit < ordered.shape[0]:
            bit *= 2
        clear(work)
        while bit:
            for f in range(n_features):
                other[f], below[f] = lower[f] + bit, 0
            _count_below(ranks, rows[:size], other, below)
            for f in range(n_features):
                lower[f] += bit * (below[f] <= (size - 1) // 2)
            bit //= 2
        for f in range(n_features):
            other[f] = lower[f] if size % 2 else ordered.shape[0]
        for i in rows[: 0 if size % 2 else size]:
            for f in range(n_features):
                rank, least = ranks[i, f], other[f]
                other[f] = rank if (rank > lower[f]) & (rank < least) else least
        for f in range(n_features):
            centres[c, f] = 0.5 * (ordered[lower[f], f] + ordered[other[f], f])
    return centres
