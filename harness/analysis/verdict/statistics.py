"""What the verdict measures, alike on the data and on each draw. Arrays are columns × rows."""

import numpy as np
from numpy import ndarray
from scipy.special import chdtri

from harness.algorithms import KMeans
from harness.geometry import kernels
from harness.geometry.components import leading_scores
from harness.geometry.points import Points, TiledRows
from harness.preparation.ties import normal_quantiles
from harness.search.borders import borders

COMPONENTS = 10
CENTRES = (2, 4, 8, 16)
SWEEPS = 4  # k-means only proposes lines here, and need not converge.
BORDER_ROWS = 800
# The numbers of clusters that are tried on each number of components.
BORDER_VIEWS = {2: (2, 3, 4, 6), 6: (2, 3, 4, 6), 12: (10,)}
# The share of a normal population that lies as far out as a wild row.
WILD = 1e-5


def deepest_valley(columns: ndarray, rng: np.random.Generator) -> float:
    """Along any column, or any line between neighbouring k-means centres."""
    depths = [kernels.valleys.along_columns(np.sort(columns, axis=1))]
    for view in _views(columns):
        tiles, single = Points(view).tiles, TiledRows.of(view.astype(np.float32, order="C"))
        for k in (k for k in CENTRES if 5 * k <= len(view)):
            owners, centres, _, _ = kernels.kmeans.search(*single, rng.random((1, k, 1)), SWEEPS)
            labels = owners[: len(view)].astype(np.int32)
            depths.append(kernels.valleys.between_centres(tiles, labels, centres.astype(float)))
    return max(depths)


def _views(columns: ndarray) -> list[ndarray]:
    """Where to look for valleys: each finds groups that the others miss."""
    scores = leading_scores(columns.T, COMPONENTS)
    views = [scores, scores / scores.std(axis=0)]  # Whitened, for long groups side by side.
    if len(columns) > 2:
        squares = np.square(columns - columns.mean(axis=1, keepdims=True))
        kurtosis = np.mean(squares**2, axis=1) / np.mean(squares, axis=1) ** 2
        # The flattest two columns, for shapes among many columns of noise.
        views += [scores[:, :2], columns[np.argsort(kurtosis, kind="stable")[:2]].T]
    return views


def sparsest_borders(columns: ndarray, rng: np.random.Generator) -> float:
    """The best border score of k-means on the leading components.

    It sees overlapping groups, which leave too few rows near any one line to show a valley.
    """
    scores, best = leading_scores(columns[:, :BORDER_ROWS].T, max(BORDER_VIEWS)), -1.0
    for width, counts in BORDER_VIEWS.items():
        points = Points(scores[:, :width])
        for k in (k for k in counts if 5 * k <= len(points)):
            labels = KMeans(k, n_init=3, random_state=rng).fit_points(points).labels_
            best = float(np.fmax(best, borders(points, labels).score))
        if width >= scores.shape[1]:
            break
    return best


def wild_rows(X: ndarray) -> ndarray:
    """A mask of the rows of ``X`` that lie far out on the components of the border test."""
    scores = leading_scores(X, max(BORDER_VIEWS))
    return np.square(scores / scores.std(axis=0)).sum(axis=1) > chdtri(scores.shape[1], WILD)


def tightest_split(columns: ndarray) -> float:
    """How much more tightly a column or leading component cuts in two than a normal does."""
    return float(tightness(np.vstack([columns, leading_scores(columns.T, 2).T])).max())


def tightness(lines: ndarray) -> ndarray:
    """For each line, at its best cut."""
    normal = _within(normal_quantiles(lines.shape[1])[None])
    return 1 - np.min(_within(np.sort(lines, axis=1)) / normal, axis=1)


def _within(ordered: ndarray) -> ndarray:
    """For each sorted line and each cut of it, the share of variance left within the parts."""
    centred, n = ordered - ordered.mean(axis=1, keepdims=True), ordered.shape[1]
    below = np.arange(1, n)
    between = np.cumsum(centred, axis=1)[:, :-1] ** 2 * (n / (below * (n - below)))
    return 1 - between / np.sum(centred**2, axis=1, keepdims=True)
