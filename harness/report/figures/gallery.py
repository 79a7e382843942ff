"""Which figures a run gets."""

import pickle
from collections.abc import Callable
from hashlib import blake2b
from typing import Any

from matplotlib.figure import Figure

from harness.analysis.diagnostics import Diagnostics
from harness.analysis.embeddings import TITLES
from harness.analysis.findings import Findings
from harness.core.job import Figures
from harness.core.shared import Shared
from harness.report.figures import choices, clusters, cohort, outcomes
from harness.report.figures.consensus import consensus_matrix
from harness.report.figures.style import render
from harness.report.figures.verdict import verdict_figure


def run_figures(
    found: Findings, seen: Diagnostics, figures: Figures, shared: Shared
) -> dict[str, bytes]:
    """Image files by name, without the extension."""
    images: dict[str, bytes] = {}

    def add(name: str, draw: Callable[..., Figure], *data: Any) -> None:
        """Equal data is drawn once in a sweep: algorithms often find the very same partition."""
        key = (name, figures, blake2b(pickle.dumps(data)).digest())
        images[name] = shared.once(key, lambda: render(lambda: draw(*data), figures))

    choice, counts = found.choice, [found.n_noise, *(c.size for c in found.clusters)]
    if found.verdict.valley:
        add("verdict", verdict_figure, found.verdict)
    for name, projection in seen.projections.items():
        title = f"{TITLES[name]}, a picture only" if name in TITLES else "Principal plane"
        add(name, clusters.scatter, projection, seen.labels, counts, title)
    if seen.silhouettes:
        means = [(cluster.size, cluster.silhouette) for cluster in found.clusters]
        add(
            "silhouette", clusters.silhouettes, seen.silhouettes, means, found.metrics["silhouette"]
        )
    if seen.jaccards is not None:
        add("stability", clusters.stability, seen.jaccards)
    if choice.trials:
        across = choice.among_methods and choice.best is not None
        add("tuning", choices.candidates if across else choices.tuning, choice)
    if seen.advice:
        add("elbow_and_gap", choices.number_of_clusters, seen.advice)
    if seen.k_distances:
        add("k_distance", choices.k_distance, seen.k_distances, choice.params.get("eps"))
    if seen.tree:
        add("dendrogram", choices.dendrogram, seen.tree)
        add("linkages", choices.linkages, seen.linkages)
    if "pca_shares" in (learned := found.recipe.constants):
        add("scree", cohort.scree, learned["pca_shares"], len(learned["pca_axes"]))
    if found.sensitivity and found.sensitivity.consensus:
        add("consensus", consensus_matrix, found.sensitivity.consensus, found.noun)
    cohorts = {"": found.labelled_outcomes}
    for name, drawing in outcomes.figures(cohorts, found.noun, found.given_names).items():
        add(name, *drawing)
    return images
