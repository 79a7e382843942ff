"""The estimators against scikit-learn, SciPy and plain NumPy."""

import itertools
from functools import partial

import numpy as np
import pytest
from numba import njit
from pytest import approx
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn import cluster, mixture
from sklearn.utils.estimator_checks import check_estimator

from harness import algorithms
from harness.algorithms import (
    DBSCAN,
    FuzzyCMeans,
    KMeans,
    KMedians,
    KMedoids,
    MeanShift,
    centres,
    kmedians,
)
from harness.algorithms.base import Clusterer
from harness.algorithms.centres import seeding_draws
from harness.core.errors import HarnessError
from harness.core.labels import number_by_size
from harness.geometry import kernels
from harness.geometry.kernels import elementary
from harness.geometry.points import MATRIX_ROWS, Points
from tests.support import blobs, same_partition

SEEDS = range(6)
EXPORTS = [getattr(algorithms, name) for name in algorithms.__all__]


def awkward(seed):
    """Any shape, and tied values for half of the seeds."""
    rng = np.random.default_rng(seed)
    X = rng.gamma(2, size=(rng.integers(30, 200), rng.integers(1, 14)))
    return X.round() if seed % 2 else X


@pytest.mark.parametrize("kind", [k for k in EXPORTS if issubclass(k, Clusterer)])
def test_every_estimator_follows_scikit_learn(kind):
    estimator = kind(3) if "n_clusters" in kind().get_params() else kind()
    outcomes = check_estimator(estimator, on_skip=None, on_fail=None)
    assert [(o["check_name"], o["exception"]) for o in outcomes if o["status"] == "failed"] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_kmeans_is_a_fixed_point(seed):
    X = awkward(seed)
    ours = KMeans(4, random_state=seed).fit(X)
    means = np.array([X[ours.labels_ == c].mean(axis=0) for c in range(4)])
    assert ours.cluster_centers_ == approx(means)
    assert ours.inertia_ == approx(cdist(X, means, "sqeuclidean").min(axis=1).sum())


@pytest.mark.parametrize("n_features", [1, 3, 12, 100])
@pytest.mark.parametrize("n", [15, 16, 17, 32, 33, 257, 700])
def test_no_single_move_improves_kmeans(n, n_features):
    """On either side of each tile's end, with the table of distances and without."""
    X = np.random.default_rng(n).normal(size=(n, n_features))
    for points in (Points(X), Points(np.vstack([X, X[:5] + 1])).subset(np.arange(n))):
        ours = KMeans(5, random_state=0).fit_points(points)
        sizes, own = np.bincount(ours.labels_), np.eye(5, dtype=bool)[ours.labels_]
        costs = cdist(X, [X[inside].mean(axis=0) for inside in own.T], "sqeuclidean")
        saved = (costs * sizes / np.maximum(sizes - 1, 1))[own]
        added = np.where(own, np.inf, costs * sizes / (sizes + 1)).min(axis=1)
        assert (added >= saved * (1 - 1e-9)).all()
        assert ours.inertia_ == approx(costs[own].sum(), rel=1e-12)


@pytest.mark.parametrize("n_features", [3, 40])
@pytest.mark.parametrize("far", [1e3, 1e5, 1e9, 1e13])
def test_a_far_group_does_not_blur_the_near_ones(far, n_features):
    X, truth = blobs(0, n_features=n_features)
    X, truth = np.vstack([X, X[:20] / 100 + far]), np.r_[truth, [3] * 20]
    assert same_partition(KMeans(4, random_state=0).fit_predict(X), truth)


def test_kmeans_finds_optima_as_good_as_scikit_learn():
    """Either may be the luckier on one table, so the claim is about many."""
    ratios = [
        KMeans(5, random_state=0).fit(X).inertia_
        / cluster.KMeans(5, n_init=25, random_state=0).fit(X).inertia_
        for X in map(awkward, range(30))
    ]
    assert np.mean(ratios) <= 1


@pytest.mark.parametrize("seed", SEEDS)
def test_kmedians_centres_are_medians(seed):
    X = awkward(seed)
    ours = KMedians(4, random_state=seed).fit(X)
    medians = np.array([np.median(X[ours.labels_ == c], axis=0) for c in range(4)])
    assert ours.cluster_centers_ == approx(medians)
    assert ours.inertia_ == approx(cdist(X, medians, "cityblock").min(axis=1).sum())
    assert np.array_equal(ours.predict(X), ours.labels_)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("seed", SEEDS)
