"""The conventions for cluster labels."""

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from harness.core.errors import HarnessError

NOISE = -1


def encode(labels: ArrayLike) -> ndarray:
    """Any labels as 0, 1, ... in sorted order. Negative numbers are noise."""
    values = np.asarray(labels)
    if values.ndim != 1:
        raise HarnessError(f"Labels must be one value for each row, not of shape {values.shape}.")
    if values.dtype.kind == "f" and np.isnan(values).any():
        raise HarnessError("Labels cannot be missing; use −1 for a row in no cluster.")
    if values.dtype.kind == "O":
        values = np.array(values.tolist())
    clustered = values >= 0 if values.dtype.kind in "if" else np.ones(values.size, bool)
    codes = np.full(values.size, NOISE)
    codes[clustered] = np.unique(values[clustered], return_inverse=True)[1]
    return codes


def cross_table(rows: ndarray, columns: ndarray) -> ndarray:
    """Counts of each pair of two non-negative codes."""
    height, width = rows.max() + 1, columns.max() + 1
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)


def cluster_sizes(labels: ndarray) -> ndarray:
    """The size of clusters 0, 1, ...; noise is left out."""
    return np.bincount(labels - NOISE)[1:]


def number_by_size(labels: ndarray) -> tuple[ndarray, ndarray]:
    """Renumber clusters from 0 by falling size, ties by first row. Noise stays −1.

    Also returns the old number of each new cluster. Empty clusters are dropped.
    """
    sizes = cluster_sizes(labels)
    first_row = np.zeros(sizes.size + 1, np.int64)
    first_row[labels[::-1]] = np.arange(labels.size - 1, -1, -1)
    order = np.lexsort((first_row[:-1], -sizes))[: np.count_nonzero(sizes)]
    renamed = np.full(sizes.size + 1, NOISE)  # The spare last slot is where −1 lands.
    renamed[order] = np.arange(order.size)
    return renamed[labels], order


def number_components(labels: ndarray, n_components: int) -> tuple[ndarray, ndarray]:
    """As ``number_by_size``, but components that won no row are kept, at the end of the order."""
    renamed, used = number_by_size(labels)
    return renamed, np.concatenate([used, np.delete(np.arange(n_components), used)])
