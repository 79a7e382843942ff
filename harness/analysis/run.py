"""The steps of one run, in order."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from harness.algorithms.fitting import many_small_fits
from harness.analysis.assignment.assignments import Assignments, spread
from harness.analysis.clustering import Clustering, cluster
from harness.analysis.flags import cluster_flags, missingness_flags
from harness.analysis.result import Result
from harness.analysis.scores import Scores, score
from harness.analysis.sensitivity import sensitivity
from harness.analysis.stability import Stability, bootstrap
from harness.analysis.verdict.assessment import assess_cohort
from harness.analysis.verdict.baseline import baseline
from harness.core.cohort import Cohort
from harness.core.flag import Flag
from harness.core.labels import NOISE
from harness.core.method import Method
from harness.core.protocol import Protocol
from harness.core.shared import Shared
from harness.preparation import Prepared


def evaluate_prepared(
    cohort: Cohort,
    prepared: Prepared,
    method: Method,
    protocol: Protocol,
    seed: int,
    announce: Callable[[str], None] = lambda step: None,
    shared: Shared | None = None,
) -> Result:
    """``announce`` hears the name of each step as it starts."""
    shared = shared or Shared()
    seconds: dict[str, float] = {}

    @contextmanager
    def step(name: str) -> Iterator[None]:
        announce(name)
        started = time.perf_counter()
        yield
        seconds[name] = time.perf_counter() - started

    with many_small_fits():
        with step("fit"):
            clustering = cluster(prepared, method, protocol, seed)
        with step("stability"):
            stability = _stability(clustering, protocol, seed)
        with step("sensitivity"):
            features = cohort.features[prepared.used]
            varied = sensitivity(features, clustering, stability, method, protocol, seed, shared)
        with step("verdict"):
            verdict = shared.once(
                ("verdict", seed), lambda: assess_cohort(prepared, cohort.ids, seed)
            )
            common = prepared.sample(protocol.max_rows, seed)[0]
            k = clustering.model.n_clusters
            null = shared.once(
                ("baseline", k, protocol, seed),
                lambda: baseline(common, k, protocol.n_resamples, seed),
            )
        with step("scores"):
            truth = None if cohort.truth is None else cohort.truth[prepared.used]
            scores = score(prepared.points, clustering, truth, stability, verdict, null, seed)
    flags = (
        *cohort.flags,
        *prepared.flags,
        *([Flag("no_structure", verdict.sentence)] if verdict.kind == "none" else []),
        *clustering.flags,
        *_score_flags(scores, stability),
        *missingness_flags(features, clustering.labels),
    )
    rows = _assignments(prepared, clustering, scores, stability)
    return Result(
        cohort,
        prepared,
        method,
        protocol,
        seed,
        clustering,
        scores,
        stability,
        verdict,
        rows,
        flags,
        seconds,
        varied,
    )


def _stability(clustering: Clustering, protocol: Protocol, seed: int) -> Stability | None:
    labels = clustering.labels[clustering.sample_rows]
    if not protocol.n_resamples or clustering.labels.max() < 1:
        return None
    return bootstrap(
        clustering.sample,
        clustering.estimator,
        labels,
        clustering.model.n_clusters,
        protocol.n_resamples,
        seed,
    )


def _score_flags(scores: Scores, stability: Stability | None) -> Iterator[Flag]:
    table = np.array([(c.size, c.silhouette, c.stability) for c in scores.clusters], float)
    sizes, silhouettes, jaccards = table.reshape(-1, 3).T
    yield from cluster_flags(sizes.astype(int), silhouettes, jaccards)
    if stability and stability.n_failed:
        message = f"{stability.n_failed} resamples could not be fitted and count as dissolved."
        yield Flag("failed_resamples", message)
    if scores.silhouette_interval:
        low, high = scores.silhouette_interval
        yield Flag(
            "sampled_silhouette",
            f"The silhouette is estimated in random blocks of rows (interval {low:.3f} to "
            f"{high:.3f}), and Dunn's index is an upper bound from the same blocks.",
        )


def _assignments(
    prepared: Prepared, clustering: Clustering, scores: Scores, stability: Stability | None
) -> Assignments:
    """Confidence is the largest membership or, without memberships, the share of resamples
    in which the row stayed with its cluster.
    """
    placed, used = clustering.placed, prepared.used
    confidence = np.full(len(placed.labels), np.nan)
    if placed.memberships is not None:
        confidence = placed.memberships.max(axis=1)
    elif stability is not None:
        confidence = np.where(
            placed.labels == NOISE, np.nan, stability.stayed_share[placed.nearest]
        )
    return Assignments(
        spread(placed.labels, used, NOISE),
        used,
        np.zeros(len(used), bool),
        spread(scores.widths, used),
        spread(confidence, used),
        None if placed.memberships is None else spread(placed.memberships, used),
    )
