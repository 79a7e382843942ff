"""Figures of how the parameters were chosen, and of what the classical advisers say."""

from textwrap import shorten

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from harness.analysis.choice import Choice
from harness.analysis.diagnostics import DENDROGRAM_LEAVES, Tree
from harness.report.figures.style import ACCENT, GREY, INK, PALETTE, colour, panels
from harness.report.parameters import settings_text
from harness.search.advisers import Advice, KDistances


def tuning(search: Choice) -> Figure:
    figure, (axes,) = panels()
    scores = np.array([trial.score for trial in search.trials], float)
    numbers, invalid = np.arange(len(scores)), np.isnan(scores)
    title = "No valid trial"
    if search.best is not None:
        axes.plot(numbers, scores, "o", color=PALETTE[0], label="trial")
        axes.step(
            numbers, np.fmax.accumulate(scores), color=GREY, where="post", label="best so far"
        )
        axes.plot(search.best, np.nanmax(scores), "*", color=ACCENT, markersize=9)
        title = "Best: " + settings_text({name: search.params[name] for name in search.tuned})
        title = shorten(title, 66, placeholder=" …")
    else:
        axes.set_yticks([])
    if invalid.any():
        along_axis = axes.get_xaxis_transform()
        heights = np.full(invalid.sum(), 0.025)
        axes.plot(numbers[invalid], heights, "x", color=INK, transform=along_axis,
                  markeredgewidth=0.6, label="degenerate")  # fmt: skip
    axes.margins(y=0.2)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set(title=title, xlabel="Trial", ylabel="Score (larger is better)")
    axes.legend(loc="upper center", ncols=3, borderaxespad=0)
    return figure


def candidates(search: Choice) -> Figure:
    """The valid trials of a search across algorithms, a line for each, the best at the top."""
    figure, (axes,) = panels(left=1.55)
    names = [search.algorithm, *(other.algorithm for other in search.runners_up)]
    valid = [trial for trial in search.trials if trial.score is not None]
    scores = np.array([trial.score for trial in valid], float)
    lines = [names.index(trial.algorithm) for trial in valid]
    axes.plot(scores, lines, "|", color=PALETTE[0], markersize=7, markeredgewidth=0.8)
    axes.plot(search.trials[search.best or 0].score or 0, 0, "*", color=ACCENT, markersize=9)
    axes.set_yticks(
        range(len(names)),
        [shorten(search.tried[name].removeprefix("a "), 26, placeholder="…") for name in names],
    )
    axes.set(
        title=f"{len(scores)} valid trials of {len(search.trials)}",
        xlabel="Score (larger is better)",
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
        if k:
            axes.axvline(k, color=ACCENT, linestyle="--", linewidth=0.8)
        axes.set(
            title=f"{name}: k = {k}" if k else f"{name}: none",
            xlabel="k-means clusters, k",
            ylabel=measure,
        )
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
        xlabel=f"{len(distances.values):,} rows, by rising distance",
        ylabel=f"Distance to neighbour number {distances.k}",
    )
    axes.legend(loc="upper left", frameon=True, edgecolor="none")
    return figure


def dendrogram(tree: Tree) -> Figure:
    figure, (axes,) = panels()
    _draw_tree(axes, tree)
    whole = tree.sizes.sum() <= DENDROGRAM_LEAVES
    axes.set(
        title=f"Dendrogram, {tree.linkage} linkage, cut into {tree.n_parts}",
        xlabel="Rows" if whole else f"The last {DENDROGRAM_LEAVES} branches",
        ylabel="Merge height",
    )
    return figure


def linkages(trees: list[Tree]) -> Figure:
    figure, row = panels(len(trees), width=7.5, height=2.3, left=0.12)
    for axes, tree in zip(row, trees, strict=True):
        _draw_tree(axes, tree)
        sizes = [f"{size:,}" for size in tree.sizes]
        axes.set(
            title=f"{tree.linkage.capitalize()} linkage",
            xlabel="Sizes " + "/".join(sizes[:4] + ["…"] * (len(sizes) > 4)),
            yticks=[],
        )
        axes.spines.left.set_visible(False)
    return figure


def _draw_tree(axes: Axes, tree: Tree) -> None:
    shades = list(map(colour, tree.clusters))
    axes.add_collection(LineCollection(list(tree.links), colors=shades, linewidths=0.8))
    if tree.cut is not None:
        axes.axhline(tree.cut, color=INK, linestyle="--", lw=0.8)
    right, top = tree.links.max(axis=(0, 1))
    axes.set(xticks=[], xlim=(-5, right + 10), ylim=(0, 1.05 * top or 1))
