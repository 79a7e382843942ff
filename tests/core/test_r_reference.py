"""Agreement with R, within the tolerances that the reference file states."""

import json

import numpy as np
import pytest
from pytest import approx

import harness
from harness import metrics
from harness.algorithms import DBSCAN, Agglomerative, FuzzyCMeans, KMeans, KMedians, MeanShift
from harness.core.protocol import Preparation
from harness.geometry.components import principal_axes
from harness.geometry.points import Points
from harness.metrics.internal import sums_of_squares
from harness.preparation import prepare
from harness.search.advisers import knee
from tests.support import same_partition


def exact(value):
    return approx(np.nan if value is None else value, rel=1e-8, abs=1e-9, nan_ok=True)


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads(shared("reference/r_reference.json").read_text())["datasets"]


@pytest.fixture(params=["ties", "singleton", "noise", "hcv"])
def case(request, reference):
    entry = reference[request.param]
    X = request.getfixturevalue("hcv_matrix") if request.param == "hcv" else entry["X"]
    return np.array(X, float), entry


def scored_partitions(node):
    if isinstance(node, dict) and "labels" in node:
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from scored_partitions(child)


def test_every_internal_score(case):
    X, entry = case
    checked = 0
    for partition in scored_partitions(entry):
        as_given = np.array(partition["labels"])
        variants = {
            "internal": as_given - 1,
            "internal_noise_excluded": as_given - 1,
            "internal_noise_as_cluster": as_given,
        }
        for key in variants.keys() & partition.keys():
            labels, r = variants[key], partition[key]
            widths = metrics.silhouette_samples(X, labels)
            assert metrics.silhouette(X, labels) == exact(r["silhouette"])
            assert metrics.silhouette(X, labels, "manhattan") == exact(r["silhouette_manhattan"])
            assert [widths[as_given == c].mean() for c in r["cluster_ids"]] == exact(
                r["silhouette_per_cluster"]
            )
            assert np.sum(widths < 0) == r["n_negative"]
            assert metrics.dunn(X, labels) == exact(r["dunn"])
            assert metrics.calinski_harabasz(X, labels) == exact(r["ch"])
            assert sums_of_squares(Points(X), labels)[0] == exact(r["wss"])
            if "silhouette_per_row" in r:
                assert widths[labels >= 0] == exact(r["silhouette_per_row"])
            checked += 1
    assert checked >= 4


def test_every_external_score(case):
    _, entry = case
    pairs = [
        (np.array(partition["labels"]) - 1, partition[key])
        for partition in scored_partitions(entry)
        for key in partition.keys() & {"external", "external_noise_as_cluster"}
    ]
    assert len(pairs) >= 4
    for labels, r in pairs:
        assert metrics.ari(entry["truth"], labels) == exact(r["ari"])
        assert metrics.nmi(entry["truth"], labels) == exact(r["nmi_max"])


def test_kmeans(case):
    X, entry = case
    r = entry["kmeans_wss"]
    within = np.array([KMeans(k, n_init=500, random_state=0).fit(X).inertia_ for k in r["k"]])
    allowed = 1 + 1e-8 + np.array(r["worst_relative_excess_of_20_fits_with_nstart_25"])
    assert (within <= np.array(r["best_wss"]) * allowed + 1e-9).all()
    assert r["k"][knee(within)] == r["knee_k"]
    for fit in entry["kmeans"].values():
        assert same_partition(KMeans(fit["k"], random_state=0).fit_predict(X), fit["labels"])


def test_kmedians(case):
    X, entry = case
    for r in entry["kmedians"].values():
        assert KMedians(r["k"], random_state=0).fit(X).inertia_ <= r["best_objective"] * (1 + 1e-8)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward.D2"])
def test_trees(case, linkage):
    X, entry = case
    r = entry["hclust"][linkage]
    for cut in r["cuts"].values():
        model = Agglomerative(cut["k"], linkage=linkage.removesuffix(".D2")).fit(X)
        assert not r["heights_order_invariant"] or model.merges_[:, 2] == exact(r["heights"])
        assert not cut["order_invariant"] or same_partition(model.labels_, cut["labels"])


