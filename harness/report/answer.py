"""The answer in plain words: whether there are groups, which, and how far to trust each.

The terminal, the report, the notebook and ``result.json`` all show this one ``Answer``.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from harness.analysis.findings import Findings
from harness.analysis.flags import NO_STRUCTURE, silhouette_reading
from harness.analysis.profiles.disclosure import LEAST_ROWS
from harness.analysis.scores import Cluster
from harness.analysis.stability import DOUBTFUL, STABLE, reading
from harness.analysis.verdict.assessment import Verdict
from harness.core.text import counted
from harness.report import outcomes
from harness.report.alternatives import alternative_records, deciding_sentence
from harness.report.wording import fixed, joined, percent, sentence_case, simulated_p
from harness.search.borders import GAP
from harness.search.defects import smallest_real_cluster

VERDICTS = {
    "none": "No evidence of clusters",
    "inconclusive": "Inconclusive: no clearly separated groups",
    "clusters": "Evidence of clusters",
}
CAUTION = "They describe this table, and are not shown to be distinct kinds of patient."
# A border that carries this share of the links across its cluster's middle is hardly sparse.
FAINT = 0.75
HOLDS_UP = "Holds up"


@dataclass(frozen=True)
class Appraisal:
    """A cluster's scores read out, and how far to trust it."""

    silhouette: str
    stability: str
    trust: str


@dataclass(frozen=True)
class Answer:
    """``p_value`` is the verdict's as it is printed, and ``choice`` says how the method won.

    ``covered_flags`` are codes of warnings that would only repeat the rest, and ``noun`` is
    "cluster" or "stratum".
    """

    headline: str
    p_value: str
    statements: list[str]
    choice: str
    appraisals: list[Appraisal]
    covered_flags: list[str]
    noun: str

    @classmethod
    def of(cls, found: Findings) -> "Answer":
        p_value = verdict_p(found.verdict)
        statements = [
            found.verdict.sentence
            + f" The test for separated groups gives {p_value}." * bool(p_value),
            _partition(found),
            *deciding_sentence(found, found.deciding),
            *_borders(found),
            *_hidden_by_the_mean(found),
            *_against_the_null(found),
            *outcomes.sentences(found.labelled_outcomes, found.noun),
        ]
        appraisals = [
            Appraisal(
                "" if cluster.silhouette is None else silhouette_reading(cluster.silhouette),
                "" if cluster.stability is None else reading(cluster.stability),
                _trust(found, cluster),
            )
            for cluster in found.clusters
        ]
        covered = ["no_structure"] + ["weak_cluster"] * found.strata
        headline, choice = _headline(found), _choice(found)
        return cls(headline, p_value, statements, choice, appraisals, covered, found.noun)


def answer_record(found: Findings, command: str) -> dict[str, Any]:
    """The words of ``result.json``."""
    answer = asdict(Answer.of(found))
    others = alternative_records(found, command)
    return {"reason": answer.pop("choice"), "answer": answer, "alternatives": others}


def verdict_p(verdict: Verdict) -> str:
    """Empty where no test decided the verdict."""
    return simulated_p(verdict.p_value, verdict.p_at_floor) if verdict.valley else ""


def _headline(found: Findings) -> str:
    verdict, k = VERDICTS[found.verdict.kind], len(found.clusters)
    if k < 2:
        return verdict + "; this method misses them" * (found.verdict.kind == "clusters")
    if not found.strata:
        return f"{verdict}; this method finds {k}"
    if found.verdict.kind == "clusters":
        return f"{verdict}, but these {k} strata are not shown to be them"
    return f"{verdict}; the rows are divided into {k} strata"


def _partition(found: Findings) -> str:
    method, k = sentence_case(found.choice.name), len(found.clusters)
    rows = f"the {found.n_used:,} rows"
    if found.n_used < found.n_rows:
        rows = f"{found.n_used:,} of the {found.n_rows:,} rows"
    noise = f", leaving {found.n_noise:,} ({percent(found.n_noise / found.n_used)}) as noise"
    noise *= bool(found.n_noise)
    if found.choice.trials and found.choice.best is None:
        return f"No setting gave a usable partition, so {rows} are reported as one group."
    if k < 2:
        return f"{method} found {'one' if k else 'no'} cluster in {rows}{noise}."
    caution = f" Any cloud of points can be divided so. {CAUTION}" * found.strata
    return f"{method} divided {rows} into {k} {found.nouns}{noise}.{caution}"


