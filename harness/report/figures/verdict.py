"""The verdict's statistics against their draws from a single population."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from harness.analysis.verdict.assessment import Verdict
from harness.report.figures.style import ACCENT, GREY, panels
from harness.report.wording import simulated_p


def verdict_figure(verdict: Verdict) -> Figure:
    """Call it only if ``verdict.valley`` is there."""
    tests = [
        ("A valley between groups?", "Depth of the deepest valley", verdict.valley),
        ("Sparse borders?", "Best score for borders", verdict.borders),
        ("More than one normal?", "Tightness of the best split", verdict.split),
    ]
    shown = [(question, measure, test) for question, measure, test in tests if test]
    figure, row = panels(len(shown), width=(4.4, 7.0, 9.6)[len(shown) - 1], height=2.6)
    for axes, (question, measure, test) in zip(row, shown, strict=True):
        label = f"{len(test.null)} draws from one population"
        axes.hist(test.null, bins=12, histtype="stepfilled", color=GREY, label=label)
        axes.axvline(test.observed, ymax=0.8, color=ACCENT, label="this data")
        p_value = simulated_p(test.p_value, max(test.null) < test.observed)
        axes.set(title=f"{question} {p_value}", xlabel=measure, ylabel="Draws")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.margins(x=0.08, y=0.35)
        axes.legend(loc="upper center", ncols=2, borderaxespad=0, handlelength=1, columnspacing=1)
    return figure
