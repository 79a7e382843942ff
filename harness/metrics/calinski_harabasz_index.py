"""The Caliński–Harabasz index."""

import math

from numpy.typing import ArrayLike

from harness.core.citation import Citation
from harness.metrics.base import InternalMetric, Labelled


def calinski_harabasz(X: ArrayLike, labels: ArrayLike) -> float:
    """Between- over within-cluster variance (Caliński and Harabasz 1974).

    It grows with the number of rows, so compare it only within one table. Linear time.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        Finite numbers, used as given.
    labels : array-like of shape (n_rows,)
        The cluster of each row. Negative numbers are noise, which is left out.

    Returns
    -------
    float
        Larger is better. NaN below two clusters, or if no cluster has any spread.
    """
    return _variance_ratio(Labelled.checked(X, labels))


def _variance_ratio(rows: Labelled) -> float:
    if not rows.comparable:
        return math.nan
    (within, between), n, k = rows.sums_of_squares, int(rows.sizes.sum()), len(rows.sizes)
    return between / (k - 1) / (within / (n - k)) if within > 1e-24 * between else math.nan


CALINSKI_HARABASZ = InternalMetric(
    key="calinski_harabasz",
    name="Calinski–Harabasz index",
    citation=Citation(
        "Caliński and Harabasz 1974",
        "Caliński T, Harabasz J. A dendrite method for cluster analysis. Commun Stat 1974;3:1–27.",
    ),
    undefined="no cluster has any spread",
    measure=_variance_ratio,
)