def _borders(found: Findings) -> Iterator[str]:
    """Only the verdict can tell a gap from chance, so strata are never said to have one."""
    borders = found.choice.borders
    if found.strata or not found.choice.separated:
        return
    k, leak = len(borders.leaks), max(borders.leaks)
    clusters = f"{k} clusters" + " of more than stray rows" * (k < len(found.clusters))
    kind = "gaps" if leak < GAP else "sparse borders" + ", at least one faint" * (leak >= FAINT)
    yield (
        f"The {clusters} are set apart by {kind}: no border carries more than {leak:.0%} of the "
        "neighbour links that cross the middle of its cluster."
    )


def _hidden_by_the_mean(found: Findings) -> Iterator[str]:
    overall = found.metrics.get("silhouette", 0.0)
    weak = [c for c in found.clusters if c.silhouette is not None and c.silhouette <= NO_STRUCTURE]
    if weak and overall > NO_STRUCTURE and found.verdict.kind != "none":
        named = (
            f"{found.noun} {c.number} ({counted(c.size, 'row')}) "
            f"has a silhouette of {fixed(c.silhouette)}"
            for c in weak
        )
        yield (
            f"Despite the overall silhouette of {fixed(overall)}, {joined(named, 3)}: "
            f"{'they are not compact groups' if weak[1:] else 'it is not a compact group'}."
        )


def _against_the_null(found: Findings) -> Iterator[str]:
    metrics = found.metrics
    names = [n for n in ("silhouette", "stability") if n in metrics and f"null_{n}" in metrics]
    if names:
        own = joined(f"{name} is {fixed(metrics[name])}" for name in names)
        null = joined(fixed(metrics[f"null_{name}"]) for name in names)
        yield f"The mean {own}, against {null} for slices of similar data without groups."


def _choice(found: Findings) -> str:
    choice = found.choice
    if choice.given:
        return "The labels were given, and nothing was fitted."
    if not choice.trials:
        return "The parameters were given, and nothing was tuned."
    if choice.best is None:
        return next(flag.message for flag in found.flags if flag.code == "no_valid_trial")
    return (
        f"Of {counted(len(choice.trials), 'setting')} tried, this has the best {choice.criterion}."
    )


def _trust(found: Findings, cluster: Cluster) -> str:
    width, jaccard = cluster.silhouette, cluster.stability
    if len(found.clusters) < 2:
        return "Nothing to compare it with"
    if cluster.size < max(LEAST_ROWS, smallest_real_cluster(found.n_used)):
        return "Only stray rows"
    if jaccard is not None and jaccard < DOUBTFUL:
        return "Dissolves on resampling"
    if gaps := found.followed_gaps.get(cluster.number):
        return f"Largely the rows that lack {joined(map(found.label, gaps), 3)}"
    shifts = jaccard is not None and jaccard < STABLE
    if found.strata:
        repeats = "Not resampled" if jaccard is None else "Shifts" if shifts else "Reproducible"
        return f"{repeats}; not shown to be separate"
    # As printed, so that the table bears the words out.
    overall, null = (round(found.metrics.get(n, 0), 2) for n in ("stability", "null_stability"))
    own = round(jaccard or 0, 2)
    doubts = {
        "not compact": width is not None and width <= NO_STRUCTURE,
        "stability not measured": jaccard is None,
        "its border shifts": shifts,
        "less stable than slices": own < null and not shifts,
        "the partition is less stable than slices": overall < null <= own,
        "may be part of a larger group": max(found.choice.borders.leaks) >= FAINT,
    }
    return "; ".join(doubt for doubt, holds in doubts.items() if holds).capitalize() or HOLDS_UP
