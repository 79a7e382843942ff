"""The scores of a finished clustering, and the reason for each one that is undefined."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.clustering import Clustering
from harness.analysis.stability import Stability
from harness.analysis.verdict.assessment import Verdict
from harness.analysis.verdict.baseline import Baseline
from harness.core.labels import NOISE
from harness.geometry.points import Points
from harness.metrics import EXTERNAL, INTERNAL, ari
from harness.metrics.base import Labelled


@dataclass(frozen=True)
class Cluster:
    """An undefined score is None."""

    number: int
    size: int
    silhouette: float | None
    stability: float | None


@dataclass(frozen=True, eq=False)
class Scores:
    metrics: dict[str, float]
    undefined: dict[str, str]
    clusters: tuple[Cluster, ...]
    widths: ndarray
    silhouette_interval: tuple[float, float] | None


def score(
    points: Points,
    clustering: Clustering,
    truth: pd.Series | None,
    stability: Stability | None,
    verdict: Verdict,
    null: Baseline | None,
    seed: int,
) -> Scores:
    labels = clustering.labels
    rows = Labelled(points, labels, seed)
    sizes, clustered = rows.sizes, labels != NOISE
    several = len(sizes) >= 2
    apart, interval = rows.estimate
    silhouettes = np.bincount(labels[clustered], apart.widths[clustered]) / sizes
    jaccards = np.full(len(sizes), np.nan) if stability is None else stability.by_cluster
    within, between = rows.sums_of_squares if several else (math.nan, math.nan)
    n_negative = math.nan if math.isnan(apart.silhouette) else np.sum(apart.widths < 0)

    too_few = None if several else "there are fewer than two clusters"
    no_spread = too_few or "no cluster has any spread"
    no_resamples = too_few or "protocol.n_resamples is 0"
    candidates = {
        "n_clusters": (len(sizes), ""),
        "noise_fraction": (1 - clustered.mean(), ""),
        "score": (clustering.score.value, too_few or "all clusters but one are stray rows"),
        "p_value": (verdict.p_value, ""),
        **{m.key: (m.measure(rows), too_few or m.undefined) for m in INTERNAL},
        "n_negative": (n_negative, no_spread),
        "between_over_total": (between / ((within + between) or math.nan), no_spread),
        "stability": (jaccards.mean() if several else math.nan, no_resamples),
        "stability_min": (jaccards.min() if several else math.nan, no_resamples),
    }
    if null is not None:
        candidates["null_silhouette"] = (null.silhouette, no_spread)
        candidates["null_stability"] = (null.stability or math.nan, no_resamples)
    candidates |= _against_truth(clustering, truth)
    metrics = {name: float(v) for name, (v, _) in candidates.items() if math.isfinite(v)}
    metrics |= {
        name: int(metrics[name]) for name in ("n_clusters", "n_negative") if name in metrics
    }
    undefined = {name: why for name, (_, why) in candidates.items() if name not in metrics}
    clusters = tuple(
        Cluster(number, int(size), _defined(silhouettes[number]), _defined(jaccards[number]))
        for number, size in enumerate(sizes)
    )
    return Scores(metrics, undefined, clusters, apart.widths, interval)


def _against_truth(clustering: Clustering, truth: pd.Series | None) -> dict[str, tuple[float, str]]:
    if truth is None or truth.nunique() < 2:
        one_class = truth is not None and truth.notna().any()
        why = "the truth has only one class" if one_class else "the data set has no truth"
        return {m.key: (math.nan, why) for m in EXTERNAL}
    scores = {m.key: (m.measure(truth, clustering.labels), m.undefined) for m in EXTERNAL}
    if (best := _best_candidate(clustering, truth)) is not None:
        why = "too few of the sampled rows have a known truth"
        scores |= {"ari_best_candidate": (best[0], why), "ari_lost": (best[1], why)}
    return scores


def _best_candidate(clustering: Clustering, truth: pd.Series) -> tuple[float, float] | None:
    """In hindsight: the best ARI among the trials, and what the label-free choice lost of it."""
    if not (search := clustering.search) or not search.ranked:
        return None
    codes = pd.factorize(truth)[0][clustering.sample_rows]
    known = codes >= 0
    agreement = {
        t: ari(codes[known], t.partition.labels[known]) for t in search.trials if t.partition
    }
    best = max(agreement.values())
    return best, best - agreement[search.ranked[0]]


def _defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
