"""The Davies–Bouldin index."""

import math

import numpy as np
from numpy.typing import ArrayLike

from harness.core.citation import Citation
from harness.core.labels import NOISE
from harness.metrics.base import InternalMetric, Labelled


def davies_bouldin(X: ArrayLike, labels: ArrayLike) -> float:
    """The mean overlap of each cluster with its most similar one (Davies and Bouldin 1979).

    The overlap of two clusters is the sum of their rows' mean Euclidean distances to their own
    mean, over the distance between the two means. It favours round clusters. Linear in the rows.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        Finite numbers, used as given.
    labels : array-like of shape (n_rows,)
        The cluster of each row. Negative numbers are noise, which is left out.

    Returns
    -------
    float
        From 0 up; smaller is better. NaN below two clusters, if every cluster is one row, or if
        two have the same mean.
    """
    return _mean_overlap(Labelled.checked(X, labels))


def _mean_overlap(rows: Labelled) -> float:
    if not rows.comparable:
        return math.nan
    clustered = rows.labels != NOISE
    members, sizes = rows.labels[clustered], rows.sizes
    means, squares = np.empty((len(sizes), rows.points.X.shape[1])), np.zeros(len(members))
    for f, column in enumerate(rows.points.columns):
        values = column[clustered] - column[0]
        means[:, f] = np.bincount(members, values) / sizes
        squares += np.square(values - means[members, f])
    spreads = np.bincount(members, np.sqrt(squares)) / sizes
    overlaps = []
    for c, mean in enumerate(means):
        apart = np.linalg.norm(means - mean, axis=1)
        apart[c] = np.inf
        if apart.min() <= 1e-12 * spreads[c]:
            return math.nan
        overlaps.append(np.max((spreads + spreads[c]) / apart))
    return float(np.mean(overlaps))


DAVIES_BOULDIN = InternalMetric(
    key="davies_bouldin",
    name="Davies–Bouldin index",
    citation=Citation(
        "Davies and Bouldin 1979",
        "Davies DL, Bouldin DW. A cluster separation measure. IEEE Trans Pattern Anal Mach Intell "
        "1979;1:224–227.",
    ),
    undefined="two clusters have the same mean, or each is one row",
    larger_is_better=False,
    measure=_mean_overlap,
)
