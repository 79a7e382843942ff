"""The silhouette and stability that slicing a single population reaches."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from harness.algorithms import KMeans, KMedians
from harness.analysis.stability import bootstrap
from harness.analysis.verdict.population import MAX_COLUMNS, Population
from harness.core.seeds import derive_seed, generator
from harness.core.threads import parallel_map
from harness.geometry.components import leading_scores
from harness.geometry.points import Points
from harness.metrics.internal import separation

DRAWS = 10
# Past this many clusters the comparison says little and costs much.
MAX_CLUSTERS = 50


@dataclass(frozen=True)
class Baseline:
    """Means over the draws. ``stability`` is None without resamples."""

    silhouette: float
    stability: float | None


def baseline(points: Points, n_clusters: int, n_resamples: int, seed: int) -> Baseline | None:
    """k-means with as many clusters, on draws from the verdict's null. The draws share out the
    resamples. It is k-means for every algorithm, since a density method finds nothing there.
    """
    if not 2 <= n_clusters <= min(MAX_CLUSTERS, len(points) // 3):
        return None
    estimator = (KMedians if points.manhattan else KMeans)(n_clusters)
    draws = _draws(points, seed)
    if not draws or len(draws[0]) <= n_clusters:
        return None

    def measure(number: int) -> tuple[float, float]:
        draw, own_seed = Points(draws[number], points.metric), derive_seed(seed, "baseline", number)
        labels = type(estimator)(n_clusters, random_state=own_seed).fit_points(draw).labels_
        share = -(-n_resamples // DRAWS)
        jaccards = bootstrap(draw, estimator, labels, n_clusters, share, own_seed).jaccards
        return separation(draw, labels).silhouette, jaccards.mean() if share else np.nan

    silhouette, stability = np.mean(parallel_map(measure, range(DRAWS)), axis=0).tolist()
    return Baseline(silhouette, stability if n_resamples else None)


def _draws(points: Points, seed: int) -> list[ndarray]:
    rng = generator(seed, "baseline")
    if points.X.shape[1] > MAX_COLUMNS:
        # The verdict keeps only leading components there, which would flatter the silhouette.
        spreads = leading_scores(points.X, len(points)).std(axis=0)
        return [rng.standard_normal((len(points), len(spreads))) * spreads for _ in range(DRAWS)]
    if (population := Population.like(points.X, rng)) is None:
        return []
    return [population.draw(rng).T * population.scales for _ in range(DRAWS)]