def test_kmedoids_finds_the_exhaustive_optimum(seed, metric):
    X = awkward(seed)[:25]
    distances = cdist(X, X, metric.replace("manhattan", "cityblock"))
    best = min(distances[list(m)].min(axis=0).sum() for m in itertools.combinations(range(25), 3))
    assert KMedoids(3, random_state=0).fit_points(Points(X, metric)).inertia_ == approx(best)


@pytest.mark.parametrize("m", [1.05, 1.1, 1.25, 1.5, 1.75, 2.0, 3.0])
def test_fuzzy_memberships_follow_the_formula(m):
    X, _ = blobs(0, apart=4)
    ours = FuzzyCMeans(3, m=m, tol=1e-12, random_state=0).fit(X)
    squared = cdist(X, ours.cluster_centers_, "sqeuclidean")
    shares = 1 / ((squared[:, :, None] / squared[:, None, :]) ** (1 / (m - 1))).sum(axis=2)
    assert ours.memberships_ == approx(shares, abs=1e-12)
    assert ours.predict_proba(X) == approx(shares, abs=1e-12)
    assert ours.objective_ == approx((shares**m * squared).sum())
    assert ours.cluster_centers_ == approx((shares.T**m @ X) / (shares**m).sum(axis=0)[:, None])


@pytest.mark.parametrize("seed", SEEDS)
def test_flat_mean_shift_matches_scikit_learn(seed):
    X, _ = blobs(seed, apart=3)
    ours, theirs = MeanShift(1.8, kernel="flat").fit(X), cluster.MeanShift(bandwidth=1.8).fit(X)
    assert same_partition(ours.labels_, theirs.labels_)


@pytest.mark.parametrize("far", [0, 80, 1e7])
@pytest.mark.parametrize("seed", SEEDS)
def test_gaussian_mean_shift_matches_a_full_climb(seed, far):
    X, _ = blobs(seed, n_features=2, apart=3)
    X[:10] += far
    ends = X
    for _ in range(500):
        weights = np.exp(-cdist(ends, X, "sqeuclidean") / (2 * 0.9**2))
        ends = weights @ X / weights.sum(axis=1, keepdims=True)
    ours = MeanShift(0.9).fit(X)
    assert same_partition(ours.labels_, cluster.DBSCAN(0.9, min_samples=1).fit_predict(ends))
    assert np.array_equal(ours.predict(X), ours.labels_)


@pytest.mark.parametrize("n", [300, MATRIX_ROWS + 200])
@pytest.mark.parametrize("seed", range(3))
def test_dbscan_matches_scikit_learn_with_weights(seed, n):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(n, 2)) * [1, 3], rng.poisson(1, n)
    eps, kept = 6 / np.sqrt(n), weights > 0
    ours = DBSCAN(eps, min_samples=5).weighted_labels(Points(X), weights)[kept]
    theirs = cluster.DBSCAN(eps, min_samples=5).fit_predict(X[kept], sample_weight=weights[kept])
    assert theirs.max() > 1
    assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("seed", range(8))
