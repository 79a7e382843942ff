"""The consensus matrix."""

import numpy as np
from matplotlib.figure import Figure

from harness.analysis.consensus import Consensus
from harness.report.figures.style import panels
from harness.report.palette import colour


def consensus_matrix(consensus: Consensus, noun: str) -> Figure:
    figure, (axes,) = panels(width=4.4, height=3.0, left=0.62, right=1.5)
    n = len(consensus.labels)
    axes.pcolormesh(consensus.percents, cmap="gray_r", vmin=0, vmax=100, rasterized=True)
    clusters, starts, sizes = np.unique(consensus.labels, return_index=True, return_counts=True)
    shades = list(map(colour, clusters))
    axes.barh(-0.025 * n, sizes, 0.03 * n, starts, color=shades)
    axes.bar(-0.025 * n, sizes, 0.03 * n, starts, color=shades)
    roomy = sizes >= 0.04 * n
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks((starts + sizes / 2)[roomy], list(map(str, clusters[roomy])))
    axes.set(
        title="Together in no resample (white) to all (black)",
        xlabel=f"Rows, by {noun}",
        xlim=(-0.04 * n, n),
        ylim=(n, -0.04 * n),
    )
    return figure
