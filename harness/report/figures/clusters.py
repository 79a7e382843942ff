"""Figures of a partition: where its clusters lie, how compact and how stable they are."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy import ndarray

from harness.analysis.embeddings import Projection
from harness.analysis.stability import BANDS
from harness.core.labels import NOISE
from harness.report.figures.style import GREY, INK, colour, marker, panels
from harness.report.palette import SHOWN

# The lines of text that fit in a panel's height.
CAPTION_LINES = 21


def draw_rows(axes: Axes, coordinates: ndarray, labels: ndarray) -> None:
    size = float(np.clip(60 / np.sqrt(len(labels)), 1.4, 4))
    for cluster in np.unique(labels).tolist():
        x, y = coordinates[labels == cluster].T
        # Rasterised, so that an SVG does not hold each row's exact position.
        axes.plot(
            x, y, marker(cluster), color=colour(cluster), markersize=size, alpha=0.85,
            markeredgewidth=0.8 if cluster == NOISE else 0, rasterized=True, gid=str(cluster),
        )  # fmt: skip


def scatter(projection: Projection, labels: ndarray, counts: list[int], title: str) -> Figure:
    """``counts`` are of all rows, drawn or not: the noise first, then each cluster."""
    figure, (axes,) = panels(width=4.9, right=1.15)
    draw_rows(axes, projection.coordinates, labels)
    if len(labels) < sum(counts):
        title += f" ({len(labels):,} of {sum(counts):,} rows)"
    axes.set(title=title, xlabel=projection.axis_names[0], ylabel=projection.axis_names[1])
    k = len(counts) - 1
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


def silhouettes(widths: list[ndarray], clusters: list[tuple[int, float]], overall: float) -> Figure:
    """``clusters`` has each one's size and mean width."""
    figure, (axes,) = panels(right=0.6)
    sizes, means = zip(*clusters[:SHOWN], strict=True)
    # Each cluster gets room for its caption, however small it is.
    gap = sum(sizes) / (CAPTION_LINES - len(sizes))
    top, middles = 0.0, []
    for cluster, (size, steps) in enumerate(zip(sizes, widths, strict=False)):
        heights = np.linspace(top, top + size, len(steps))
        axes.fill_betweenx(heights, steps, color=colour(cluster), linewidth=0.4)
        middles.append(top + size / 2)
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
        ylabel=_cluster_axis(len(clusters)),
        xlim=(min(-0.1, np.nanmin(np.concatenate(widths)) - 0.02), 1),
        ylim=(top - gap / 2, -gap / 2),
    )
    return figure


def stability(jaccards: ndarray) -> Figure:
    """``jaccards`` is resamples × clusters."""
    figure, (axes,) = panels(right=1.1)
    shown = jaccards[:, :SHOWN]
    places, means = range(shown.shape[1]), shown.mean(axis=0)
    axes.bar(places, means, 0.65, color=[colour(c) for c in places])
    axes.vlines(places, *np.quantile(shown, [0.1, 0.9], axis=0), color=INK, linewidth=0.9)
    for place, mean in zip(places, means, strict=True):
        axes.text(place, 1.02, f"{mean:.2f}", ha="center", size=7 if len(places) <= 10 else 5.5)
    for top, (level, words) in zip((1, *BANDS), BANDS.items(), strict=False):
        axes.axhline(level, color=INK, linestyle=":", linewidth=0.7)
        margin = axes.get_yaxis_transform()
        axes.text(1.02, (level + top) / 2, fill(words, 17), va="center", transform=margin)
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
