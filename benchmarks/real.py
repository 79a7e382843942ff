"""The choice and latent classes on real cohorts, against what a user would otherwise script."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.linalg import qr, svd
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster, manifold, metrics, neighbors
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

import harness
from benchmarks import cohorts, plain_sweep
from benchmarks.timing import heading, ratio, row, timed
from harness.algorithms import LatentClass
from harness.preparation.ties import LEVELS

FOLDER = Path(__file__).resolve().parents[2] / "shared/cohorts"


def plain_choice(frame):
    """auto's candidates, sharing distances, trees and embeddings, and judged by silhouette.

    Diagonal mixtures from as many starts stand in for latent classes, and nothing is refitted.
    """
    numbers = frame.select_dtypes("number").loc[:, lambda table: table.std() > 0]
    numbers = (numbers.fillna(numbers.median()) - numbers.mean()) / numbers.std()
    X = pd.get_dummies(numbers.join(frame.select_dtypes(exclude="number"))).to_numpy(float)
    X = PCA().fit_transform(X) if X.shape[1] > len(X) else X
    pairs = pdist(X)
    distances = squareform(pairs)
    usable = (labels for labels in _candidates(X, pairs, distances) if 0 < labels.max() < 51)
    distinct = {labels.tobytes(): labels for labels in usable}.values()
    return max(
        distinct, key=lambda found: metrics.silhouette_score(distances, found, metric="precomputed")
    )


def _candidates(X, pairs, distances):
    (n, width), fits = X.shape, plain_sweep.FITS

    def up_to(most, share=0.2):
        return range(2, min(most, int(share * n)) + 1)

    yield from (fits["kmeans"](X, n_clusters=k) for k in up_to(20))
    for linkage, most in {"ward": 50, "average": 10, "single": 10, "complete": 10}.items():
        tree = hierarchy.linkage(pairs, linkage)
        yield from (hierarchy.fcluster(tree, k, "maxclust") - 1 for k in up_to(most))
    mixtures = [(X, "diag", 10, up_to(8)), (X, "diag", 1, up_to(8))]
    mixtures += [(X, "full", 1, up_to(8, 0.1))] * (width <= 50)
    mixtures += [(PCA(whiten=True).fit_transform(X), "full", 1, up_to(6, 0.1))] * (width <= 15)
    for rows, shape, starts, ks in mixtures:
        for k in ks:
            model = GaussianMixture(k, covariance_type=shape, n_init=starts, random_state=0)
            yield model.fit_predict(rows)
    nearest = np.sort(distances, axis=1)
    for count in (10, 4):
        for eps in np.quantile(nearest[:, count - 1], np.linspace(0.5, 0.99, 14)) + 1e-9:
            yield fits["dbscan"](distances, eps=eps, min_samples=count, metric="precomputed")
    yield fits["hdbscan"](distances, min_cluster_size=25, min_samples=5, metric="precomputed")
    for k in up_to(5) if width <= 100 else ():
        yield from (fits["kmedians"](X, k), fits["fuzzy_cmeans"](X, k, 1.25))
    for count in (16, 7):
        graph, ks = neighbors.kneighbors_graph(X, count, include_self=True), up_to(50)
        vectors = manifold.spectral_embedding(
            (graph + graph.T) / 2, n_components=ks[-1], drop_first=False, random_state=0
        )
        yield from (_cluster_qr(vectors[:, :k]) for k in ks)
    for radius in np.quantile(pairs[pairs > 0], [0.03, 0.115, 0.2]) if width <= 30 else ():
        ends = plain_sweep.climb(X, radius, lambda squared, r=radius: squared <= r**2)
        yield cluster.DBSCAN(radius, min_samples=1, algorithm="brute").fit_predict(ends)


def _cluster_qr(vectors):
    """scikit-learn would solve for the embedding again at each k."""
    pivots = qr(vectors.T, pivoting=True, mode="r")[1][: vectors.shape[1]]
    left, _, right = svd(vectors[pivots].T)
    return np.abs(vectors @ left @ right).argmax(axis=1)


def choice():
    frames = [frame for _, frame, _ in cohorts.labelled(FOLDER)]
    for frame in frames[:4]:  # Compiles.
        harness.select(frame)
    ours, theirs = (
        np.array([timed(lambda f=frame, work=work: work(f), 0.1)[0] for frame in frames])
        for work in (harness.select, plain_choice)
    )
    heading("Work", "Ours, s", "Plain, s", "Ratio", "Worst cohort")
    name, total = f"`select` on {len(frames)} cohorts", (float(ours.sum()), float(theirs.sum()))
    row(name, *total, ratio(*total[::-1]), ratio((theirs / ours).min(), 1))


def latent_classes():
    """Without shrinkage, so that both maximise the same likelihood.

    Coded columns are categories: as normal ones, a class collapses onto a value and StepMix fails.
    """
    heading("k = 1..6, 20 starts", "Ours, s", "StepMix, s", "Ratio", "Our log-likelihood less its")
    for name in ("votes", "kidney"):
        frame = pd.read_csv(FOLDER / f"labelled/{name}.csv").drop(columns="truth")
        frame = frame.astype({c: "category" for c in frame if frame[c].nunique() <= LEVELS})
        LatentClass(2).fit(frame)
        (ours, own), (theirs, other) = (
            timed(lambda fit=fit, frame=frame: np.array([fit(frame, k) for k in range(1, 7)]))
            for fit in (_ours, _stepmix)
        )
        row(name, ours, theirs, ratio(theirs, ours), ", ".join(f"{d:z.1f}" for d in own - other))


def _ours(frame, k):
    return LatentClass(k, shrinkage=0, random_state=0).fit(frame).log_likelihood_


def _stepmix(frame, k):
    from stepmix import StepMix
    from stepmix.utils import get_mixed_descriptor

    items = list(frame.select_dtypes("category"))
    coded = frame.assign(**{c: frame[c].cat.codes for c in items})
    kinds = {"categorical_nan": items, "gaussian_diag_nan": frame.columns.drop(items).tolist()}
    data, model = get_mixed_descriptor(
        coded.astype(float).mask(frame.isna()), **{kind: c for kind, c in kinds.items() if c}
    )
    mixture = StepMix(k, measurement=model, n_init=20, abs_tol=1e-7, random_state=0, progress_bar=0)
    return mixture.fit(data).score(data) * len(data)
