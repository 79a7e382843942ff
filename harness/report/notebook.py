"""A result's summary as a piece of HTML: its display in a notebook, and the top of its report."""

from markupsafe import Markup

from harness.analysis.findings import Findings
from harness.report import answer
from harness.report.pages import fill


def summary_html(found: Findings) -> Markup:
    return fill(
        "summary.html",
        kind=found.verdict.kind,
        headline=answer.headline(found),
        statements=answer.statements(found),
        appraisals=answer.appraisals(found),
        n_clusters=len(found.clusters),
        n_noise=found.n_noise,
        n_used=found.n_used,
        warnings=[flag.message for flag in found.flags if flag.message != found.verdict.sentence],
    )
