"""Principal components."""

import numpy as np
from numpy import ndarray


def principal_axes(X: ndarray) -> tuple[ndarray, ndarray]:
    """The principal axes (components × columns) and each one's share of the variance.

    Each axis points the way of its largest loading. The smaller of the two Gram matrices is
    decomposed, which for the verdict's thousands of small tables is far quicker than an SVD.
    """
    centred = X - X.mean(axis=0)
    tall = len(X) >= X.shape[1]
    variances, vectors = np.linalg.eigh(centred.T @ centred if tall else centred @ centred.T)
    variances, axes = variances[::-1].clip(0), vectors.T[::-1]
    if not tall:
        lengths = np.sqrt(np.where(variances > 1e-12 * variances[0], variances, np.inf))
        axes = axes @ centred / lengths[:, None]
    largest = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
    return axes * np.sign(largest)[:, None], variances / (variances.sum() or 1.0)


def leading_scores(X: ndarray, count: int) -> ndarray:
    """The rows on up to ``count`` leading axes, less any without variance; at least one."""
    axes, shares = principal_axes(X)
    count = min(count, max(1, int(np.sum(shares > 1e-12 * shares[0]))))
    return (X - X.mean(axis=0)) @ axes[:count].T
