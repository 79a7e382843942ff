"""The label-free score that chooses among algorithms: is each border cheaper to cut than a middle?

Both cuts are measured on one neighbour graph. Their ratio, the leak, is 0 across a gap and about 1
where one population was sliced, whatever its shape or density. docs/choice.md has the evidence.
"""

import math
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.linalg.lapack import dsyevr

from harness.core.labels import NOISE, cluster_sizes, number_by_size
from harness.geometry import kernels
from harness.geometry.components import leading_scores
from harness.geometry.points import Points
from harness.preparation.completion import filled
from harness.preparation.ties import blurred, rows_without_copies


class View(NamedTuple):
    """A cluster earns 1 − (leak / ``limit``) ^ ``power``, so a shallow valley costs little.

    ``doubt``, over the root of the middle cut, is added to the leak: few links are weak evidence.
    """

    neighbours: int
    limit: float
    power: float
    doubt: float


# Thin shapes show a gap only close up, where chance gaps are common too, so this view is strict.
CLOSE = View(14, 0.45, 1.5, 0.5)
# The wide view sees valleys between overlapping groups. In up to three dimensions a few missing
# rows can fake one; in more they cannot, and true valleys look shallower.
WIDE_IF_FLAT = View(30, 1.0, 1.5, 1.2)
WIDE = View(30, 1.1, 2.0, 0.5)
FLAT_SHARE = 0.99  # Of the variance, in three components.
LARGEST_LEAK = 2.0
GAP = 0.2  # A leak below this is called a gap; above it, a valley.
# A smaller cluster is stray rows, and counts as wrongly left out. Tiny tables allow fewer.
FEWEST_ROWS = 5
# A noise row is rightly left out if it is this many times sparser than the nearest cluster.
SPARSE = 3.0
SPACING_NEIGHBOURS = 10
AXIS_COLUMNS = 30


@dataclass(frozen=True)
class Borders:
    """``score`` is below 1; at 0 or less the borders are no better than slices.

    It is NaN without two clusters of more than stray rows. ``limit`` is that of the view used.
    ``shares`` are those clusters' shares of the rows, and ``gaps`` whether a gap sets each apart.
    """

    score: float = math.nan
    leaks: tuple[float, ...] = ()
    limit: float = math.nan
    has_strays: bool = False
    shares: tuple[float, ...] = ()
    gaps: tuple[bool, ...] = ()


@dataclass(frozen=True, eq=False)
class _Graph:
    """Over ``rows`` of the data. ``spacing`` is a row's mean distance to its nearest neighbours."""

    rows: ndarray
    coordinates: ndarray
    neighbours: ndarray
    spacing: ndarray
    links: dict[View, ndarray]
    # By a cluster's rows. Nested partitions have most of their clusters in common.
    quantiles: dict[bytes, ndarray] = field(default_factory=dict)


def borders(points: Points, labels: ndarray) -> Borders:
    """Σ share × (1 − share) × (1 − (leak / limit)^power), less the rows wrongly left out.

    The sum without the leaks is the chance that two rows lie in different clusters.
    """
    if labels.max() < 1:
        return Borders()
    # Many candidates give the same partition.
    key = blake2b(labels.astype(np.int64).tobytes(), digest_size=16).digest()
    return points.remember(("borders", key), lambda: _measure(points, labels))


