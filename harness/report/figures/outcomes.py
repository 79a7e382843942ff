"""Survival curves and forest plots, of one cohort or of two side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.analysis.outcomes.compare import SURVIVAL
from harness.analysis.outcomes.comparisons import Comparison
from harness.analysis.outcomes.records import Record, drawable_curves, outcome_records, shareable
from harness.analysis.profiles.description import round_step
from harness.report.figures.style import drawable, panels
from harness.report.outcomes import forest_names
from harness.report.palette import GREY, SHOWN, colour

# More bands than this hide the curves.
BANDED_CURVES = 4
BAND_OPACITY = 1 / 6
LINE_INCHES = 0.14
LETTER_INCHES = 0.065
NAME_LETTERS = 24


def figures(
    cohorts: Mapping[str, dict[str, Comparison]], noun: str, given_names: Mapping[int, str]
) -> dict[str, tuple[Any, ...]]:
    """Each figure's function and its arguments, for the outcomes that the last cohort has."""
    names = [
        name[:NAME_LETTERS] if (name := given_names.get(c)) and drawable(name) else f"{noun} {c}"
        for c in range(SHOWN)
    ]
    records = {title: shareable(outcome_records(own)) for title, own in cohorts.items()}
    last = list(cohorts)[-1]
    drawn: dict[str, tuple[Any, ...]] = {
        figure: (forest, name, {t: own[name] for t, own in records.items() if name in own}, names)
        for name, figure in forest_names(records[last]).items()
    }
    followed = {
        title: found
        for title, own in cohorts.items()
        if (found := own.get(SURVIVAL)) and len(found.curves) and len(drawable_curves(found.curves))
    }
    return drawn | ({"survival": (survival, followed, names)} if last in followed else {})


def survival(cohorts: Mapping[str, Comparison], names: list[str]) -> Figure:
    """Kaplan–Meier curves, over a table of the numbers at risk."""
    curves = [
        drawable_curves(found.curves).query(f"cluster < {SHOWN}") for found in cohorts.values()
    ]
    below = LINE_INCHES * (max(own["cluster"].nunique() for own in curves) + 1.5)
    left = 0.36 + LETTER_INCHES * max(map(len, names[:10]))
    width = (3.95 + left) if len(cohorts) == 1 else 5.7 + 2 * left
    figure, row = panels(
        len(cohorts), width=width, height=3.0 + below, right=0.3, below=below, left=left
    )
    for axes, (title, found), own in zip(row, cohorts.items(), curves, strict=True):
        unit = found.time_unit or f"in units of “{found.time_name[:40]}”"
        axes.set(
            title=title or "Survival",
            xlabel=f"Follow-up ({unit})" if drawable(unit) else "Follow-up",
            ylabel="Share without the event",
        )
        _curves(axes, own, names, left)
    return figure


def _curves(axes: Axes, curves: pd.DataFrame, names: list[str], margin: float) -> None:
    end = curves["time"].max() or 1.0
    ticks = np.arange(0, end * 1.0001, round_step(end, 7))
    axes.set(xticks=ticks, xlim=(-0.06 * end, 1.02 * end), ylim=(-0.01, 1.02))

    def write(line: float, time: float | None, text: str, shade: str = "black") -> None:
        """Under the axis at ``time``, or else in the left margin."""
        across, shift = ("axes fraction", 6 - 72 * margin) if time is None else ("data", 0)
        axes.annotate(
            text, (time or 0, 0), (shift, -34 - 72 * LINE_INCHES * line),
            xycoords=(across, "axes fraction"), textcoords="offset points", color=shade,
            ha="left" if time is None else "center", size=7, annotation_clip=False,
        )  # fmt: skip

    write(0.6, None, "At risk")
    by_cluster = curves.groupby("cluster")
    for line, (cluster, curve) in enumerate(by_cluster):
        shade, time = colour(cluster), curve["time"].to_numpy()
        # From 1, since events at time 0 are already counted in the first value.
        axes.step([0, *time], [1, *curve["survival"]], where="post", color=shade)
        if len(by_cluster) <= BANDED_CURVES:
            band = curve["survival_low"], curve["survival_high"]
            axes.fill_between(time, *band, step="post", color=shade, alpha=BAND_OPACITY, lw=0)
        write(line + 1.6, None, f"▬ {names[cluster]}", shade)
        at_risk = np.r_[curve["at_risk"], 0][time.searchsorted(ticks * (1 - 1e-9))]
        for tick, count in zip(ticks, at_risk, strict=True):
            write(line + 1.6, tick, f"{count:,.0f}")


def forest(name: str, cohorts: Mapping[str, Record], names: list[str]) -> Figure:
    """A line for each cluster, cohort and model. Ratios are on a logarithmic scale."""
    measure = list(cohorts.values())[-1]["measure"]
    lines = sorted(
        (
            (estimate["cluster"], ", ".join(filter(None, [title.lower(), model])), estimate)
            for title, record in cohorts.items()
            for model in ("crude", "adjusted")
            for estimate in record.get(model, {}).values()
            if not estimate["undefined"] and estimate["cluster"] < SHOWN
        ),
        key=lambda line: line[0],
    )
    titles = [f"{names[cluster]}, {model}" for cluster, model, _ in lines]
    left = 0.1 + LETTER_INCHES * max(map(len, titles))
    figure, (axes,) = panels(width=3.7 + left, height=1.1 + 0.19 * len(lines), left=left)
    is_ratio = measure != "mean difference"
    for place, (cluster, model, estimate) in enumerate(lines):
        ratio, *limits = (estimate[key] for key in ("ratio", "low", "high"))
        shade = colour(cluster)
        face = "white" if model.endswith("crude") else shade
        axes.plot(np.log(limits) if is_ratio else limits, [-place, -place], color=shade)
        axes.plot(np.log(ratio) if is_ratio else ratio, -place, "s", color=shade, mfc=face, ms=4.5)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    if is_ratio:
        ticks = _ratio_ticks(*np.exp(axes.get_xlim()))
        axes.set_xticks(np.log(ticks), [f"{tick:g}" for tick in ticks])
    axes.set_yticks(-np.arange(len(lines)), titles)
    axes.set(
        title=name[:50] if drawable(name) else "",
        xlabel=f"{measure.capitalize()} against {names[0]}",
        ylim=(0.4 - len(lines), 0.6),
    )
    return figure


def _ratio_ticks(low: float, high: float) -> list[float]:
    """The finest round values of which at most nine lie in the range."""
    for steps in ((1, 1.2, 1.5, 2, 3, 4, 5, 6, 7, 8), (1, 2, 5), (1,)):
        ticks = [step * 10.0**power for power in range(-9, 10) for step in steps]
        if len(ticks := [tick for tick in ticks if low <= tick <= high]) <= 9:
            break
    return ticks