def test_dbscan_on_a_long_table_matches_scikit_learn_at_any_eps(seed):
    """Heaps of many sizes on a grid: lists overflow, links hang by a row and distances tie."""
    rng = np.random.default_rng(seed)
    n, n_features, least = MATRIX_ROWS + 1 + seed * 37, 1 + seed % 3, [1, 4, 12, 300][seed // 2]
    heaps = rng.uniform(0, 600 ** (1 / n_features) * 4, (25, n_features))
    X = (heaps[rng.geometric(0.15, n) % 25] + rng.standard_t(4, (n, n_features)) * 2).round()
    points = Points(X, metric := ["euclidean", "manhattan"][seed % 2])
    for eps, weights in itertools.product([1, np.sqrt(13), 7], [np.ones(n), rng.poisson(1, n)]):
        kept = weights > 0
        ours = DBSCAN(eps, min_samples=least).weighted_labels(points, weights)[kept]
        theirs = cluster.DBSCAN(eps + 1e-9, min_samples=least, metric=metric)
        assert np.array_equal(ours, theirs.fit_predict(X[kept], sample_weight=weights[kept]))


@pytest.mark.parametrize("seed", SEEDS)
def test_kmedians_takes_the_same_steps_on_a_wide_table(seed):
    """Whole numbers keep every sum exact. More rows than columns would take the other path."""
    n = [90, 255, 256][seed % 3]  # Ranks take one byte up to 255 rows.
    X = np.random.default_rng(seed).poisson(3, (n, n + 10)).astype(float)
    rows = np.flatnonzero(np.arange(n) % 7 >= seed // 2)
    wide, points = KMedians(1 + seed, random_state=0), Points(X[rows])
    draws = seeding_draws(0, wide.n_init, wide.n_clusters)
    ranked = (points.X, points.tiles, kmedians._ranked(points.columns))
    owners, _, total, _ = kernels.kmedians.search(*ranked, draws, 300)
    wide.fit_points(Points(X).subset(rows))
    assert wide.inertia_ == total and same_partition(wide.labels_, owners[: len(rows)])
    for c, centre in enumerate(wide.cluster_centers_):
        assert np.array_equal(centre, np.median(X[rows][wide.labels_ == c], axis=0))


@pytest.mark.parametrize("unit", [1e-60, 1, 1e60])
def test_no_single_swap_improves_kmedoids(unit):
    X = np.random.default_rng(0).gamma(2, size=(300, 4)) * unit
    ours, distances = KMedoids(6, n_init=5, random_state=0).fit(X), cdist(X, X)
    to_medoids = cdist(ours.cluster_centers_, X)
    assert ours.inertia_ / unit == approx(to_medoids.min(axis=0).sum() / unit)
    for c in range(6):
        without = np.delete(to_medoids, c, axis=0).min(axis=0)
        assert np.minimum(distances, without).sum(axis=1).min() >= ours.inertia_ * (1 - 1e-7)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward"])
def test_agglomerative_matches_scikit_learn(linkage):
    X = awkward(0)
    for k in (1, 2, 5, len(X)):
        theirs = cluster.AgglomerativeClustering(k, linkage=linkage).fit_predict(X)
        assert same_partition(algorithms.Agglomerative(k, linkage=linkage).fit_predict(X), theirs)


@pytest.mark.parametrize("n", [2, 3, 16, 17, 400])
def test_ward_merges_match_scipy(n):
    X = np.random.default_rng(n).gamma(2, size=(n, 5)) + 1e6
    ours, theirs = algorithms.Agglomerative(1).fit(X).merges_, hierarchy.linkage(X, "ward")
    assert ours == approx(theirs)


@pytest.mark.parametrize("seed", range(20))
def test_ward_merges_a_nearest_pair_when_many_tie(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(4, size=(60, 1 + seed % 4)) / 10
    members = {i: [i] for i in range(len(X))}
    for step, (a, b, height, size) in enumerate(algorithms.Agglomerative(1).fit(X).merges_):
        means = [X[rows].mean(axis=0) for rows in members.values()]
        inverse = 1 / np.array([len(rows) for rows in members.values()])
        heights = cdist(means, means) * np.sqrt(2 / np.add.outer(inverse, inverse))
        np.fill_diagonal(heights, np.inf)
        merged = heights[list(members).index(a), list(members).index(b)]
        assert [merged, heights.min()] == approx([height, height], abs=1e-12)
        members[len(X) + step] = members.pop(a) + members.pop(b)
        assert len(members[len(X) + step]) == size


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            algorithms.Spectral(3),
            cluster.SpectralClustering(3, affinity="nearest_neighbors", assign_labels="cluster_qr"),
        ),
        (algorithms.GaussianMixture(3), mixture.GaussianMixture(3, n_init=5, random_state=0)),
    ],
    ids=["spectral", "gmm"],
)
def test_the_other_families_match_scikit_learn(ours, theirs):
    X, _ = blobs(1, n=240, apart=3.5)
    assert same_partition(ours.fit_predict(X), theirs.fit_predict(X))


