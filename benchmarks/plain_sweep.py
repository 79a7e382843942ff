"""The demo sweep as a competent person would script it with scikit-learn, Optuna and MLflow.

It tunes over the same ranges with as many trials, starts and resamples, and draws the same core
plots. Distances, the Ward tree and the advisers are computed once for each data set. It has no
verdict and no report. Only the data comes from the harness. It writes plain.json: seconds and
ARI for each run, and apart from those the seconds for its null baseline, which few scripts have.
"""

import itertools
import json
import os
import warnings
from functools import cache, partial
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import mlflow
import numpy as np
import optuna
import skfuzzy
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import cluster, metrics
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors

from benchmarks.timing import clock
from harness.cohorts import generated

DATASETS = ("phenotypes", "crescents", "gaussian_null", "icu", "icu_outliers", "subtypes")
KS = range(2, 11)


def kmedians(X, n_clusters):
    best = (np.inf, None)
    for start in range(25):
        centres, labels = cluster.kmeans_plusplus(X, n_clusters, random_state=start)[0], None
        for _ in range(300):
            distances = cdist(X, centres, "cityblock")
            if np.array_equal(labels, labels := distances.argmin(axis=1)):
                break
            for c in np.unique(labels):
                centres[c] = np.median(X[labels == c], axis=0)
        best = min(best, (distances.min(axis=1).sum(), labels), key=lambda fit: fit[0])
    return best[1]


def climb(X, bandwidth, kernel):
    """scikit-learn has no Gaussian kernel, and its flat one is far slower than this."""
    ends, moving = X.copy(), np.arange(len(X))
    for _ in range(300):
        squared = metrics.euclidean_distances(ends[moving], X, squared=True)
        weights = kernel(squared)
        means = weights @ X / weights.sum(axis=1, keepdims=True)
        still = np.linalg.norm(means - ends[moving], axis=1) > 1e-3 * bandwidth
        ends[moving] = means
        if not len(moving := moving[still]):
            break
    return ends


def mean_shift(X, bandwidth):
    ends = climb(X, bandwidth, lambda squared: np.exp(-squared / (2 * bandwidth**2)))
    return cluster.DBSCAN(bandwidth, min_samples=1, algorithm="brute").fit_predict(ends)


def fuzzy_cmeans(X, n_clusters, m):
    return skfuzzy.cmeans(X.T, n_clusters, m, 1e-5, 500, seed=0)[1].argmax(axis=0)


def with_defaults(kind, **fixed):
    return lambda X, **params: kind(**params, **fixed).fit_predict(X)


FITS = {
    "kmeans": with_defaults(cluster.KMeans, n_init=25, random_state=0),
    "kmedians": kmedians,
    "agglomerative": with_defaults(cluster.AgglomerativeClustering),
    "dbscan": with_defaults(cluster.DBSCAN),
    "mean_shift": mean_shift,
    "fuzzy_cmeans": fuzzy_cmeans,
    "gmm": with_defaults(GaussianMixture, random_state=0),
    "hdbscan": with_defaults(cluster.HDBSCAN, copy=True),
    "spectral": with_defaults(
        cluster.SpectralClustering, affinity="nearest_neighbors", assign_labels="cluster_qr"
    ),
}
GRIDS = {
    "gmm": {"n_components": KS, "covariance_type": ["spherical", "diag", "tied", "full"]},
    "hdbscan": {"min_cluster_size": [5, 10, 20, 40], "min_samples": [3, 6, 12]},
}


def tune(name, X, distances):
    """The trials as (score, parameters, labels); a degenerate one scores minus infinity."""
    reach, neighbours = NearestNeighbors(n_neighbors=30).fit(X).kneighbors()
    tree = hierarchy.linkage(X, "ward") if name == "agglomerative" else None
    trials = []

    def attempt(**params):
        if name == "gmm":
            model = GaussianMixture(**params, random_state=0)
            labels = model.fit_predict(X)
        elif name == "agglomerative":
            labels = hierarchy.fcluster(tree, params["n_clusters"], "maxclust") - 1
        elif name == "dbscan":
            labels = FITS[name](distances, **params, metric="precomputed")
        else:
            labels = FITS[name](X, **params)
        kept = labels >= 0
        sizes = np.bincount(labels[kept])
        real = sizes[sizes >= len(X) / 100]
        if len(real) < 2 or real.sum() < len(X) / 2:
            score = -np.inf
        elif name == "gmm":
            score = -model.bic(X)
        elif name in ("dbscan", "hdbscan", "spectral"):
            outside = (labels[neighbours[:, :10]] != labels[:, None]).mean(axis=1)
            leak = np.mean([outside[labels == c].mean() for c in np.unique(labels[kept])])
            score = (1 - np.sum((sizes / sizes.sum()) ** 2)) * kept.mean() ** 2 - 20 * leak
        else:
            score = metrics.silhouette_score(distances, labels, metric="precomputed")
        trials.append((score, params, labels))
        return score

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    if name == "dbscan":
        low, high = np.quantile(reach[:, 1], 0.25), np.quantile(reach[:, -1], 0.99)
        study.optimize(
            lambda trial: attempt(
                eps=trial.suggest_float("eps", low, high, log=True),
                min_samples=trial.suggest_int("min_samples", 3, 30, log=True),
            ),
            80,
        )
    elif name == "mean_shift":
        low, high = np.quantile(distances, [0.02, 0.2]) * [0.4, 2.5]
        study.optimize(lambda t: attempt(bandwidth=t.suggest_float("h", low, high, log=True)), 24)
    elif name == "fuzzy_cmeans":
        study.optimize(
            lambda trial: attempt(
                n_clusters=trial.suggest_int("n_clusters", KS[0], KS[-1]),
                m=trial.suggest_float("m", 1.1, 2.5, log=True),
            ),
            54,
        )
    else:
        grid = GRIDS.get(name, {"n_clusters": KS})
        for values in itertools.product(*grid.values()):
            attempt(**dict(zip(grid, values, strict=True)))
    return trials


