"""The silhouette width."""

from numpy import ndarray
from numpy.typing import ArrayLike

from harness.core.citation import Citation
from harness.metrics.base import InternalMetric, Labelled


def silhouette(X: ArrayLike, labels: ArrayLike, metric: str = "euclidean") -> float:
    """The mean silhouette width (Rousseeuw 1987). Quadratic time.

    Up to 0.25 reads as no structure, to 0.50 weak, to 0.70 reasonable, above that strong. It
    favours round clusters, and data without groups can reach 0.4.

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
        From −1 to 1; larger is better. NaN below two clusters.
    """
    return Labelled.checked(X, labels, metric).separation.silhouette


def silhouette_samples(X: ArrayLike, labels: ArrayLike, metric: str = "euclidean") -> ndarray:
    """Each row's silhouette width: how much nearer it lies to its own cluster than to the next.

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
    ndarray of shape (n_rows,)
        From −1 to 1; 0 for a row alone in its cluster, and NaN for noise.
    """
    return Labelled.checked(X, labels, metric).separation.widths


SILHOUETTE = InternalMetric(
    key="silhouette",
    name="mean silhouette width",
    citation=Citation(
        "Rousseeuw 1987",
        "Rousseeuw PJ. Silhouettes: a graphical aid to the interpretation and validation of "
        "cluster analysis. J Comput Appl Math 1987;20:53–65.",
    ),
    undefined="no cluster has any spread",
    heading="silhouette",
    measure=lambda rows: rows.separation.silhouette,
)
