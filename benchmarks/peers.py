"""The harness and its peers on the same work, with a check that the answers agree."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import faiss
import numpy as np
import skfuzzy
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster, metrics, mixture

import harness
from benchmarks import plain_sweep
from benchmarks.timing import heading, ratio, row, timed
from harness import algorithms
from harness.cohorts.hcv import hcv
from harness.core.labels import encode
from harness.core.protocol import Preparation
from harness.geometry.points import Points
from harness.metrics import ari
from harness.metrics.internal import separation, sums_of_squares
from harness.preparation import prepare

KS = range(2, 11)


def compare(work, ours, peers, agree):
    """``peers`` maps a name to (seconds, answer). ``agree`` takes our answer and theirs."""
    ours()  # Compiling is reported apart.
    seconds, answer = timed(ours)
    for name, (their_seconds, theirs) in peers.items():
        agreement = "yes" if agree(answer, theirs) else "NO"
        row(work, seconds, name, their_seconds, ratio(their_seconds, seconds), agreement)


def in_r(X, expression):
    """CPU seconds and value of an R expression over X; nothing if R or its packages are absent."""
    if not shutil.which("Rscript"):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "X.txt"), X)
        script = (
            "library(fpc); library(cluster); X <- as.matrix(read.table('X.txt')); set.seed(1); "
            f"t <- system.time(v <- {expression}); cat('[', t[1] + t[2], ',', toString(v), ']')"
        )
        done = subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        return {}
    seconds, *values = json.loads(done.stdout[done.stdout.rindex("[") :])
    return {"R": (seconds, np.array(values))}


def resamples(X):
    rng = np.random.default_rng(0)
    return [np.unique(rng.integers(len(X), size=len(X))) for _ in range(100)]


def kmeans_bootstrap(X):
    def within(fit):
        parts = [X[rows] for rows in resamples(X)]
        return [[(part, fit(part, k)) for k in KS] for part in parts]

    def with_faiss(part, k):
        model = faiss.Kmeans(X.shape[1], k, nredo=25, min_points_per_centroid=1)
        model.train(part := part.astype(np.float32))
        return model.assign(part)[1]

    def total(fits):
        return sum(
            sums_of_squares(Points(p), encode(found))[0] for by_k in fits for p, found in by_k
        )

    def ours():
        return [harness.bootstrap_stability(X, algorithms.KMeans(k)) for k in KS]

    own = total(within(lambda part, k: algorithms.KMeans(k, random_state=0).fit_predict(part)))
    peers = {
        "scikit-learn": timed(
            lambda: within(lambda p, k: cluster.KMeans(k, n_init=25).fit_predict(p))
        ),
        "faiss": timed(lambda: within(with_faiss)),
    }
    work = "k-means bootstrap, HCV, k = 2..10"
    compare(work, ours, peers, lambda _, theirs: own <= total(theirs) * 1.001)
    boot = "clusterboot(X, B=100, clustermethod=kmeansCBI, krange=k, runs=25, count=FALSE)$bootmean"
    fpc = in_r(X, f"sapply(2:10, function(k) mean({boot}))")
    compare(work, ours, fpc, lambda a, b: np.allclose([*map(np.mean, a)], b, atol=0.1))


def silhouette_and_dunn(_):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=20_000)
    X = rng.normal(size=(20_000, 11)) + labels[:, None]
    compare(
        "Silhouette and Dunn, 20,000 × 11",
        lambda: separation(Points(X), labels).silhouette,
        {"scikit-learn": timed(lambda: metrics.silhouette_score(X, labels))},
        np.isclose,
    )


def mean_shift(X):
    bandwidth = Points(X).distance_quantile(0.3)
    compare(
        "Mean shift, HCV, flat kernel",
        lambda: algorithms.MeanShift(bandwidth, kernel="flat").fit_predict(X),
        {
            "scikit-learn": timed(lambda: cluster.MeanShift(bandwidth=bandwidth).fit_predict(X)),
            "NumPy, all rows at once": timed(lambda: _flat_mean_shift(X, bandwidth)),
        },
        lambda ours, theirs: ari(ours, theirs) == 1,
    )


def _flat_mean_shift(X, bandwidth):
    ends = plain_sweep.climb(X, bandwidth, lambda squared: squared <= bandwidth**2)
    heights = (metrics.euclidean_distances(ends, X) <= bandwidth).sum(axis=1)
    left, peaks = ends[np.argsort(-heights, kind="stable")], []
    while len(left):
        peaks.append(left[0])
        left = left[np.linalg.norm(left - left[0], axis=1) > bandwidth]
    return metrics.pairwise_distances_argmin(X, np.array(peaks))


def fuzzy_cmeans(X):
    compare(
        "Fuzzy c-means, HCV, 500 iterations",
        lambda: algorithms.FuzzyCMeans(2, m=1.5, tol=0, random_state=0).fit(X).objective_,
        {"scikit-fuzzy": timed(lambda: skfuzzy.cmeans(X.T, 2, 1.5, 0, 500, seed=0)[4][-1])},
        np.isclose,
    )


def gap_statistic(X):
    call = "clusGap(X, kmeans, 10, 100, d.power=2, nstart=25, iter.max=100, verbose=FALSE)$Tab[, 3]"
    compare(
        "Gap statistic, HCV",
        lambda: harness.advise(X).gap.values,
        in_r(X, call),
        lambda ours, theirs: np.allclose(ours, theirs, atol=0.03),
    )


def dbscan(X):
    radii = np.linspace(1, 4, 60)

    def ours():
        points = Points(X)
        return [algorithms.DBSCAN(eps, min_samples=12).fit_points(points).labels_ for eps in radii]

    def theirs():
        distances = squareform(pdist(X))
        models = (cluster.DBSCAN(eps, min_samples=12, metric="precomputed") for eps in radii)
        return [model.fit_predict(distances) for model in models]

    peers = {"scikit-learn, one distance matrix": timed(theirs)}
    compare("DBSCAN, HCV, 60 values of eps", ours, peers, _all_same)


def agglomerative(X):
    def ours():
        parts = map(Points(X).subset, resamples(X))
        return [algorithms.Agglomerative(k).fit_points(p).labels_ for p in parts for k in KS]

    def theirs():
        trees = (hierarchy.linkage(X[rows], "ward") for rows in resamples(X))
        return [hierarchy.fcluster(tree, k, "maxclust") for tree in trees for k in KS]

    peers = {"SciPy, one tree a resample": timed(theirs)}
    compare("Ward bootstrap, HCV, k = 2..10", ours, peers, _all_same)


def _all_same(ours, theirs):
    return all(ari(a, b) == 1 for a, b in zip(ours, theirs, strict=True))


def kernels():
    features = hcv(truth="Category", exclude=["Sex"]).features
    X = prepare(features, Preparation(transform="log1p")).points.X
    heading("Work", "Ours, s", "Peer", "Peer, s", "Ratio", "Same answer")
    for case in (
        kmeans_bootstrap, silhouette_and_dunn, mean_shift, fuzzy_cmeans, gap_statistic, dbscan,
        agglomerative,
    ):  # fmt: skip
        case(X)


def estimators():
    """One fit on each shape: scikit-learn's time over ours, and the ARI between the two."""
    shapes = [(100, 4), (2_000, 11), (10_000, 3), (1_000, 100), (200, 5_000), (200_000, 11)]
    heading("Estimator", *(f"{n:,} × {d:,}" for n, d in shapes))
    cells = {}
    for n, d in shapes:
        rng = np.random.default_rng(n)
        X = rng.normal(size=(n, d)) + 3 * rng.normal(size=(4, d))[rng.integers(4, size=n)]
        for name, (ours, theirs, most_rows) in _pairs(X).items():
            cell = "-"
            if n <= most_rows:
                ours.fit(X[:60])
                (own, a), (other, b) = (
                    timed(lambda m=m, X=X: m.fit_predict(X)) for m in (ours, theirs)
                )
                cell = f"{ratio(other, own)} ({ari(a, b):.2f})"
            cells.setdefault(name, []).append(cell)
    for name, values in cells.items():
        row(name, *values)


def _pairs(X):
    sample = Points(X[:1000])
    eps, radius = np.median(sample.neighbours(8)[1][:, -1]), sample.distance_quantile(0.2)
    spectral = cluster.SpectralClustering(
        4, affinity="nearest_neighbors", assign_labels="cluster_qr"
    )
    shape = {"covariance_type": "diag" if X.shape[1] > 100 else "full", "random_state": 0}
    return {
        "k-means": (algorithms.KMeans(4), cluster.KMeans(4, n_init=25), np.inf),
        "Gaussian mixture": (
            algorithms.GaussianMixture(4, **shape), mixture.GaussianMixture(4, **shape), np.inf
        ),
        "Ward": (algorithms.Agglomerative(4), cluster.AgglomerativeClustering(4), 10_000),
        "DBSCAN": (algorithms.DBSCAN(eps), cluster.DBSCAN(eps), 10_000),
        "HDBSCAN": (algorithms.HDBSCAN(10), cluster.HDBSCAN(10, copy=True), 10_000),
        "Spectral": (algorithms.Spectral(4), spectral, 10_000),
        "Mean shift": (
            algorithms.MeanShift(radius, kernel="flat"), cluster.MeanShift(bandwidth=radius), 2_000
        ),
    }  # fmt: skip
