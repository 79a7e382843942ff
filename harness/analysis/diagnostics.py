"""The numbers behind a report's figures. Only a report asks for them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import ndarray
from scipy.cluster import hierarchy

from harness.algorithms import Agglomerative
from harness.algorithms.agglomerative import LINKAGES
from harness.algorithms.traits import traits_of
from harness.analysis.embeddings import Projection, embed, principal_plane
from harness.analysis.profiles.description import Description, describe
from harness.analysis.profiles.disclosure import MOST_CLUSTERS
from harness.analysis.result import Result
from harness.core.job import Figures
from harness.core.labels import NOISE, cluster_sizes
from harness.core.shared import Shared
from harness.geometry.points import Points
from harness.search.advisers import Advice, KDistances, k_distances

DENDROGRAM_LEAVES = 60
SILHOUETTE_STEPS = 200


@dataclass(frozen=True, eq=False)
class Tree:
    """The top of a dendrogram: each link's four corners, and its cluster or, above the cut, −1."""

    linkage: str
    links: ndarray
    clusters: list[int]
    n_parts: int
    cut: float | None
    sizes: ndarray

    @classmethod
    def of(cls, linkage: str, merges: ndarray, labels: ndarray, k: int) -> "Tree":
        """``labels`` may call some of the ``k`` parts noise."""
        n = len(labels)
        owners = labels.tolist()
        for child in merges[:, 0].astype(int).tolist():
            owners.append(owners[child])
        top = hierarchy.dendrogram(
            merges,
            DENDROGRAM_LEAVES,
            "lastp",
            no_plot=True,
            link_color_func=lambda node: str(owners[node] if node <= 2 * n - 1 - k else NOISE),
        )
        cut = float(merges[n - k - 1 : n - k + 1, 2].mean()) if 1 < k < n else None
        links = np.dstack([top["icoord"], top["dcoord"]])
        return cls(linkage, links, list(map(int, top["color_list"])), k, cut, cluster_sizes(labels))


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """``projections`` place the searched rows, usually all, whose clusters are ``labels``.

    ``silhouettes`` has falling quantiles of each cluster's widths, and ``jaccards`` is
    resamples × clusters. What does not bear on the run's method is None or empty.
    """

    description: Description
    projections: dict[str, Projection]
    labels: ndarray
    silhouettes: list[ndarray]
    jaccards: ndarray | None
    advice: Advice | None
    k_distances: KDistances | None
    tree: Tree | None
    linkages: list[Tree]


def diagnose(result: Result, figures: Figures, shared: Shared) -> Diagnostics:
    clustering, seed = result.clustering, result.seed
    sample, fitted = clustering.sample, clustering.fitted
    labels, rows = clustering.labels[clustering.sample_rows], (len(sample), seed)
    projections = {
        "pca": shared.once(("pca", rows), lambda: principal_plane(sample, result.prepared.recipe))
    }
    for name in figures.projections:
        key = (name, figures.neighbours, rows)
        projections[name] = shared.once(key, partial(embed, name, sample, figures.neighbours, seed))
    advice = distances = tree = None
    linkages = []
    if result.takes_k:
        advice = shared.once(
            ("advice", result.protocol.gap_references, rows), lambda: result.advice
        )
    if traits_of(density := fitted or result.method.estimator).needs_every_row == "eps":
        distances = k_distances(sample, density.min_samples)
    if hasattr(fitted, "merges_"):
        tree = Tree.of(fitted.linkage, fitted.merges_, labels, k := int(fitted.n_clusters))
        linkages = shared.once(("linkages", k, rows), lambda: _linkages(sample, k))
    return Diagnostics(
        shared.once("description", lambda: describe(result.cohort.features, result.prepared)),
        projections,
        labels,
        _silhouettes(result.scores.widths, clustering.labels)
        if "silhouette" in result.metrics
        else [],
        result.stability.jaccards if result.stability else None,
        advice,
        distances,
        tree,
        linkages,
    )


def _linkages(points: Points, n_clusters: int) -> list[Tree]:
    """The tree of every linkage that the distance allows."""
    names = [name for name in LINKAGES if not (name == "ward" and points.manhattan)]
    fits = (Agglomerative(n_clusters, linkage=name).fit_points(points) for name in names)
    return [Tree.of(fit.linkage, fit.merges_, fit.labels_, n_clusters) for fit in fits]


def _silhouettes(widths: ndarray, labels: ndarray) -> list[ndarray]:
    return [
        np.quantile(widths[labels == cluster], np.linspace(1, 0, min(size, SILHOUETTE_STEPS) + 1))
        for cluster, size in enumerate(cluster_sizes(labels)[:MOST_CLUSTERS])
    ]
