"""Partitions that can score well and mean nothing."""

import numpy as np
from numpy import ndarray

from harness.core.flag import Flag
from harness.core.partition import Partition
from harness.geometry.points import Points
from harness.preparation.ties import first_copies

# A neighbour graph breaks ties, so it may part a few equal rows at a border.
PARTED_SHARE = 0.05


def smallest_real_cluster(n_rows: int) -> int:
    """Below 1% of the rows, held between 3 and 10, a cluster is only stray rows."""
    return min(max(3, -(-n_rows // 100)), 10)


def defect(partition: Partition) -> Flag | None:
    """Why this partition must not win a search, if anything."""
    if own := getattr(partition.estimator, "defect_", None):
        return own
    if partition.noise_fraction > 0.5:
        return Flag("mostly_noise", "More than half of the rows are noise.")
    if partition.n_clusters < 2:
        return Flag("one_cluster", "There is only one cluster.")
    real = partition.sizes[partition.sizes >= smallest_real_cluster(len(partition.labels))]
    if 2 * real.sum() < len(partition.labels):
        return Flag("fragmented", "Most rows lie in clusters of only a few rows.")
    if len(real) < 2:
        return Flag("stray_split", "The split only isolates a few stray rows.")
    return None


def parted_copies(points: Points, partition: Partition) -> Flag | None:
    """Nothing in the data can put equal rows into different clusters."""
    first = points.remember("first copies as measured", lambda: _first_copies(points))
    if np.mean(partition.labels != partition.labels[first]) > PARTED_SHARE:
        return Flag("parted_copies", "Identical rows lie in different clusters.")
    return None


def _first_copies(points: Points) -> ndarray:
    """A gap is not equal to the value that fills it."""
    if (table := points.measured) is None:
        return first_copies(points.X)
    gaps = np.hstack([np.isnan(table.numbers), table.codes < 0])
    return first_copies(np.hstack([points.X, gaps[:, gaps.any(axis=0)]]))
