"""What a search maximises. Each takes the points and one partition of them."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from harness.core.labels import NOISE
from harness.core.partition import Partition
from harness.geometry.points import Points
from harness.metrics import INTERNAL
from harness.metrics.silhouette_width import SILHOUETTE
from harness.search import borders as border_cuts
from harness.search.score import score as one_score

Objective = Callable[[Points, Partition], float]

NEIGHBOURS = 10
LEAK_PENALTY = 20.0
# Small, since at full weight the Brier score would also vote for fewer clusters.
BRIER_WEIGHT = 0.05


def neighbour_graph(points: Points, partition: Partition) -> float:
    """Balance × coverage² − 20 × leak, which rewards a clean cut of any shape.

    Leak is the mean over clusters of the share of their rows' neighbours that lie elsewhere.
    """
    labels, sizes = partition.labels, partition.sizes
    clustered = labels != NOISE
    outside = (_neighbour_labels(points, labels) != labels[:, None]).mean(axis=1)
    leak = np.mean(np.bincount(labels[clustered], outside[clustered]) / sizes)
    balance = 1 - np.sum(np.square(sizes / sizes.sum()))
    return float(balance * clustered.mean() ** 2 - LEAK_PENALTY * leak)


def borders(points: Points, partition: Partition) -> float:
    return border_cuts.borders(points, partition.labels).score


def score(points: Points, partition: Partition) -> float:
    return one_score(points, partition.labels).value


def calibrated_silhouette(points: Points, partition: Partition) -> float:
    """The silhouette, less a little for memberships that miss the neighbours' labels.

    Hard labels hardly depend on fuzziness. This prefers memberships that are as mixed as each
    row's surroundings really are.
    """
    shares = partition.estimator.memberships_
    around = _neighbour_labels(points, partition.labels)
    observed = (around[:, :, None] == np.arange(shares.shape[1])).mean(axis=1)
    brier = float(np.square(shares - observed).sum(axis=1).mean())
    return SILHOUETTE.objective(points, partition) - BRIER_WEIGHT * brier


def bic(points: Points, partition: Partition) -> float:
    """The Bayesian information criterion with mclust's sign, so that larger is better."""
    return -partition.estimator.bic_


def _neighbour_labels(points: Points, labels: ndarray) -> ndarray:
    # Fewer in a tiny table, where ten would reach across any true cluster.
    return labels[points.neighbours(min(NEIGHBOURS, len(points) // 4))[0]]


OBJECTIVES: dict[str, Objective] = {metric.key: metric.objective for metric in INTERNAL} | {
    objective.__name__: objective
    for objective in (neighbour_graph, borders, score, calibrated_silhouette, bic)
}
# The fitted attribute without which an objective cannot be computed.
NEEDS = {"calibrated_silhouette": "memberships_", "bic": "bic_"}
