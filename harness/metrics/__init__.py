"""Scores of a partition. An undefined score is NaN."""

from harness.metrics.base import Metric
from harness.metrics.calinski_harabasz_index import CALINSKI_HARABASZ, calinski_harabasz
from harness.metrics.davies_bouldin_index import DAVIES_BOULDIN, davies_bouldin
from harness.metrics.dunn_index import DUNN, dunn
from harness.metrics.external import ARI, NMI, ari, nmi
from harness.metrics.silhouette_width import SILHOUETTE, silhouette, silhouette_samples

# Every run has these, and a search can be tuned by any internal one.
INTERNAL = (SILHOUETTE, DUNN, CALINSKI_HARABASZ, DAVIES_BOULDIN)
EXTERNAL = (ARI, NMI)
METRICS: dict[str, Metric] = {metric.key: metric for metric in INTERNAL + EXTERNAL}

__all__ = [
    "ari",
    "calinski_harabasz",
    "davies_bouldin",
    "dunn",
    "nmi",
    "silhouette",
    "silhouette_samples",
]