def stray_clusters(points: Points, labels: ndarray) -> ndarray:
    """The clusters that are tiny, or so scattered that most rows' nearest is an outsider."""
    graph = _graph(points)
    kept = labels[graph.rows]
    sizes = np.bincount(kept - NOISE, minlength=labels.max() + 2)
    at_home = np.bincount(kept - NOISE, kept[graph.neighbours[:, 0]] == kept, len(sizes))
    stray = (sizes < min(FEWEST_ROWS, max(2, len(kept) // 8))) | (at_home <= sizes / 2)
    return np.flatnonzero(stray[1:])


def _graph(points: Points) -> _Graph:
    return points.remember("border graph", lambda: _build(points))


def _measure(points: Points, labels: ndarray) -> Borders:
    graph = _graph(points)
    stray = np.isin(labels[graph.rows], stray_clusters(points, labels))
    labels = number_by_size(np.where(stray, NOISE, labels[graph.rows]))[0]
    if labels.max() < 1:
        return Borders()
    joined, clustered = _noise_filled_in(graph, labels), labels != NOISE
    usual = np.bincount(labels[clustered], graph.spacing[clustered]) / cluster_sizes(labels)
    sparse = graph.spacing > SPARSE * np.append(usual, np.inf)[joined]
    left_out = float(np.mean(stray | (~clustered & ~sparse)))

    sizes = cluster_sizes(joined)
    positions, shares = _positions(graph, joined, sizes), sizes / sizes.sum()
    pairs, found = shares * (1 - shares), []
    for view in graph.links:
        ratios, leaks = _leaks(graph, view, joined, sizes, positions)
        quality = 1 - np.average((leaks / view.limit) ** view.power, weights=pairs)
        # A bad split is not excused by being lopsided, or a few tail rows would beat them all.
        earned = quality * pairs.sum() if quality > 0 else quality / (1 - quality)
        score = float(earned) - left_out
        own = tuple(shares.tolist()), tuple((ratios < GAP).tolist())
        found.append(Borders(score, tuple(leaks.tolist()), view.limit, bool(stray.any()), *own))
    return max(found, key=lambda seen: seen.score)


def _build(points: Points) -> _Graph:
    rows = rows_without_copies(points.X)
    X, n, rng = points.X[rows], len(rows), np.random.default_rng(0)
    if points.measured and not points.manhattan:
        # Medians would pile the incomplete rows up into a cluster of their own.
        numbers = points.measured.numbers[rows]
        X[:, : numbers.shape[1]] = filled(numbers, rng)
    X = blurred(X, rng)
    coordinates = leading_scores(X, AXIS_COLUMNS)
    flat = coordinates[:, :3].var(axis=0).sum() >= FLAT_SHARE * X.var(axis=0).sum()
    views = (CLOSE, WIDE_IF_FLAT if flat else WIDE)
    widths = {view: min(view.neighbours, max(3, n // 4), n - 1) for view in views}
    untouched = np.array_equal(X, points.X)  # Then the distances are already known.
    spread = points if untouched else Points(X, points.metric)
    neighbours, lengths = spread.neighbours(max(widths.values()))
    spacing = lengths[:, :SPACING_NEIGHBOURS].mean(axis=1)
    spacing = np.maximum(spacing, 1e-9 * spacing.max() or 1.0)
    neighbours = neighbours.copy()
    links = {view: kernels.borders.links(neighbours, n, spacing) for view, n in widths.items()}
    return _Graph(rows, coordinates, neighbours, spacing, links)


def _noise_filled_in(graph: _Graph, labels: ndarray) -> ndarray:
    """Noise joins its nearest clustered neighbour, so that dropping rows cannot dig a gap."""
    joined, noise = labels.copy(), np.flatnonzero(labels == NOISE)
    around = labels[graph.neighbours[noise]]
    joined[noise] = around[np.arange(len(noise)), (around != NOISE).argmax(axis=1)]
    return joined


def _positions(graph: _Graph, labels: ndarray, sizes: ndarray) -> ndarray:
    """Each row's quantile along its cluster's longest axis, clipped to the middle half."""
    positions, order = np.zeros(len(labels)), np.argsort(labels, kind="stable")
    ends = (len(labels) - sizes.sum() + np.cumsum(sizes)).tolist()
    for end, size in zip(ends, sizes.tolist(), strict=True):
        rows = order[end - size : end]
        if (key := rows.tobytes()) not in graph.quantiles:
            graph.quantiles[key] = _quantiles_along(graph.coordinates[rows])
        positions[rows] = graph.quantiles[key]
    return positions.clip(0.25, 0.75)


def _quantiles_along(part: ndarray) -> ndarray:
    """``leading_scores`` would solve for every axis, which slows the whole choice by a tenth."""
    part -= part.sum(axis=0) / len(part)
    tall = len(part) > part.shape[1]
    products = part.T @ part if tall else part @ part.T
    leading = dsyevr(products, range="I", il=len(products), iu=len(products))[1][:, 0]
    ranks = (part @ leading if tall else leading).argsort(kind="stable").argsort()
    return (ranks + 0.5) / len(part)


def _leaks(
    graph: _Graph, view: View, labels: ndarray, sizes: ndarray, positions: ndarray
) -> tuple[ndarray, ndarray]:
    """Each cluster's heaviest border over its middle cut, as it is and with the doubt added."""
    between, middle, total = kernels.borders.cuts(
        graph.neighbours, graph.links[view], labels, len(sizes), positions
    )
    per_row = np.maximum(total, 1e-300) / sizes
    border, middle = between.max(axis=1) / per_row, middle / per_row
    ratio = (border + 1e-3) / (middle + 1e-3)  # A cluster without any links gets 1.
    return ratio, np.minimum(ratio, LARGEST_LEAK) + view.doubt / np.sqrt(middle + 1)
