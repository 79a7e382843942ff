"""Agreement between two partitions. Noise counts as one more cluster."""

import math

import numpy as np
import pandas as pd
from numpy import ndarray
from numpy.typing import ArrayLike

from harness.core.citation import Citation
from harness.core.errors import HarnessError
from harness.metrics.base import ExternalMetric


def ari(truth: ArrayLike, labels: ArrayLike) -> float:
    """The adjusted Rand index (Hubert and Arabie 1985).

    Parameters
    ----------
    truth : array-like of shape (n_rows,)
        The known group of each row, of any type. Rows where it is missing are left out.
    labels : array-like of shape (n_rows,)
        The cluster of each row. Noise counts as one more cluster.

    Returns
    -------
    float
        1 for the same partition and about 0 for chance. NaN below two rows.
    """
    counts = _counts(truth, labels)
    n = int(counts[0].sum())
    if n < 2:
        return math.nan
    both, in_truth, in_labels = (int((sizes * (sizes - 1) // 2).sum()) for sizes in counts)
    expected = in_truth * in_labels / math.comb(n, 2)
    if both == in_truth == in_labels:
        return 1.0
    return (both - expected) / ((in_truth + in_labels) / 2 - expected)


def nmi(truth: ArrayLike, labels: ArrayLike) -> float:
    """Mutual information over the larger entropy, as R's aricode.

    scikit-learn's default divides by the mean entropy and reads higher.

    Parameters
    ----------
    truth : array-like of shape (n_rows,)
        The known group of each row, of any type. Rows where it is missing are left out.
    labels : array-like of shape (n_rows,)
        The cluster of each row. Noise counts as one more cluster.

    Returns
    -------
    float
        From 0 to 1, and above 0 by chance alone. NaN below two rows.
    """
    counts = _counts(truth, labels)
    n = counts[0].sum()
    if n < 2:
        return math.nan
    joint, of_truth, of_labels = (float(-(c / n) @ np.log(c / n)) for c in counts)
    if joint == 0:
        return 1.0
    return min(1.0, max(0.0, (of_truth + of_labels - joint) / max(of_truth, of_labels)))


def _counts(truth: ArrayLike, labels: ArrayLike) -> tuple[ndarray, ...]:
    """The non-zero cells, row totals and column totals of the cross-table."""
    a, b = (pd.factorize(v if isinstance(v, ndarray) else pd.Series(v))[0] for v in (truth, labels))
    if a.size != b.size:
        raise HarnessError(f"There are {a.size} truth values for {b.size} labels.")
    known = (a >= 0) & (b >= 0)
    a, b = a[known], b[known]
    cells = a * (b.max(initial=0) + 1) + b
    return tuple(np.unique(codes, return_counts=True)[1] for codes in (cells, a, b))


ARI = ExternalMetric(
    key="ari",
    name="adjusted Rand index",
    citation=Citation(
        "Hubert and Arabie 1985",
        "Hubert L, Arabie P. Comparing partitions. J Classif 1985;2:193–218.",
    ),
    undefined="fewer than two rows have a known truth",
    heading="ARI",
    measure=ari,
)
NMI = ExternalMetric(
    key="nmi",
    name="normalised mutual information",
    citation=Citation(
        "Vinh et al. 2010",
        "Vinh NX, Epps J, Bailey J. Information theoretic measures for clusterings comparison: "
        "variants, properties, normalization and correction for chance. J Mach Learn Res "
        "2010;11:2837–2854.",
    ),
    undefined="fewer than two rows have a known truth",
    measure=nmi,
)
