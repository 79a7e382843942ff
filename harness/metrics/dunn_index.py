"""Dunn's index."""

from numpy.typing import ArrayLike

from harness.core.citation import Citation
from harness.metrics.base import InternalMetric, Labelled


def dunn(X: ArrayLike, labels: ArrayLike, metric: str = "euclidean") -> float:
    """The narrowest gap between clusters over the widest diameter (Dunn 1974).

    One stray row can decide it. Quadratic time.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        Finite numbers, used as given.
    labels : array-like of shape (n_rows,)
        The cluster of each row. Negative numbers are noise, which is left out.
    metric : {"euclidean", "manhattan"}, default="euclidean"
        The distance between rows.

    Returns
    -------
    float
        Larger is better. NaN below two clusters, or if no cluster has any spread.
    """
    return Labelled.checked(X, labels, metric).separation.dunn


DUNN = InternalMetric(
    key="dunn",
    name="Dunn index",
    citation=Citation(
        "Dunn 1974",
        "Dunn JC. Well-separated clusters and optimal fuzzy partitions. J Cybern 1974;4:95–104.",
    ),
    undefined="no cluster has any spread",
    measure=lambda rows: rows.separation.dunn,
)
