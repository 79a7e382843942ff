"""A result's summary as a piece of HTML: its display in a notebook, and the top of its report."""

from typing import TYPE_CHECKING

from harness.analysis.findings import Interpretation, interpret
from harness.report import answer
from harness.report.wording import template_engine

if TYPE_CHECKING:
    from harness.analysis import Result

ENGINE = template_engine("harness.report")


def summary_html(result: "Result", found: Interpretation | None = None) -> str:
    """``found`` saves interpreting the result again."""
    found = found or interpret(result)
    return ENGINE.get_template("summary.html").render(
        kind=result.verdict.kind,
        headline=answer.headline(result),
        statements=answer.statements(result, found),
        appraisals=answer.appraisals(result, found.names),
        n_clusters=len(result.clusters),
        n_noise=answer.n_noise(result),
        n_used=len(result.prepared.points),
        warnings=[flag.message for flag in result.flags if flag.message != result.verdict.sentence],
    )
