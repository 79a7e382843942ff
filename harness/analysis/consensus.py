"""How often two rows share a cluster, in the resamples that drew both (Monti et al. 2003)."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from harness.analysis.profiles.disclosure import MOST_CLUSTERS
from harness.analysis.stability import NOT_DRAWN, Stability
from harness.core.labels import NOISE

DRAWN_ROWS = 120


@dataclass(frozen=True, eq=False)
class Consensus:
    """``percents`` is the matrix for rows taken evenly from each cluster, whose ``labels`` ascend.

    ``within`` and ``between`` are the shares over all pairs of rows in the same cluster and in
    different ones.
    """

    percents: ndarray
    labels: ndarray
    within: float
    between: float

    @classmethod
    def of(cls, stability: Stability, labels: ndarray) -> "Consensus":
        rows = np.lexsort((-stability.stayed_share, labels))
        rows = rows[(labels[rows] != NOISE) & (labels[rows] < MOST_CLUSTERS)]
        own, found = labels[rows], stability.resample_labels[:, rows].astype(np.int64)
        # Pairs that were drawn, and those that stayed together: of all rows, and within clusters.
        drawn, together = np.zeros((2, 2))
        for new in found:
            present, clustered = new != NOT_DRAWN, new > NOISE
            cells = new[clustered] * MOST_CLUSTERS + own[clustered]
            drawn += _pairs(0 * own[present]), _pairs(own[present])
            together += _pairs(new[clustered]), _pairs(cells)
        within = together[1] / max(drawn[1], 1)
        between = (together[0] - together[1]) / max(drawn[0] - drawn[1], 1)

        shown = np.unique(np.linspace(0, len(rows) - 1, DRAWN_ROWS).round().astype(int))
        some = found[:, shown].astype(np.int32)
        same = ((some[:, :, None] == some[:, None]) & (some > NOISE)[:, None]).sum(axis=0)
        both = (present := 1.0 * (some != NOT_DRAWN)).T @ present
        percents = np.round(100 * same / np.maximum(both, 1)).astype(np.uint8)
        return cls(percents, own[shown], float(within), float(between))


def _pairs(codes: ndarray) -> int:
    sizes = np.bincount(codes)
    return int(sizes @ (sizes - 1))