def stability(fit, X, labels, n_resamples=100, repeats=False):
    rng, jaccards = np.random.default_rng(0), np.zeros((n_resamples, labels.max() + 1))
    for jaccard in jaccards:
        rows = rng.integers(len(X), size=len(X))
        rows = rows if repeats else np.unique(rows)
        found = fit(X[rows])
        ours = labels[rows] == np.arange(len(jaccard))[:, None]
        theirs = found == np.arange(max(found.max(), 0) + 1)[:, None]
        both = ours.astype(float) @ theirs.T
        either = ours.sum(axis=1)[:, None] + theirs.sum(axis=1) - both
        jaccard[:] = (both / np.maximum(either, 1)).max(axis=1)
    return jaccards.mean(axis=0)


def gap_statistic(X):
    def log_within(rows):
        fits = (cluster.KMeans(k, n_init=25 if k > 1 else 1, random_state=0) for k in (1, *KS))
        return np.log([fit.fit(rows).inertia_ for fit in fits])

    rng, sides = np.random.default_rng(0), np.ptp(PCA().fit_transform(X), axis=0)
    observed = log_within(X)
    references = [log_within(rng.random(X.shape) * sides) for _ in range(100)]
    return np.exp(observed), np.mean(references, axis=0) - observed


def null_baseline(X, k):
    """The silhouette and stability of k-means on ten draws from one normal, as means."""
    rng, scores = np.random.default_rng(0), []
    for draw in rng.multivariate_normal(X.mean(axis=0), np.cov(X.T), (10, len(X))):
        labels = (fit := partial(FITS["kmeans"], n_clusters=k))(draw)
        jaccards = stability(fit, draw, labels, 10)
        scores.append((metrics.silhouette_score(draw, labels), jaccards.mean()))
    return dict(zip(("null_silhouette", "null_stability"), np.mean(scores, axis=0), strict=True))


def log_plot(name, draw):
    figure = Figure(figsize=(4.4, 3.2), dpi=300)
    draw(figure.subplots())
    mlflow.log_figure(figure, f"{name}.png")


def run(name, X, truth, distances, plane, advice, baseline):
    started = clock()
    trials = tune(name, X, distances)
    score, params, labels = max(trials, key=lambda trial: trial[0])
    scores, kept = {}, labels >= 0
    if valid := np.isfinite(score):
        within, same = distances[np.ix_(kept, kept)], labels[kept][:, None] == labels[kept]
        widths = metrics.silhouette_samples(within, labels[kept], metric="precomputed")
        jaccards = stability(
            lambda rows: FITS[name](rows, **params), X, labels, 100, name.endswith("dbscan")
        )
        scores = {
            "silhouette": widths.mean(),
            "dunn": within[~same].min() / within[same].max(),
            "calinski_harabasz": metrics.calinski_harabasz_score(X[kept], labels[kept]),
            "stability": jaccards.mean(),
        }
    if truth is not None:
        scores["ari"] = metrics.adjusted_rand_score(truth, labels)
        scores["nmi"] = metrics.normalized_mutual_info_score(truth, labels, average_method="max")
    seconds = clock() - started
    if valid:
        scores |= baseline(labels.max() + 1)
    for_baseline = clock() - started - seconds
    mlflow.log_params(params)
    mlflow.log_metrics(scores)
    mlflow.log_dict({"trials": [[trial[0], trial[1]] for trial in trials]}, "trials.json")
    log_plot("pca", lambda axes: axes.scatter(*plane.T, c=labels, s=6))
    log_plot("tuning", lambda axes: axes.plot([trial[0] for trial in trials], "o"))
    if valid:
        log_plot("silhouette", lambda axes: axes.plot(widths[np.lexsort((widths, labels[kept]))]))
        log_plot("stability", lambda axes: axes.bar(range(len(jaccards)), jaccards))
    if name == "kmeans":
        log_plot("elbow", lambda axes: axes.plot(advice[0]))
        log_plot("gap", lambda axes: axes.plot(advice[1]))
    return {
        "algorithm": name,
        "seconds": seconds,
        "baseline": for_baseline,
        "ari": scores.get("ari"),
    }


def main():
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    mlflow.set_tracking_uri("sqlite:///plain.db")
    runs = []
    for dataset in DATASETS:
        cohort = getattr(generated, dataset)()
        X = ((cohort.features - cohort.features.mean()) / cohort.features.std()).to_numpy()
        X = PCA(10).fit_transform(X) if dataset == "subtypes" else X
        shared = squareform(pdist(X)), PCA(2).fit_transform(X), gap_statistic(X)
        shared += (cache(partial(null_baseline, X)),)
        for name in FITS:
            with mlflow.start_run(run_name=f"{dataset} / {name}"):
                runs.append({"dataset": dataset, **run(name, X, cohort.truth, *shared)})
    Path("plain.json").write_text(json.dumps(runs))


if __name__ == "__main__":
    main()
