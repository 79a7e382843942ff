"""The depth of the deepest valley in the density along a line, and draws to compare it with."""

import math

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import empty, zeros
from harness.geometry.kernels.jit import FAR, inlined, kernel
from harness.geometry.kernels.tiles import EUCLIDEAN, FIRST, costs_between, padded, squared_distance

BINS = 48
WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)  # Of windows, in bins.
NO_VALLEY = -3.0
TRIM = 4  # Rows at each end of a column that may not stretch its bins.
LINES = 4  # From each centre.
TUBE = 2.0  # Its squared radius, in mean squared distances of two clusters from their line.


@inlined
def _depth(counts: ndarray, n_lines: int, work: ndarray) -> float:
    """The largest z-score by which a window holds fewer rows than one as wide on each side.

    Each score is charged for the number of places tried, so that the many narrow windows do not
    drown the few wide ones (after Dümbgen and Spokoiny 2001).
    """
    running, left = work[0], work[1]  # Cumulative counts, padded so that windows may overhang.
    running[0] = 0.0
    for i in range(3 * BINS):
        running[i + 1] = running[i] + (counts[i - BINS] if BINS <= i < 2 * BINS else 0.0)
    best = NO_VALLEY
    for width in WIDTHS:
        peak = deepest = 0.0
        for i in range(BINS - width):
            peak = max(peak, running[BINS + i] - running[BINS + i - width])
            left[i] = peak
        peak = 0.0
        for i in range(BINS - width - 1, 0, -1):
            end = BINS + i + width
            peak = max(peak, running[end + width] - running[end])
            low, high = running[end] - running[end - width], min(left[i], peak)
            if high > low:  # Anscombe's transform gives a difference of counts unit variance.
                deepest = max(deepest, math.sqrt(2 * high + 0.75) - math.sqrt(2 * low + 0.75))
        if deepest > 0.0:
            best = max(best, deepest - math.sqrt(2 * math.log(n_lines * BINS / width)))
    return best


@kernel
def along_columns(ordered: ndarray) -> float:
    """``ordered`` holds each column sorted."""
    n_features, n = ordered.shape
    best, work = NO_VALLEY, empty((2, 3 * BINS + 1))
    for f in range(n_features):
        low, high = ordered[f, TRIM], ordered[f, n - 1 - TRIM]
        scale, counts = (BINS - 8) / max(high - low, 1e-12), zeros(BINS)
        for i in range(n):
            at = 4 + (ordered[f, i] - low) * scale
            if 0 <= at < BINS:
                counts[int(at)] += 1
        best = max(best, _depth(counts, n_features, work))
    return best


@inlined
def _count_in_tube(
    costs: ndarray, labels: ndarray, a: int, b: int, length: float, bins: ndarray, counts: ndarray
) -> None:
    """Bin the rows near the line through centres a and b, so that others cannot fill its valley."""
    spread = members = 0.0
    for i in range(labels.size):
        along = 0.5 + (costs[a, i] - costs[b, i]) * (0.5 / length)  # a is at 0 and b at 1.
        member = (labels[i] == a) | (labels[i] == b)
        spread += (costs[a, i] - along * along * length) * member
        members += member
    limit = TUBE * spread / max(members, 1.0) + 1e-4 * length
    for i in range(labels.size):
        along = 0.5 + (costs[a, i] - costs[b, i]) * (0.5 / length)
        at = (along + 0.5) * (BINS / 2)
        inside = (costs[a, i] - along * along * length <= limit) & (at >= 0) & (at < BINS)
        bins[i] = np.int32(at if inside else BINS + i % 8)  # Spare bins, in turn, for the rest.
    for i in range(counts.size):
        counts[i] = 0.0
    for i in range(labels.size):
        counts[np.uint32(bins[i])] += 1


@kernel
def between_centres(tiles: ndarray, labels: ndarray, centres: ndarray) -> float:
    """Along the lines from each centre to its nearest others."""
    k, n = centres.shape[0], labels.size
    costs, lengths, seen = empty((k, padded(tiles))), empty((k, k)), zeros((k, k))
    bins, counts, work = empty(n, np.int32), empty(BINS + 8), empty((2, 3 * BINS + 1))
    costs_between(tiles, FIRST, n, centres, EUCLIDEAN, costs)
    for a in range(k):
        for b in range(k):
            lengths[a, b] = squared_distance(centres[a], centres[b])
    best = NO_VALLEY
    for a in range(k):
        for _ in range(min(LINES, k - 1)):
            b, length = a, FAR
            for c in range(k):
                if 1e-12 < lengths[a, c] < length and not seen[a, c]:
                    b, length = c, lengths[a, c]
            seen[a, b] = 1.0
            if not seen[b, a]:
                _count_in_tube(costs, labels, a, b, length, bins, counts)
                best = max(best, _depth(counts, k, work))
    return best


@kernel
def to_margins(
    normal: ndarray, uniform: ndarray, starts: ndarray, sizes: ndarray, quantiles: ndarray
) -> ndarray:
    """Normal values to ranks, ranks to a random place within their tie, places to quantiles."""
    n_features, n = normal.shape
    out = empty((n_features, n))
    for f in range(n_features):
        for i in range(n):
            rank = min(int(n * 0.5 * math.erfc(-normal[f, i] / math.sqrt(2))), n - 1)
            place = (starts[f, rank] + sizes[f, rank] * uniform[f, i]) * (n - 1) / n
            below = min(int(place), n - 2)
            step = quantiles[f, below + 1] - quantiles[f, below]
            out[f, i] = quantiles[f, below] + (place - below) * step
    return out