def test_dbscan(case):
    X, entry = case
    for r in entry["dbscan"]:
        labels = DBSCAN(r["eps"], min_samples=r["min_pts"]).fit_predict(X)
        assert np.array_equal(labels == -1, np.array(r["labels"]) == 0)
        assert same_partition(labels, r["labels"])


def test_distances_and_components(case):
    X, entry = case
    r = entry["knn_distance"]
    assert Points(X).neighbours(r["k"])[1][:, -1] == exact(r["values"])
    assert harness.k_distances(X, r["k"] + 1).knee == exact(r["knee_eps_lowest_99_9_percent"])
    r = entry["distance_quantiles"]
    for share, value in zip(r["probs"], r["values"], strict=True):
        assert value == 0 or Points(X).distance_quantile(share) == exact(value)
    assert principal_axes(X)[1] == exact(entry["pca"]["variance_ratio"])


def test_fuzzy_cmeans(case):
    X, entry = case
    for r in entry["cmeans"]:
        model = FuzzyCMeans(len(r["start"]), m=r["m"], init=r["start"], tol=1e-10, max_iter=20000)
        model.fit(X)
        assert model.objective_ == approx(r["objective"], rel=r["objective_rel_tol"])
        assert np.sort(model.cluster_centers_, axis=0) == approx(
            np.sort(r["centers"], axis=0), abs=r["centers_abs_tol"]
        )
        assert np.square(model.memberships_).sum() / len(X) == approx(
            r["partition_coefficient"], abs=1e-4
        )
        assert (model.defect_ is not None) == r["collapsed"]
        assert r["collapsed"] or same_partition(model.labels_, r["labels"])


def test_hcv_preparation(reference, hcv_cohort):
    r = reference["hcv"]["preprocessing"]
    prepared = prepare(hcv_cohort.features, Preparation(transform="log1p"))
    assert list(hcv_cohort.features) == r["columns"]
    for ours, theirs in (("medians", "medians"), ("centre", "center"), ("spread", "sd")):
        assert prepared.recipe.constants[ours] == exact(r[theirs])
    assert prepared.points.X[: len(r["first_rows"])] == exact(np.array(r["first_rows"]))


def test_hcv_mean_shift(reference, hcv_matrix):
    r = reference["hcv"]["mean_shift"]
    model = MeanShift().fit(hcv_matrix)
    assert model.bandwidth_ == exact(r["bandwidth"])
    assert same_partition(model.labels_, r["all_rows_converged"]["labels"])


def test_hcv_gap(reference, hcv_matrix):
    (r,) = (e for e in reference["hcv"]["gap"] if (e["d_power"], e["space"]) == (2, "scaledPCA"))
    gap = harness.advise(hcv_matrix).gap
    assert (np.abs(gap.values - r["gap"]) <= r["gap_abs_tol"]).all()
    assert gap.standard_errors == approx(r["SE_sim"], rel=0.4)  # 4 s.e. of a ratio of two sds
    assert gap.k == r["k_Tibs2001SEmax"]


@pytest.mark.parametrize(
    ("name", "estimator"),
    [
        ("kmeans_k2", KMeans(2)),
        ("kmeans_k3", KMeans(3)),
        ("ward_k2", Agglomerative(2)),
        ("ward_k3", Agglomerative(3)),
        ("dbscan_duplicates_kept", DBSCAN(1.52, min_samples=12)),
    ],
)
def test_hcv_stability(reference, hcv_matrix, name, estimator):
    r = reference["hcv"]["clusterboot"][name]
    by_size = np.argsort(r["sizes"])[::-1]
    ours = harness.bootstrap_stability(hcv_matrix, estimator, n_resamples=500)
    assert (np.abs(ours - np.array(r["jaccard"])[by_size]) <= np.array(r["abs_tol"])[by_size]).all()
