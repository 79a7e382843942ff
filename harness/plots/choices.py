"""Figures of how the parameters were chosen, and of what the classical advisers say."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy import ndarray
from scipy.cluster import hierarchy

from harness.plots.style import ACCENT, GREY, INK, PALETTE, colour, panels
from harness.tuning.advisers import Advice, KDistances
from harness.tuning.search import Search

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
    else:
        axes.set_yticks([])
    if invalid.any():
        along_axis = axes.get_xaxis_transform()
        heights = np.full(invalid.sum(), 0.025)
        axes.plot(numbers[invalid], heights, "x", color=INK, transform=along_axis,
                  markeredgewidth=0.6, label="degenerate")  # fmt: skip
    axes.margins(y=0.2)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title=title, xlabel="Trial", ylabel=f"{search.objective} (larger is better)")
    axes.legend(loc="upper center", ncols=3, borderaxespad=0)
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
    figure, row = panels(len(curves), width=2.5 * len(curves), height=2.6)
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
    """The top of the tree, coloured below the cut."""
    figure, (axes,) = panels()
    n, k = len(labels), labels.max() + 1
    owners = np.concatenate([labels, np.empty(n - 1, np.int64)])
    for step, child in enumerate(merges[:, 0].astype(int)):
        owners[n + step] = owners[child]
    tree = hierarchy.dendrogram(
        merges,
        DENDROGRAM_LEAVES,
        "lastp",
        no_plot=True,
        link_color_func=lambda node: colour(owners[node]) if node <= 2 * n - 1 - k else GREY,
    )
    for x, y, shade in zip(tree["icoord"], tree["dcoord"], tree["color_list"], strict=True):
        axes.plot(x, y, color=shade, linewidth=0.8)
    if 1 < k < n:
        axes.axhline(merges[n - k - 1 : n - k + 1, 2].mean(), color=INK, linestyle="--", lw=0.8)
    axes.set(
        title=f"Dendrogram, {linkage} linkage, cut into {k}",
        xlabel="Rows" if n <= DENDROGRAM_LEAVES else f"The last {DENDROGRAM_LEAVES} branches",
        ylabel="Merge height",
        xticks=[],
        ylim=(0, None),
    )
    return figure
