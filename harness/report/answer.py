"""The answer in plain words: whether there are groups, which, and how far to trust each."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.analysis.findings import Findings
from harness.analysis.flags import NO_STRUCTURE, silhouette_reading
from harness.analysis.outcomes.comparisons import ALPHA
from harness.analysis.profiles.disclosure import LEAST_ROWS
from harness.analysis.scores import Cluster
from harness.analysis.stability import DOUBTFUL, STABLE, reading
from harness.core.text import counted
from harness.report.palette import SHOWN
from harness.report.wording import fixed, joined, p_phrase, percent
from harness.search.defects import smallest_real_cluster

VERDICTS = {
    "none": "No evidence of clusters",
    "inconclusive": "Inconclusive: no clearly separated groups",
    "clusters": "Evidence of clusters",
}
CAUTION = "They describe this table, and are not shown to be distinct kinds of patient."


@dataclass(frozen=True)
class Appraisal:
    """One cluster with its scores read out. ``sound`` is false if anything speaks against it."""

    cluster: Cluster
    name: str
    silhouette: str
    stability: str
    trust: str
    sound: bool


def headline(found: Findings) -> str:
    kind, k = found.verdict.kind, len(found.clusters)
    if kind != "clusters":
        return VERDICTS[kind]
    return f"{VERDICTS[kind]}; this method " + (f"finds {k}" if k > 1 else "misses them")


def statements(found: Findings) -> Iterator[str]:
    verdict = found.verdict
    p_value = f"p\N{NBSP}=\N{NBSP}{verdict.p_value:.2g}"
    yield f"{verdict.sentence} Against a single population, {p_value}."
    yield _partition(found)
    if verdict.kind != "none":
        # With stray rows, it would speak of fewer clusters than the table has.
        if 0 < len(found.choice.borders.leaks) == len(found.clusters):
            yield found.choice.borders.reason
        yield from _hidden_by_the_mean(found)
    yield from _against_the_null(found)
    yield from _outcomes(found)


def appraisals(found: Findings) -> list[Appraisal]:
    return [
        Appraisal(
            cluster,
            name,
            "" if cluster.silhouette is None else silhouette_reading(cluster.silhouette),
            "" if cluster.stability is None else reading(cluster.stability),
            *_trust(found, cluster),
        )
        for cluster, name in zip(found.clusters[:SHOWN], found.names, strict=False)
    ]


def _partition(found: Findings) -> str:
    n, kind, k = found.n_used, found.verdict.kind, len(found.clusters)
    noise = f", leaving {found.n_noise:,} ({percent(found.n_noise / n)}) as noise"
    noise *= bool(found.n_noise)
    if k < 2:
        count = "one" if k else "no"
        return f"{found.choice.algorithm} found {count} cluster in the {n:,} rows{noise}."
    split = f"{found.choice.algorithm} divided the {n:,} rows into {k}"
    if kind == "none":
        return (
            f"{split} parts{noise}, as it would divide any cloud of points. They are described "
            "for the record and are not a finding, however well they score."
        )
    return f"{split} clusters{noise}." + f" {CAUTION}" * (kind == "inconclusive")


def _hidden_by_the_mean(found: Findings) -> Iterator[str]:
    overall = found.metrics.get("silhouette", 0.0)
    weak = [c for c in found.clusters if c.silhouette is not None and c.silhouette <= NO_STRUCTURE]
    if weak and overall > NO_STRUCTURE:
        named = (
            f"cluster {c.number} ({counted(c.size, 'row')}) "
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
        own = joined(f"{name} {fixed(metrics[name])}" for name in names)
        null = joined(fixed(metrics[f"null_{name}"]) for name in names)
        yield f"Overall, {own}; slicing similar data that has no groups gives {null}."


def _outcomes(found: Findings) -> Iterator[str]:
    tested = {name: c.p_holm for name, c in found.outcomes.items() if c.p_holm is not None}
    differing = [f"{name} ({p_phrase(p)})" for name, p in tested.items() if p < ALPHA]
    others = [f"{name} ({p_phrase(p)})" for name, p in tested.items() if p >= ALPHA]
    corrected = f", corrected for {len(tested)} tests" * (len(tested) > 1)
    if differing:
        gradient = " A smooth trend within one population does that too."
        yield (
            f"Outside the clustered columns, they differ in {joined(differing, 5)}{corrected}."
            + (gradient * (found.verdict.kind != "clusters"))
        )
    if others:
        yield f"No difference was shown in {joined(others, 5)}{corrected}."


def _trust(found: Findings, cluster: Cluster) -> tuple[str, bool]:
    kind, width, jaccard = found.verdict.kind, cluster.silhouette, cluster.stability
    if kind == "none":
        return "Not a finding", False
    if width is None:
        return "Nothing to compare it with", False
    if cluster.size < max(LEAST_ROWS, smallest_real_cluster(found.n_used)):
        return "Only stray rows", False
    if jaccard is not None and jaccard < DOUBTFUL:
        return "Dissolves on resampling", False
    borders = found.choice.borders
    sliced = not borders.score > 0 or max(borders.leaks) >= borders.limit
    doubts = {
        "not compact": width <= NO_STRUCTURE,
        "its border shifts": jaccard is not None and jaccard <= STABLE,
        "stability not measured": jaccard is None,
        "not shown to be separate": kind != "clusters",
        "may be part of a larger group": kind == "clusters" and sliced,
    }
    if raised := [doubt for doubt, holds in doubts.items() if holds]:
        return "; ".join(raised).capitalize(), False
    return "Holds up", True
