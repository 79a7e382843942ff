"""Results that are published, or were established with other software."""

import numpy as np
import pytest
from pytest import approx

import harness
from harness.algorithms import DBSCAN, Agglomerative, KMedians, MeanShift
from harness.cohorts import generated
from harness.core.labels import cluster_sizes
from harness.metrics import ari, silhouette
from tests.support import NO_RESAMPLES

LOG = {"transform": "log1p"}


def over_seeds(dataset, algorithm, n_seeds, **settings):
    make = getattr(generated, dataset)
    return [
        harness.evaluate(make(seed=seed), algorithm, seed=seed, protocol=NO_RESAMPLES, **settings)
        for seed in range(n_seeds)
    ]


def scores(results, name):
    return np.array([result.metrics[name] for result in results])


def test_hcv_kmeans(hcv_cohort):
    result = harness.evaluate(hcv_cohort, "kmeans", preprocess=LOG, protocol={"gap_references": 0})
    assert (result.advice.elbow_k, result.advice.silhouette_k) == (3, 2)
    assert [cluster.size for cluster in result.clusters] == [577, 38]
    published = {"between_over_total": 0.1519, "silhouette": 0.4991, "ari": 0.4788, "nmi": 0.2464}
    assert {name: round(result.metrics[name], 4) for name in published} == published
    assert round(result.clusters[1].silhouette, 3) == 0.036
    assert "weak_cluster" in [flag.code for flag in result.flags]


def test_hcv_dbscan_first_split(hcv_matrix):
    eps = harness.k_distances(hcv_matrix, 12).knee
    assert round(eps, 2) == 2.87
    while (labels := DBSCAN(eps, min_samples=12).fit_predict(hcv_matrix)).max() < 1:
        eps -= 0.05
    assert round(eps, 4) == 1.5201
    assert np.bincount(labels + 1).tolist() == [480, 127, 8]


def test_hcv_mean_shift(hcv_matrix):
    model = MeanShift().fit(hcv_matrix)
    assert round(model.bandwidth_, 3) == 1.902
    assert cluster_sizes(model.labels_).tolist() == [610, 3, 1, 1]


@pytest.mark.parametrize(("m", "coincide"), [(1.5, False), (2, True), (3, True)])
def test_hcv_fuzzy_centres(hcv_cohort, m, coincide):
    result = harness.evaluate(
        hcv_cohort, "fuzzy_cmeans", preprocess=LOG, protocol=NO_RESAMPLES, n_clusters=2, m=m
    )
    assert ("coinciding_centres" in [flag.code for flag in result.flags]) == coincide
    assert abs(result.metrics["ari"]) < 0.05


def test_hcv_kmedians(hcv_cohort, hcv_matrix):
    model = KMedians(2, random_state=0).fit(hcv_matrix)
    assert round(model.inertia_, 2) == 4402.79
    assert ari(hcv_cohort.truth, model.labels_) == approx(0.01, abs=0.01)


def test_phenotypes_kmeans():
    results = over_seeds("phenotypes", "kmeans", 30)
    assert (scores(results, "n_clusters") == 3).all()
    assert scores(results, "silhouette").mean() == approx(0.49, abs=0.01)
    assert 0.865 <= scores(results, "ari").min() <= scores(results, "ari").max() < 0.975
    stability = harness.evaluate(generated.phenotypes(), "kmeans").metrics["stability"]
    assert stability == approx(0.99, abs=0.01)


def test_crescents_dbscan():
    agreement = scores(over_seeds("crescents", "dbscan", 20), "ari")
    assert agreement.mean() == approx(0.88, abs=0.01)
    assert round(agreement.min(), 2) >= 0.85


def test_crescents_defeat_the_silhouette():
    """Unguarded, it prefers a few dense specks; even guarded it never finds the arcs."""
    agreement = []
    for result in over_seeds("crescents", "dbscan", 20, objective="silhouette"):
        X, truth = result.prepared.points.X, result.cohort.truth
        fits = [
            DBSCAN(eps, min_samples=size).fit_predict(X)
            for eps in np.linspace(0.05, 0.5, 10)
            for size in (5, 10, 20)
        ]
        best = max(fits, key=lambda labels: np.nan_to_num(silhouette(X, labels), nan=-1))
        agreement.append(ari(truth, best))
        assert result.metrics["ari"] < 0.5
    assert np.mean(agreement) == approx(-0.01, abs=0.02)


def test_gaussian_null_looks_stable():
    metrics = harness.evaluate(generated.gaussian_null(), "kmeans", n_clusters=2).metrics
    assert metrics["silhouette"] == approx(0.38, abs=0.02)
    assert metrics["stability"] == approx(0.96, abs=0.03)


def test_icu_silhouette_merges_two_groups():
    result = harness.evaluate(generated.icu(), "kmeans", protocol={"gap_references": 0})
    assert result.params["n_clusters"] == 2
    assert result.advice.silhouettes[1:3] == approx([0.43, 0.33], abs=0.02)


def test_icu_outliers_form_a_cluster():
    result = harness.evaluate(generated.icu_outliers(), "dbscan", eps=2.5, min_samples=10)
    extreme = (result.cohort.truth == "extreme").to_numpy()
    assert extreme.sum() == 30
    assert np.array_equal(result.labels, extreme)


def test_subtypes_kmeans():
    metrics = harness.evaluate(generated.subtypes(), "kmeans", preprocess={"pca": 10}).metrics
    assert (metrics["n_clusters"], metrics["ari"]) == (4, 1.0)
    assert metrics["silhouette"] == approx(0.41, abs=0.01)


def test_complete_linkage_heights():
    rows = [(2, 6), (3, 7), (14, 15), (15, 14), (8, 30)]
    heights = Agglomerative(2, linkage="complete").fit(rows).merges_[:, 2]
    assert heights.round(2).tolist() == [1.41, 1.41, 15.26, 24.74]
