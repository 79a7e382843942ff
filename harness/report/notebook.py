"""A result's summary as a piece of HTML: its display in a notebook, and the top of its report."""

from markupsafe import Markup

from harness.analysis.findings import Findings
from harness.report.answer import HOLDS_UP, Answer
from harness.report.pages import fill
from harness.report.palette import SHOWN


def summary_html(found: Findings) -> Markup:
    answer = Answer.of(found)
    rows = zip(found.clusters[:SHOWN], found.marks, answer.appraisals, strict=False)
    return fill(
        "summary.html",
        found=found,
        answer=answer,
        rows=list(rows),
        holds_up=HOLDS_UP,
        warnings=[flag.message for flag in found.flags if flag.code not in answer.covered_flags],
    )
