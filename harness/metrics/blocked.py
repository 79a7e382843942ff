"""The silhouette of every row in linear time, for tables too long for all pairs."""

import numpy as np
from numpy import ndarray

from harness.core.labels import NOISE, cluster_sizes
from harness.core.seeds import generator
from harness.core.threads import parallel_map
from harness.geometry.points import Points
from harness.metrics.internal import Separation, separation

EXACT_ROWS = 20_000
BLOCK_ROWS = 2_000
# Every block is shown at least this many rows of each cluster, or all that it has.
GUESTS = 20


def blocked_separation(
    points: Points, labels: ndarray, seed: int
) -> tuple[Separation, tuple[float, float] | None]:
    """Exact up to ``EXACT_ROWS`` clustered rows, with no interval.

    Beyond that, rows are dealt by cluster into random blocks and compared within their block.
    The interval is the mean ± 1.96 standard deviations of the blocks' means. Dunn's index then
    rests on the pairs seen, so it is an upper bound.
    """
    sizes = cluster_sizes(labels)
    if sizes.sum() <= EXACT_ROWS or len(sizes) < 2:
        return separation(points, labels), None
    shuffled = generator(seed, "blocks").permutation(np.flatnonzero(labels != NOISE))
    deck = shuffled[np.argsort(labels[shuffled], kind="stable")]
    n_blocks = len(deck) // BLOCK_ROWS
    clusters = np.split(deck, np.cumsum(sizes)[:-1])
    guests = np.concatenate(
        [deck[:0], *(rows[:GUESTS] for rows in clusters if len(rows) < GUESTS * n_blocks)]
    )
    widths = np.full(len(labels), np.nan)

    def measure(block: int) -> tuple[float, float, float]:
        own = deck[block::n_blocks]
        rows = np.concatenate([own, np.setdiff1d(guests, own)])
        part = separation(Points(points.X[rows], points.metric), labels[rows])
        widths[own] = part.widths[: len(own)]
        return widths[own].mean(), part.gap, part.diameter

    means, gaps, diameters = np.array(parallel_map(measure, range(n_blocks))).T
    whole = Separation(widths, float(gaps.min()), float(diameters.max()))
    margin = 1.96 * float(means.std(ddof=1))
    return whole, (whole.silhouette - margin, whole.silhouette + margin)
