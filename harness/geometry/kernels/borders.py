"""Cuts of a weighted neighbour graph: between clusters, and through the middle of each."""

import math

from numpy import ndarray

from harness.geometry.kernels.arrays import empty, zeros
from harness.geometry.kernels.jit import kernel


@kernel
def links(neighbours: ndarray, width: int, spacing: ndarray) -> ndarray:
    """Two rows are linked if each is near the other; more so if nearer, and in a denser place.

    A row is near if it is among the first ``width`` neighbours.
    """
    weights = empty((spacing.size, width))
    for row in range(spacing.size):
        for place in range(width):
            other, returned = neighbours[row, place], 0
            for back in range(width):
                returned += (width - back) * (neighbours[other, back] == row)
            sparser = spacing[row] if spacing[row] > spacing[other] else spacing[other]
            weights[row, place] = math.sqrt((width - place) * returned) / (width * sparser)
    return weights


@kernel
def cuts(
    neighbours: ndarray, weights: ndarray, labels: ndarray, n_clusters: int, positions: ndarray
) -> tuple[ndarray, ndarray, ndarray]:
    """The weight of links between each two clusters, across each one's middle, and in all.

    ``positions`` run from 0.25 to 0.75 along each cluster, so a link's span in them is half the
    chance that a random cut through the middle half severs it. Negative labels are noise.
    """
    borders = zeros((n_clusters, n_clusters))
    middles, totals = zeros(n_clusters), zeros(n_clusters)
    for row in range(labels.size):
        own = labels[row]
        if own < 0:
            continue
        for place in range(weights.shape[1]):
            other, link = neighbours[row, place], weights[row, place]
            totals[own] += link
            if labels[other] == own:
                middles[own] += 2 * link * abs(positions[row] - positions[other])
            elif labels[other] >= 0:
                borders[own, labels[other]] += 2 * link
    return borders, middles, totals
