"""Which figures a run gets."""

from collections.abc import Callable, Hashable
from functools import partial
from hashlib import blake2b

from matplotlib.figure import Figure

from harness.algorithms import DBSCAN, Agglomerative
from harness.analysis import Result
from harness.analysis.embeddings import TITLES, embed
from harness.analysis.findings import Interpretation
from harness.core.job import Figures
from harness.report.figures import choices, clusters, cohort
from harness.report.figures.style import render
from harness.report.figures.verdict import verdict_figure
from harness.search.advisers import k_distances


def run_figures(result: Result, found: Interpretation, figures: Figures) -> dict[str, bytes]:
    """Image files by name, without the extension."""
    clustering, sample = result.clustering, result.clustering.sample
    labels, fitted = clustering.labels, clustering.fitted
    images: dict[str, bytes] = {}

    def add(name: str, draw: Callable[[], Figure]) -> None:
        images[name] = render(draw, figures)

    def add_shared(name: str, key: Hashable, draw: Callable[[], Figure]) -> None:
        """Drawn once for all runs on the same data that have the same ``key``."""
        images[name] = sample.remember((name, key, figures), lambda: render(draw, figures))

    plane = sample.remember(
        "principal plane", lambda: clusters.principal_plane(sample, result.prepared.recipe)
    )
    if result.verdict.valley:
        add_shared("verdict", result.seed, lambda: verdict_figure(result.verdict))
    # Algorithms often find the very same partition.
    partition, rows = (blake2b(labels.tobytes()).digest(), result.seed), clustering.sample_rows
    add_shared("pca", partition, lambda: clusters.scatter(plane, rows, labels, "Principal plane"))
    if (overall := result.metrics.get("silhouette")) is not None:
        widths = result.scores.widths
        add_shared("silhouette", partition, lambda: clusters.silhouettes(widths, labels, overall))
    if stability := result.stability:
        add("stability", lambda: clusters.stability(stability.jaccards))
    if search := clustering.search:
        across = bool(result.method.candidates and search.ranked)
        add("tuning", lambda: (choices.candidates if across else choices.tuning)(search))
    if result.takes_k:
        key = (result.protocol.gap_references, result.seed)
        add_shared("elbow_and_gap", key, lambda: choices.number_of_clusters(result.advice))
    if isinstance(result.method.estimator, DBSCAN) or isinstance(fitted, DBSCAN):
        distances = k_distances(sample, (fitted or result.method.estimator).min_samples)
        add("k_distance", lambda: choices.k_distance(distances, result.params.get("eps")))
    if isinstance(fitted, Agglomerative):
        in_tree = labels[clustering.sample_rows]
        add("dendrogram", lambda: choices.dendrogram(fitted.merges_, in_tree, fitted.linkage))
        k = fitted.n_clusters
        add_shared("linkages", k, lambda: choices.linkages(sample, k))
    if (shares := result.prepared.recipe.constants.get("pca_shares")) is not None:
        add_shared("scree", None, lambda: cohort.scree(shares, sample.X.shape[1]))
    if (follow_up := result.cohort.survival) and len(found.survival_curves):
        add("survival", lambda: cohort.survival(found.survival_curves, str(follow_up.time.name)))
    for name in figures.projections:
        add(name, partial(_picture, name, figures.neighbours, result))
    return images


def _picture(name: str, neighbours: int | None, result: Result) -> Figure:
    clustering, title = result.clustering, TITLES[name]
    sample, seed = clustering.sample, result.seed
    coordinates = sample.remember(
        (name, neighbours, seed), lambda: embed(name, sample, neighbours, seed)
    )
    projection = clusters.Projection(coordinates, (f"{title} 1", f"{title} 2"))
    return clusters.scatter(
        projection, clustering.sample_rows, clustering.labels, f"{title}, a picture only"
    )
