"""The figure of the cohort's principal components."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy import ndarray

from harness.report.figures.style import ACCENT, INK, panels
from harness.report.palette import GREY

SCREE_COMPONENTS = 40


def scree(shares: ndarray, n_kept: int) -> Figure:
    figure, (axes,) = panels()
    shown = 100 * shares[:SCREE_COMPONENTS]
    numbers = np.arange(1, len(shown) + 1)
    axes.bar(numbers, shown, color=[INK if number <= n_kept else GREY for number in numbers])
    axes.plot(numbers, shown.cumsum(), ".-", color=ACCENT, label="cumulative")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(
        title=f"{n_kept} of {len(shares)} components: {shares[:n_kept].sum():.0%} of variance",
        xlabel="Principal component",
        ylabel="Share of variance (%)",
        xlim=(0.3, len(shown) + 0.7),
        ylim=(0, 103),
    )
    axes.legend(loc="center right")
    return figure
