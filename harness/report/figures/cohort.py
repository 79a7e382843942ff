"""Figures of the cohort itself: its principal components and its survival."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy import ndarray

from harness.analysis.profiles.description import round_step
from harness.report.figures.png import BAND
from harness.report.figures.style import ACCENT, INK, drawable, panels
from harness.report.palette import GREY, SHOWN, colour

SCREE_COMPONENTS = 40
# More bands than this hide the curves.
BANDED_CURVES = 4
LINE_INCHES = 0.14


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


def survival(curves: pd.DataFrame, time_name: str) -> Figure:
    """Kaplan–Meier curves, over a table of the numbers at risk."""
    by_cluster = dict(list(curves[curves["cluster"] < SHOWN].groupby("cluster")))
    below = LINE_INCHES * (len(by_cluster) + 1.5)
    figure, (axes,) = panels(width=4.9, height=3.0 + below, right=0.3, below=below, left=0.85)
    end = curves["time"].max() or 1.0
    ticks = np.arange(0, end * 1.0001, round_step(end, 7))

    def write(line: float, x: float, text: str, **style: Any) -> None:
        place = axes.transData.transform((x, 0))[0] / figure.bbox.width if x >= 0 else 0.01
        figure.text(place, (below - LINE_INCHES * line) / figure.get_figheight(), text, **style)

    axes.set(
        title="Survival by cluster",
        xlabel=f"Follow-up ({time_name[:50]})" if drawable(time_name) else "Follow-up",
        ylabel="Share without the event",
        xticks=ticks,
        xlim=(-0.06 * end, 1.02 * end),
        ylim=(0, 1.02),
    )
    write(0.8, -1, "At risk")
    for line, (cluster, curve) in enumerate(by_cluster.items()):
        shade, time = colour(cluster), curve["time"].to_numpy()
        # From 1, since events at time 0 are already counted in the first value.
        axes.step([0, *time], [1, *curve["survival"]], where="post", color=shade)
        if len(by_cluster) <= BANDED_CURVES:
            band = curve["survival_low"], curve["survival_high"]
            axes.fill_between(time, *band, step="post", color=shade, alpha=BAND, linewidth=0)
        write(line + 1.8, -1, f"▬ cluster {cluster}", color=shade)
        for tick in ticks[ticks <= time[-1] * 1.0001]:
            at_risk = curve["at_risk"].iloc[np.abs(time - tick).argmin()]
            write(line + 1.8, tick, f"{at_risk:,}", ha="center", size=7)
    return figure
