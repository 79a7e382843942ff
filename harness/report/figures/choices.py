"""Figures of how the parameters were chosen, and of what the classical advisers say."""

from textwrap import shorten

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy import ndarray
from scipy.cluster import hierarchy

from harness.algorithms.agglomerative import LINKAGES, Agglomerative
from harness.core.labels import cluster_sizes
from harness.geometry.points import Points
from harness.report.figures.style import ACCENT, GREY, INK, PALETTE, colour, panels
from harness.search.advisers import Advice, KDistances
from harness.search.tuning import Search

DENDROGRAM_LEAVES = 60


def tuning(search: Search) -> Figure:
    figure, (axes,) = panels()
    scores = np.array([trial.score for trial in search.trials], float)
    numbers, invalid = np.arange(len(scores)), np.isnan(scores)
    title = "No valid trial"
    if search.ranked:
        best = search.ranked[0]
        axes.plot(numbers, scores, "o", color=PALETTE[0], label="trial")
        axes.step(
            numbers, np.fmax.accumulate(scores), color=GREY, where="post", label="best so far"
        )
        axes.plot(search.trials.index(best), np.nanmax(scores), "*", color=ACCENT, markersize=9)
        title = "Best: " + ", ".join(f"{name} {value}" for name, value in best.params.items())
        title = shorten(title, 62, placeholder=" …")
    else:
        axes.set_yticks([])
    if invalid.any():
        along_axis = axes.get_xaxis_transform()
        heights = np.full(invalid.sum(), 0.025)
        axes.plot(numbers[invalid], heights, "x", color=INK, transform=along_axis,
                  markeredgewidth=0.6, label="degenerate")  # fmt: skip
    axes.margins(y=0.2)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set(title=title, xlabel="Trial", ylabel=f"{search.objective} (larger is better)")
    axes.legend(loc="upper center", ncols=3, borderaxespad=0)
    return figure


def candidates(search: Search) -> Figure:
    """The valid trials of a search across algorithms, a line for each, the best at the top."""
    figure, (axes,) = panels(left=1.05)
    leaders = [search.ranked[0], *search.runners_up]
    names = [trial.algorithm for trial in leaders]
    scores = np.array([trial.score for trial in search.ranked], float)
    lines = [names.index(trial.algorithm) for trial in search.ranked]
    axes.plot(scores, lines, "|", color=PALETTE[0], markersize=7, markeredgewidth=0.8)
    axes.plot(scores[0], 0, "*", color=ACCENT, markersize=9)
    axes.set_yticks(range(len(names)), [name[:16] for name in names])
    axes.set(
        title=f"{len(scores)} valid trials of {len(search.trials)}",
        xlabel=f"{search.objective} (larger is better)",
        ylim=(len(names) - 0.5, -0.5),
    )
    return figure


def number_of_clusters(advice: Advice) -> Figure:
    """Elbow, silhouette and gap for k-means, side by side."""
    curves = [
        (
            "Elbow",
            "Share of sum of squares within",
            advice.within / advice.within[0],
            advice.elbow_k,
        ),
        ("Silhouette", "Mean silhouette", advice.silhouettes, advice.silhouette_k),
    ]
    if gap := advice.gap:
        curves.append(("Gap", f"Gap ± standard error ({gap.n_rows:,} rows)", gap.values, gap.k))
    figure, row = panels(len(curves), width=2.5 * len(curves), height=2.6, left=0.7)
    for axes, (name, measure, values, k) in zip(row, curves, strict=True):
        errors = gap.standard_errors if gap and name == "Gap" else None
        axes.errorbar(advice.ks, values, errors, marker="o", color=PALETTE[0], elinewidth=0.7)
        axes.axvline(k, color=ACCENT, linestyle="--", linewidth=0.8)
        axes.set(title=f"{name}: k = {k}", xlabel="k-means clusters, k", ylabel=measure)
        axes.set(xticks=advice.ks, xlim=(0.5, advice.ks[-1] + 0.5))
    return figure


def k_distance(distances: KDistances, eps: float | None) -> Figure:
    figure, (axes,) = panels()
    axes.plot(distances.values, color=PALETTE[0])
    knee = distances.knee
    axes.axhline(knee, color=INK, linestyle=":", label=f"knee {knee:.3g}")
    if eps is not None:
        axes.axhline(eps, color=ACCENT, linestyle="--", label=f"eps used {eps:.4g}")
    axes.set(
        title="k-distance",
        xlabel="Rows, by rising distance",
        ylabel=f"Distance to neighbour number {distances.k}",
    )
    axes.legend(loc="upper left", frameon=True, edgecolor="none")
    return figure


def dendrogram(merges: ndarray, labels: ndarray, linkage: str) -> Figure:
    figure, (axes,) = panels()
    _draw_tree(axes, merges, labels)
    axes.set(
        title=f"Dendrogram, {linkage} linkage, cut into {labels.max() + 1}",
        xlabel="Rows"
        if len(labels) <= DENDROGRAM_LEAVES
        else f"The last {DENDROGRAM_LEAVES} branches",
        ylabel="Merge height",
    )
    return figure


def linkages(points: Points, n_clusters: int) -> Figure:
    """The tree of every linkage that the distance allows, each cut into ``n_clusters``."""
    names = [name for name in LINKAGES if not (name == "ward" and points.manhattan)]
    figure, row = panels(len(names), width=7.5, height=2.3, left=0.12)
    for axes, name in zip(row, names, strict=True):
        tree = Agglomerative(n_clusters, linkage=name).fit_points(points)
        _draw_tree(axes, tree.merges_, tree.labels_)
        sizes = [f"{size:,}" for size in cluster_sizes(tree.labels_)]
        axes.set(
            title=f"{name.capitalize()} linkage",
            xlabel="Sizes " + "/".join(sizes[:4] + ["…"] * (len(sizes) > 4)),
            yticks=[],
        )
        axes.spines.left.set_visible(False)
    return figure


def _draw_tree(axes: Axes, merges: ndarray, labels: ndarray) -> None:
    """The top of the tree, coloured below the cut."""
    n, k = len(labels), labels.max() + 1
    owners = labels.tolist()
    for child in merges[:, 0].astype(int).tolist():
        owners.append(owners[child])
    tree = hierarchy.dendrogram(
        merges,
        DENDROGRAM_LEAVES,
        "lastp",
        no_plot=True,
        link_color_func=lambda node: colour(owners[node]) if node <= 2 * n - 1 - k else GREY,
    )
    links = np.dstack([tree["icoord"], tree["dcoord"]])
    axes.add_collection(LineCollection(list(links), colors=tree["color_list"], linewidths=0.8))
    if 1 < k < n:
        axes.axhline(merges[n - k - 1 : n - k + 1, 2].mean(), color=INK, linestyle="--", lw=0.8)
    axes.set(xticks=[], xlim=(-5, links[..., 0].max() + 10), ylim=(0, 1.05 * merges[-1, 2] or 1))