@pytest.mark.parametrize("shape", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize(("n", "n_features"), [(90, 1), (300, 4), (1200, 30)])
def test_a_mixture_takes_the_steps_of_scikit_learn(shape, n, n_features):
    class FromSameStart(mixture.GaussianMixture):
        def _initialize_parameters(self, X, *_, **__):
            self._initialize(X, np.eye(3)[ours.model_.start])

    X = np.random.default_rng(n).gamma(2, size=(n, n_features))
    ours = algorithms.GaussianMixture(3, covariance_type=shape, random_state=0).fit(X)
    theirs = FromSameStart(3, covariance_type=shape, reg_covar=ours.model_.reg_covar).fit(X)
    assert ours.n_iter_ == theirs.n_iter_ > 1
    for name in ("weights_", "means_", "covariances_", "precisions_cholesky_"):
        assert getattr(ours.model_, name) == approx(getattr(theirs, name), abs=1e-9)
    assert ours.bic_ == approx(theirs.bic(X))
    assert ours.memberships_ == approx(theirs.predict_proba(X)[:, ours.order_], abs=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(("size", "min_samples"), [(5, None), (10, 1), (20, 3), (8, 140)])
@pytest.mark.parametrize(("n", "n_features"), [(150, 2), (450, 5), (300, 70)])
def test_hdbscan_gives_the_labels_of_scikit_learn(
    n, n_features, size, min_samples, metric, monkeypatch
):
    monkeypatch.setattr(np, "argsort", partial(np.argsort, kind="stable"))  # For its tied edges.
    X, _ = blobs(n, n=n, n_features=n_features, apart=5)
    X = (X * 1024).round()  # Whole numbers, so that both find the same ties.
    ours = algorithms.HDBSCAN(size, min_samples=min_samples).fit_points(Points(X, metric))
    theirs = cluster.HDBSCAN(size, min_samples, metric=metric, copy=True).fit_predict(X)
    assert same_partition(ours.labels_, theirs)
    assert np.array_equal(ours.labels_ < 0, theirs < 0)


@pytest.mark.parametrize("kind", [KMeans, KMedians])
def test_starts_spread_over_threads_keep_the_best(kind, monkeypatch):
    X = np.random.default_rng(0).normal(size=(300, 4))
    together = kind(7, random_state=0).fit(X)
    monkeypatch.setattr(centres, "THREADED_WORK", 0)
    assert np.array_equal(kind(7, random_state=0).fit_predict(X), together.labels_)


def test_fuzzy_cmeans_runs_on_from_its_best_start():
    X = np.random.default_rng(0).normal(5 * np.mgrid[:4, :4].reshape(2, -1).T.repeat(25, axis=0))
    one, many = (
        [FuzzyCMeans(16, m=1.2, n_init=n, random_state=seed).fit(X).objective_ for seed in SEEDS]
        for n in (1, 30)
    )
    assert max(many) == approx(min(many)) and max(many) < 0.95 * max(one)


def test_hdbscan_can_select_the_finest_clusters():
    X = blobs(0, n=200, k=4, apart=3)[0] + 40 * (np.arange(200) % 4 > 1)[:, None]
    coarse, fine = (
        algorithms.HDBSCAN(10, cluster_selection_method=method).fit_predict(X).max() + 1
        for method in ("eom", "leaf")
    )
    assert (coarse, fine) == (2, 4)


def test_spectral_clustering_finds_every_piece_of_its_graph():
    X, truth = blobs(0, n=600, k=5, apart=30)
    assert same_partition(algorithms.Spectral(5).fit_predict(X), truth)


def test_clusters_are_numbered_by_size_and_then_by_first_row():
    labels, order = number_by_size(np.array([5, -1, 0, 0, 5, 2, 2, 2]))
    assert (labels.tolist(), order.tolist()) == ([1, -1, 2, 2, 1, 0, 0, 0], [2, 5, 0])


def test_a_whitened_start_finds_long_groups_side_by_side():
    rng, truth = np.random.default_rng(0), np.arange(300) % 2
    X = np.column_stack([rng.normal(0, 30, 300), rng.normal(10 * truth)]) @ [[1, 1], [-1, 1]]
    plain, whitened = (
        algorithms.GaussianMixture(2, whiten=whiten, random_state=0).fit_predict(X)
        for whiten in (False, True)
    )
    assert same_partition(whitened, truth) and not same_partition(plain, truth)


def test_a_mixture_on_tied_values_reports_its_collapse():
    X, _ = blobs(0)
    assert algorithms.GaussianMixture(3, random_state=0).fit(X).defect_ is None
    X[::3, 1] = 0.0
    assert algorithms.GaussianMixture(3, random_state=0).fit(X).defect_.code == "collapsed_mixture"


@pytest.mark.parametrize("kind", [KMeans, KMedians, KMedoids, FuzzyCMeans])
def test_fewer_distinct_rows_than_clusters(kind):
    X = np.repeat([[0.0, 1], [5, 5]], 10, axis=0)
    assert same_partition(kind(4, random_state=0).fit_predict(X), X[:, 0])


@pytest.mark.parametrize("kind", [KMeans, KMedians, FuzzyCMeans])
def test_a_large_offset_or_tiny_unit_changes_nothing(kind):
    X, truth = blobs(0)
    for moved in (X + 1e9, X * 1e-12):
        assert same_partition(kind(3, random_state=0).fit_predict(moved), truth)


@pytest.mark.parametrize(
    "estimator",
    [KMeans(0), KMeans(2.5), KMeans(500), FuzzyCMeans(m=1), MeanShift(-1), MeanShift(kernel="box")],
    ids=str,
)
def test_a_parameter_out_of_range_is_refused(estimator):
    with pytest.raises(HarnessError):
        estimator.fit(blobs(0)[0])


def test_exp_and_log_match_numpy():
    exp, log = njit(lambda x: elementary.exp(x)), njit(lambda x: elementary.log(x))
    for x in np.random.default_rng(0).uniform(-700, 700, 500):
        assert exp(x) == approx(np.exp(x), rel=1e-12, abs=0)
        assert log(np.exp(x)) == approx(x, rel=1e-14)
    single_exp = njit(lambda x: elementary.single_exp(x))
    for x in np.random.default_rng(0).uniform(-60, 0, 500).astype(np.float32):
        assert single_exp(x) == approx(np.exp(float(x)), rel=1e-5, abs=0)


@pytest.mark.parametrize(
    "shape", [(40, 3), (40, 70), (40, 300), (300, 3), (MATRIX_ROWS + 1, 2)], ids=str
)
def test_shared_geometry_matches_scipy(shape):
    X = np.random.default_rng(0).normal(size=shape) + 1e6
    X[1] = X[0]
    points, expected, rows = Points(X), cdist(X, X), np.arange(0, 40, 3)
    assert np.allclose(points.distances(), expected) and points.distances()[0, 1] == 0
    for k in (5, 200):
        assert np.allclose(points.neighbours(k)[1], np.sort(expected)[:, 1 : k + 1])
    some = points.sample_rows(40, 0) if len(X) > MATRIX_ROWS else slice(None)
    assert np.allclose(points.kth_distances(5, limit=40), np.sort(expected)[some, 5])
    assert points.variances == approx(X.var(axis=0))
    part = points.subset(rows)
    for same in (part, part.rotated):
        assert np.allclose(same.distances(), expected[np.ix_(rows, rows)])


@pytest.mark.parametrize("share", [0.1, 0.63, 0.9])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_subset_has_the_neighbours_that_it_would_have_alone(seed, share):
    X = np.vstack([awkward(seed)] * 2) + np.arange(2).repeat(len(awkward(seed)))[:, None]
    rows = np.flatnonzero(np.random.default_rng(seed).random(len(X)) < share)
    shared, alone = Points(X).subset(rows).neighbours(9), Points(X[rows]).neighbours(9)
    assert np.array_equal(shared, alone)


@pytest.mark.parametrize("k", [1, 9, 32, 100])
@pytest.mark.parametrize("seed", SEEDS)
def test_neighbours_come_in_order_and_ties_go_to_the_earlier_row(seed, k):
    X = (awkward(seed) * 10.0 ** (seed % 3)).round()
    others = cdist(X, X) + np.diag(np.full(len(X), np.inf))
    expected = np.argsort(others, axis=1, kind="stable")[:, : min(k, len(X) - 1)]
    assert np.array_equal(Points(X).neighbours(k)[0], expected)


def test_fuzzy_cmeans_on_more_columns_than_rows():
    X, truth = blobs(0, n=30, n_features=200, apart=20)
    ours = FuzzyCMeans(3, m=1.25, tol=1e-10, random_state=0).fit(X)
    weights = ours.memberships_**1.25
    assert same_partition(ours.labels_, truth)
    assert ours.cluster_centers_ == approx(weights.T @ X / weights.sum(axis=0)[:, None])
    assert ours.predict_proba(X) == approx(ours.memberships_)


@pytest.mark.parametrize("n_distinct", [1, 2, 5])
def test_rotating_copied_rows_keeps_their_distances(n_distinct):
    X = np.random.default_rng(0).normal(size=(n_distinct, 90))[np.arange(20) % n_distinct]
    rotated = Points(X).rotated.X
    assert cdist(rotated, rotated) == approx(cdist(X, X), abs=1e-9)


def test_kmeans_on_more_columns_than_rows():
    X, _ = blobs(0, n=30, n_features=200, apart=20)
    ours, theirs = KMeans(3, random_state=0).fit(X), cluster.KMeans(3, n_init=25).fit(X)
    assert ours.inertia_ == approx(theirs.inertia_)
    assert np.array_equal(ours.predict(X), ours.labels_)
