"""Partitions that can score well and mean nothing."""

from harness.core.flag import Flag
from harness.core.partition import Partition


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
