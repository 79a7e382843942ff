"""Figures that compare methods: across data sets, and along a setting."""

from collections.abc import Mapping
from textwrap import shorten

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from harness.benchmark.curves import Point
from harness.benchmark.overall import Friedman
from harness.report.figures.style import GREY, INK, PALETTE

WIDTH = 7.0
MARKERS = "os^Dv"
LABEL_LETTERS = 34
# Values that span this factor are drawn on a logarithmic axis.
WIDE_SPAN = 20


def critical_difference(test: Friedman) -> Figure:
    """Demšar's (2006) diagram: mean ranks on an axis, and bars over methods not told apart."""
    labels, ranks = list(test.mean_ranks), np.array(list(test.mean_ranks.values()))
    k, reach = len(ranks), test.within_chance
    ends = np.searchsorted(ranks, ranks + reach, side="right") - 1
    bars = [(i, end) for i, end in enumerate(ends) if end > max(i, ends[i - 1] if i else 0)]
    top, half = 1 + len(bars) / 2, (k + 1) // 2
    figure = Figure(figsize=(WIDTH, 0.9 + 0.18 * (top + half)))
    height = figure.get_figheight()
    axes = figure.add_axes((0.27, 0.05 / height, 0.46, 1 - 0.75 / height))
    for i, (label, rank) in enumerate(zip(labels, ranks, strict=True)):
        left = i < half
        depth, edge = top + (i if left else k - 1 - i), 1 if left else k
        axes.plot([rank, rank, edge], [0, depth, depth], color=GREY, linewidth=0.8, clip_on=False)
        axes.annotate(
            f"{_short(label)} ({rank:.1f})", (edge, depth), (-4 if left else 4, 0),
            textcoords="offset points", ha="right" if left else "left", va="center",
        )  # fmt: skip
    for level, (first, last) in enumerate(bars, 1):
        axes.plot(ranks[[first, last]], [level / 2] * 2, color=INK, linewidth=2.5, clip_on=False)
    axes.set(xlim=(1, k), ylim=(top + half, 0), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    title = "Mean rank" + f"; the critical difference is {test.critical_difference:.1f}" * (k > 2)
    figure.suptitle(title, y=1 - 0.15 / height, fontsize=8.5)
    return figure


def against_setting(setting: str, panels: Mapping[str, Mapping[str, list[Point]]]) -> Figure:
    """A panel for each metric and a line for each method, in a band of ± 1 sd over its seeds."""
    labels = list(dict.fromkeys(label for lines in panels.values() for label in lines))
    figure = Figure(figsize=(WIDTH, 2.8 + 0.16 * len(labels) / 3), layout="constrained")
    row, handles = figure.subplots(1, len(panels), squeeze=False)[0], {}
    for axes, (metric, lines) in zip(row, panels.items(), strict=True):
        for label, points in lines.items():
            x, mean, sd = np.array([(point.x, point.mean, point.sd) for point in points]).T
            number = labels.index(label)
            colour, marker = PALETTE[number % len(PALETTE)], MARKERS[number % len(MARKERS)]
            (handles[label],) = axes.plot(x, mean, marker=marker, color=colour)
            axes.fill_between(x, mean - sd, mean + sd, color=colour, alpha=0.15, linewidth=0)
        values = sorted({point.x for points in lines.values() for point in points})
        if values[0] > 0 and values[-1] >= WIDE_SPAN * values[0]:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        if len(values) <= 8:
            axes.set_xticks(values, [f"{value:g}" for value in values])
        axes.set(xlabel=setting, ylabel=metric)
    figure.legend(handles.values(), [*map(_short, handles)], loc="outside lower center", ncols=3)
    return figure


def _short(label: str) -> str:
    return shorten(label, LABEL_LETTERS, placeholder="…")
