"""Figures of a partition: where its clusters lie, how compact and how stable they are."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy import ndarray

from harness.analysis.stability import DOUBTFUL, STABLE
from harness.core.labels import NOISE, cluster_sizes
from harness.geometry.points import Points
from harness.preparation import Recipe
from harness.preparation.components import principal_axes
from harness.report.figures.style import GREY, INK, colour, marker, panels
from harness.report.palette import SHOWN

# The lines of text that fit in a panel's height.
CAPTION_LINES = 21


@dataclass(frozen=True, eq=False)
class Projection:
    coordinates: ndarray
    axis_names: tuple[str, str]


def principal_plane(points: Points, recipe: Recipe) -> Projection:
    """The first two principal components. Shares are of the variance before any reduction."""
    X = points.X - points.X.mean(axis=0)
    if X.shape[1] == 1:
        spread = np.random.default_rng(0).random(len(X))
        return Projection(np.column_stack([X, spread]), ("The only column", "Random offset"))
    axes, shares = principal_axes(X)
    shares = recipe.constants.get("pca_shares", shares)
    first, second = (f"PC{j + 1} ({shares[j]:.1%} of variance)" for j in range(2))
    return Projection(X @ axes[:2].T, (first, second))


def draw_rows(axes: Axes, coordinates: ndarray, labels: ndarray) -> None:
    size = float(np.clip(60 / np.sqrt(len(labels)), 1.4, 4))
    for cluster in np.unique(labels).tolist():
        x, y = coordinates[labels == cluster].T
        # Rasterised, so that an SVG does not hold each row's exact position.
        axes.plot(
            x, y, marker(cluster), color=colour(cluster), markersize=size, alpha=0.85,
            markeredgewidth=0.8 if cluster == NOISE else 0, rasterized=True, gid=str(cluster),
        )  # fmt: skip


def scatter(projection: Projection, rows: ndarray, labels: ndarray, title: str) -> Figure:
    """``projection`` holds ``rows`` of all that have ``labels``."""
    figure, (axes,) = panels(width=4.9, right=1.15)
    draw_rows(axes, projection.coordinates, labels[rows])
    if len(rows) < len(labels):
        title += f" ({len(rows):,} of {len(labels):,} rows)"
    axes.set(title=title, xlabel=projection.axis_names[0], ylabel=projection.axis_names[1])
    counts, k = np.bincount(labels - NOISE), labels.max() + 1
    lines = {int(line.get_gid() or 0): line for line in axes.lines}
    named = [c for c in (*range(SHOWN), NOISE) if c in lines]
    axes.legend(
        [lines[c] for c in named],
        [f"{'noise' if c == NOISE else c} ({counts[c - NOISE]:,})" for c in named],
        title="Cluster (rows)" if k <= SHOWN else f"Largest {SHOWN} of {k}",
        loc="upper left", bbox_to_anchor=(1.01, 1), handletextpad=0.2, labelspacing=0.35,
        markerscale=4.5 / axes.lines[0].get_markersize(), borderaxespad=0,
    )  # fmt: skip
    return figure


def silhouettes(widths: ndarray, labels: ndarray, overall: float) -> Figure:
    figure, (axes,) = panels(right=0.6)
    sizes = cluster_sizes(labels)[:SHOWN]
    # Each cluster gets room for its caption, however small it is.
    gap = sizes.sum() / (CAPTION_LINES - len(sizes))
    top, middles, means = 0.0, [], []
    for cluster, size in enumerate(sizes):
        own = widths[labels == cluster]
        steps = np.quantile(own, np.linspace(1, 0, min(size, 200) + 1))
        heights = np.linspace(top, top + size, len(steps))
        axes.fill_betweenx(heights, steps, color=colour(cluster), linewidth=0.4)
        middles.append(top + size / 2)
        means.append(own.mean())
        top += size + gap
    axes.axvline(overall, color=INK, linestyle="--", linewidth=0.8)
    axes.axvline(0, color=GREY, linewidth=0.6)
    for middle, mean in zip(middles, means, strict=True):
        axes.text(1.02, middle, f"{mean:.2f}", va="center", transform=axes.get_yaxis_transform())
    axes.text(1.02, 1.01, "Mean", transform=axes.transAxes)
    axes.set_yticks(middles, map(str, range(len(sizes))))
    axes.set(
        title=f"Silhouette of each row (overall {overall:.2f}, dashed)",
        xlabel="Silhouette width",
        ylabel=_cluster_axis(labels.max() + 1),
        xlim=(min(-0.1, np.nanmin(widths) - 0.02), 1),
        ylim=(top - gap / 2, -gap / 2),
    )
    return figure


def stability(jaccards: ndarray) -> Figure:
    """``jaccards`` is resamples × clusters."""
    figure, (axes,) = panels(right=0.75)
    shown = jaccards[:, :SHOWN]
    places, means = range(shown.shape[1]), shown.mean(axis=0)
    axes.bar(places, means, 0.65, color=[colour(c) for c in places])
    axes.vlines(places, *np.quantile(shown, [0.1, 0.9], axis=0), color=INK, linewidth=0.9)
    for place, mean in zip(places, means, strict=True):
        axes.text(place, 1.02, f"{mean:.2f}", ha="center", size=7 if len(places) <= 10 else 5.5)
    for level in (DOUBTFUL, STABLE):
        axes.axhline(level, color=INK, linestyle=":", linewidth=0.7)
    for level, word in ((0.925, "stable"), (0.725, "fuzzy"), (0.3, "not to be\ntrusted")):
        axes.text(1.02, level, word, va="center", transform=axes.get_yaxis_transform())
    axes.set(
        title=f"Stability over {len(jaccards)} bootstrap resamples",
        xlabel=_cluster_axis(jaccards.shape[1]),
        ylabel="Jaccard (mean, 10th to 90th percentile)",
        xticks=places,
        ylim=(0, 1.08),
    )
    return figure


def _cluster_axis(n_clusters: int) -> str:
    return "Cluster" if n_clusters <= SHOWN else f"Cluster (largest {SHOWN} of {n_clusters})"
