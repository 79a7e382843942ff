"""Do the rows lie along one ring or curve? A line across it meets a valley, though it is whole."""

import numpy as np
from numpy import ndarray
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist

from harness.algorithms import KMeans
from harness.geometry.components import principal_axes
from harness.geometry.points import Points

ROWS = 1000
# In a wider table, one curved pair of columns does not account for the whole.
PAIRED_COLUMNS = 10
# A model misfits if this share of its draws falls where the data has no rows.
MISFIT = 0.1
# At most this share of the variance lies off a curve. A chain of round groups leaves more.
THIN = 0.05
# The rows crowd at a curve's bends, so a break must be this many times emptier, by this z-score.
BREAK_FOLD, BREAK_DEPTH = 2.0, 3.0
# A path depends on its random centres, so several vote.
PATHS = 5
# A curve is not one if links to this many neighbours leave this share of the rows apart.
LINKS, APART = 10, 0.1


def on_one_curve(observed: ndarray, draw: ndarray, rng: np.random.Generator) -> bool:
    """Whether an unbroken curve fits where the null does not. Both arrays are columns × rows."""
    observed, draw = observed[:, :ROWS].T, draw[:, :ROWS].T
    n_columns, planes = observed.shape[1], []
    if 2 < n_columns <= PAIRED_COLUMNS:
        identity = np.eye(n_columns)
        planes = [identity[[i, j]] for i in range(n_columns) for j in range(i)]
    views = [
        (Points(observed @ axes.T), draw @ axes.T)
        for axes in [principal_axes(observed)[0][:3], *planes]
    ]
    misfits = [_void_share(*view) for view in views]
    if n_columns < 2 or max(misfits) < MISFIT:
        return False
    points = views[int(np.argmax(misfits))][0]
    return not _in_pieces(points) and sum(_unbroken(points, rng) for _ in range(PATHS)) > PATHS / 2


def _in_pieces(points: Points) -> bool:
    pieces = connected_components(points.neighbour_graph(LINKS), directed=False)[1]
    return np.bincount(pieces).max() <= (1 - APART) * len(points)


def _unbroken(points: Points, rng: np.random.Generator) -> bool:
    rows, path = points.X, _curve(points, rng)
    nearest = _projected(rows, path)
    off_curve = np.square(rows - nearest).sum(axis=1).mean()
    if off_curve > THIN * rows.var(axis=0).sum():
        return False
    thickness = np.sqrt(off_curve / (rows.shape[1] - 1))
    if _void_share(points, nearest + rng.normal(0, thickness, rows.shape)) >= 2 * MISFIT:
        return False
    return _deepest_break(rows, path[1:-1], thickness) < BREAK_DEPTH


def _deepest_break(rows: ndarray, centres: ndarray, thickness: float) -> float:
    """The rows round the middle of a link, against those round the fullest centre on each side."""
    radius = max(2 * thickness, np.median(np.linalg.norm(np.diff(centres, axis=0), axis=1)) / 3)
    around, between = (
        (cdist(places, rows) < radius).sum(axis=1)
        for places in (centres, (centres[:-1] + centres[1:]) / 2)
    )
    before, after = np.maximum.accumulate(around), np.maximum.accumulate(around[::-1])[::-1]
    # Anscombe's transform gives a difference of counts unit variance.
    high, low = np.sqrt(
        2 * np.array([np.minimum(before[:-1], after[1:]), BREAK_FOLD * between]) + 0.75
    )
    return float(np.max(high - low))


def _void_share(points: Points, drawn: ndarray) -> float:
    """The share of ``drawn`` that lies half as far again from the rows as those rows do."""
    k = max(5, len(points) // 50)
    spacing = points.neighbours(k)[1][:, -1]
    around, lengths = points.nearest_to(drawn, k)
    return float(np.mean(lengths[:, -1] > 1.5 * spacing[around].mean(axis=1)))


def _curve(points: Points, rng: np.random.Generator) -> ndarray:
    """k-means centres strung into one path, the shortest links first, and run out at both ends."""
    k = int(np.clip(len(points) // 15, 4, 20))
    centres = KMeans(k, n_init=5, random_state=rng).fit_points(points).cluster_centers_
    linked: list[list[int]] = [[] for _ in centres]
    pieces, pairs = DisjointSet(range(len(centres))), np.transpose(np.triu_indices(len(centres), 1))
    for a, b in pairs[np.argsort(pdist(centres), kind="stable")].tolist():
        if len(linked[a]) < 2 and len(linked[b]) < 2 and pieces.merge(a, b):
            linked[a].append(b)
            linked[b].append(a)
    order = [next(c for c, links in enumerate(linked) if len(links) == 1)]
    while len(order) < len(centres):
        order.append(next(c for c in linked[order[-1]] if c not in order))
    path = centres[order]
    return np.vstack([2 * path[0] - path[1], path, 2 * path[-1] - path[-2]])


def _projected(rows: ndarray, path: ndarray) -> ndarray:
    """The point of the path that is nearest to each row."""
    steps = np.diff(path, axis=0)
    shares = np.vecdot(rows[:, None] - path[:-1], steps) / np.vecdot(steps, steps)
    feet = path[:-1] + shares.clip(0, 1)[:, :, None] * steps
    return feet[np.arange(len(rows)), np.square(feet - rows[:, None]).sum(axis=2).argmin(axis=1)]
