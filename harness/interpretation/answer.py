"""The answer in plain words: whether there are groups, which, and how far to trust each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.cohorts.tables.checks import counted
from harness.interpretation.findings import Interpretation
from harness.interpretation.outcomes import ALPHA
from harness.interpretation.palette import SHOWN
from harness.interpretation.wording import fixed, joined, p_phrase, percent
from harness.tuning.defects import smallest_real_cluster
from harness.validation.flags import NO_STRUCTURE, silhouette_reading
from harness.validation.stability import DOUBTFUL, STABLE, reading

if TYPE_CHECKING:
    from harness.evaluation import Result
    from harness.evaluation.scores import Cluster


@dataclass(frozen=True)
class Appraisal:
    """One cluster with its scores read out. ``sound`` is false if anything speaks against it."""

    cluster: "Cluster"
    name: str
    silhouette: str
    stability: str
    trust: str
    sound: bool


def verdict_kind(result: "Result") -> str | None:
    verdict = getattr(result, "verdict", None)
    return verdict.kind if verdict else None


def headline(result: "Result") -> str:
    kind, k = verdict_kind(result), len(result.clusters)
    if kind == "none":
        return "No evidence of clusters"
    if kind == "inconclusive":
        return "Inconclusive: no clearly separated groups"
    if k < 2:
        lead = "The data has groups, but this" if kind else "This"
        return f"{lead} method did not split the rows"
    return (
        f"The data has separated groups; this method finds {k}"
        if kind
        else f"{k} clusters, untested"
    )


def statements(result: "Result", found: Interpretation) -> Iterator[str]:
    if verdict := getattr(result, "verdict", None):
        yield verdict.sentence
    yield _partition(result)
    if verdict_kind(result) != "none":
        yield from _hidden_by_the_mean(result)
    yield from _outcomes(result, found)


def appraisals(result: "Result", names: tuple[str, ...]) -> list[Appraisal]:
    return [
        Appraisal(
            cluster,
            name,
            "" if cluster.silhouette is None else silhouette_reading(cluster.silhouette),
            "" if cluster.stability is None else reading(cluster.stability),
            *_trust(result, cluster),
        )
        for cluster, name in zip(result.clusters[:SHOWN], names, strict=False)
    ]


def n_noise(result: "Result") -> int:
    return len(result.prepared.points) - sum(cluster.size for cluster in result.clusters)


def _partition(result: "Result") -> str:
    n, kind, k = len(result.prepared.points), verdict_kind(result), len(result.clusters)
    noise = f", leaving {n_noise(result):,} ({percent(n_noise(result) / n)}) as noise"
    noise *= bool(n_noise(result))
    if k < 2:
        return f"{result.algorithm} found {'one' if k else 'no'} cluster in the {n:,} rows{noise}."
    split = f"{result.algorithm} divided the {n:,} rows into {k}"
    if kind == "none":
        return (
            f"{split} parts{noise}, as it would divide any cloud of points. They are described "
            "for the record and are not a finding, however well they score."
        )
    caution = " Treat them as a description of this table, not as distinct kinds of patient."
    return f"{split} clusters{noise}." + caution * (kind == "inconclusive")


def _hidden_by_the_mean(result: "Result") -> Iterator[str]:
    overall = result.metrics.get("silhouette", 0.0)
    weak = [c for c in result.clusters if c.silhouette is not None and c.silhouette <= NO_STRUCTURE]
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


def _outcomes(result: "Result", found: Interpretation) -> Iterator[str]:
    tested = {name: c.p_holm for name, c in found.outcomes.items() if c.p_holm is not None}
    differing = [f"{name} ({p_phrase(p)})" for name, p in tested.items() if p < ALPHA]
    others = [f"{name} ({p_phrase(p)})" for name, p in tested.items() if p >= ALPHA]
    corrected = f", corrected for {len(tested)} tests" * (len(tested) > 1)
    if differing:
        gradient = " A smooth trend within one population does that too."
        yield (
            f"Outside the clustered columns, they differ in {joined(differing, 5)}{corrected}."
            + (gradient * (verdict_kind(result) != "clusters"))
        )
    if others:
        yield f"No difference was shown in {joined(others, 5)}{corrected}."


def _trust(result: "Result", cluster: "Cluster") -> tuple[str, bool]:
    kind, width, jaccard = verdict_kind(result), cluster.silhouette, cluster.stability
    if kind == "none":
        return "Not a finding", False
    if width is None:
        return "Nothing to compare it with", False
    if cluster.size < smallest_real_cluster(len(result.prepared.points)):
        return "Only stray rows", False
    if jaccard is not None and jaccard < DOUBTFUL:
        return "Dissolves on resampling", False
    doubts = {
        "not compact": width <= NO_STRUCTURE,
        "its border shifts": jaccard is not None and jaccard <= STABLE,
        "stability not measured": jaccard is None,
        "not shown to be separate": kind != "clusters",
    }
    if raised := [doubt for doubt, holds in doubts.items() if holds]:
        return "; ".join(raised).capitalize(), False
    return "Holds up", True
