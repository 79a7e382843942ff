"""Agreement with R on small generated cohorts, from the values that make_values.R wrote."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import harness
from harness import metrics
from harness.algorithms import DBSCAN, Agglomerative, FuzzyCMeans, GaussianMixture, KMeans, KMedoids
from harness.core.labels import number_by_size
from tests.support import same_partition

HERE = Path(__file__).parent
VALUES = json.loads((HERE / "values.json").read_text())
pytestmark = pytest.mark.parametrize("name", VALUES["cohorts"])


def cohort(name):
    table = pd.read_csv(HERE / f"{name}.csv")
    truth = table.pop("truth")
    return table.to_numpy(float), truth, VALUES["cohorts"][name]


def exact(value):
    return approx(value, rel=1e-8, abs=1e-10)


@pytest.mark.parametrize("partition", ["kmeans", "dbscan"])
def test_scores(name, partition):
    X, truth, r = cohort(name)
    labels, r = np.array(r[partition]["labels"]), r[partition]
    assert metrics.silhouette_samples(X, labels)[labels >= 0] == exact(r["widths"])
    assert metrics.silhouette(X, labels) == exact(np.mean(r["widths"]))
    assert metrics.silhouette(X, labels, "manhattan") == exact(r["manhattan_silhouette"])
    assert metrics.dunn(X, labels) == exact(r["dunn"])
    assert metrics.calinski_harabasz(X, labels) == exact(r["calinski_harabasz"])
    assert metrics.ari(truth, labels) == exact(r["ari"])
    assert metrics.nmi(truth, labels) == exact(r["nmi"])


def test_centres(name):
    X, _, r = cohort(name)
    assert KMeans(3, random_state=0).fit(X).inertia_ == exact(r["kmeans"]["within"])
    # R's PAM makes one start, so it may stop a little short.
    assert 0.97 < KMedoids(3, random_state=0).fit(X).inertia_ / r["pam_total"] < 1 + 1e-8


def test_dbscan(name):
    X, _, r = cohort(name)
    expected = number_by_size(np.array(r["dbscan"]["labels"]))[0]
    assert np.array_equal(DBSCAN(r["eps"], min_samples=4).fit_predict(X), expected)
    assert harness.k_distances(X, 4).values == exact(sorted(r["k_distances"]))


def test_trees(name):
    X, _, r = cohort(name)
    tied = name == "icu_tied"  # Only single linkage's heights are then the same in any order.
    for linkage in ["single"] if tied else r["trees"]:
        model = Agglomerative(3, linkage=linkage).fit(X)
        assert model.merges_[:, 2] == exact(r["trees"][linkage]["heights"])
        assert tied or same_partition(model.labels_, r["trees"][linkage]["labels"])


def test_fuzzy_cmeans(name):
    X, _, r = cohort(name)
    model = FuzzyCMeans(3, m=1.5, init=X[[0, 29, 59]] + 0.1, tol=1e-10, max_iter=10_000).fit(X)
    assert model.objective_ == exact(r["fuzzy"]["objective"])
    centres = np.sort(r["fuzzy"]["centres"], axis=0)
    assert np.sort(model.cluster_centers_, axis=0) == approx(centres, abs=1e-5)


def test_the_bic_counts_parameters_as_mclust_does(name):
    X, _, r = cohort(name)
    for shape, bic in r["one_normal_bic"].items():
        assert -GaussianMixture(1, covariance_type=shape).fit(X).bic_ == approx(bic, rel=1e-7)


def test_gap(name):
    X, _, r = cohort(name)
    gap, errors = harness.advise(X).gap, np.array(r["gap"]["errors"])
    allowed = 4 * errors * np.sqrt(1 / 100 + 1 / 500)
    assert (np.abs(gap.values[:6] - r["gap"]["values"]) <= allowed).all()
    assert gap.standard_errors[:6] == approx(errors, rel=0.32)  # 4 s.e. of a ratio of two sds


@pytest.mark.parametrize("method", ["kmeans", "ward", "dbscan"])
def test_stability_within_four_standard_errors(name, method):
    X, _, r = cohort(name)
    density = DBSCAN(r["eps"], min_samples=4)
    estimator = {"kmeans": KMeans(3), "ward": Agglomerative(3), "dbscan": density}[method]
    r, n = r["stability"][method], VALUES["n_resamples"]
    order = number_by_size(np.array(r["labels"]))[1]
    ours = harness.bootstrap_stability(X, estimator, n_resamples=n)
    allowed = 4 * np.array(r["sd"])[order] * np.sqrt(2 / n)
    assert (np.abs(ours - np.array(r["jaccard"])[order]) <= allowed).all()
