"""Scores of a partition. Larger is better, and an undefined score is NaN."""

from harness.metrics.external import ari, nmi
from harness.metrics.internal import calinski_harabasz, dunn, silhouette, silhouette_samples

__all__ = ["ari", "calinski_harabasz", "dunn", "nmi", "silhouette", "silhouette_samples"]
