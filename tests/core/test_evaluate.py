"""Tuning and evaluation through the Python interface."""

import numpy as np
import pandas as pd
import pytest
from sklearn import cluster
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics import silhouette_score

import harness
from harness.algorithms import KMeans
from harness.cohorts import generated
from harness.core.errors import HarnessError
from harness.core.partition import Partition
from harness.search.defects import defect
from tests.support import ALGORITHMS, NO_RESAMPLES, ROOT, blobs, same_partition

FEW = {"n_resamples": 8}


def codes(result):
    return {flag.code for flag in result.flags}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_labels_depend_on_the_seed_alone(algorithm, monkeypatch):
    """Not on the truth, the number of threads or an earlier call."""
    cohort = generated.phenotypes(n=150)
    frame = cohort.features.assign(group=cohort.truth)
    first = harness.evaluate(frame, algorithm, "group", seed=3, protocol=FEW)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    frame["group"] = np.random.default_rng(0).permutation(cohort.truth)
    second = harness.evaluate(frame, algorithm, "group", seed=3, protocol=FEW)
    assert np.array_equal(first.labels, second.labels)
    assert (first.params, first.clusters) == (second.params, second.clusters)
    assert first.metrics["ari"] > 0.3 > second.metrics["ari"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_chosen_parameters_repeat_the_result(algorithm):
    X, truth = blobs(0)
    tuned = harness.evaluate(X, algorithm, truth, protocol=NO_RESAMPLES)
    fixed = harness.evaluate(X, tuned.algorithm, protocol=NO_RESAMPLES, **tuned.params)
    assert fixed.clustering.search is None
    assert np.array_equal(tuned.labels, fixed.labels)
    assert tuned.metrics["ari"] > 0.9
    sizes = [c.size for c in tuned.clusters]
    assert sizes == sorted(sizes, reverse=True) == np.bincount(tuned.labels + 1)[1:].tolist()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("shape", ["ten rows", "one column", "two values", "wide", "collinear"])
def test_odd_shapes_get_the_right_silhouette_or_a_reason(algorithm, shape):
    rng = np.random.default_rng(0)
    X = {
        "ten rows": rng.normal(size=(10, 2)),
        "one column": rng.normal(size=(60, 1)),
        "two values": np.repeat([[0.5, 1.5], [2.5, 4.5]], 20, axis=0),
        "wide": rng.normal(size=(12, 40)),
        "collinear": rng.normal(size=(60, 1)) * [1, 2, -1],
    }[shape]
    result = harness.evaluate(X, algorithm, protocol=FEW)
    X, labels = result.prepared.points.X, result.labels
    clustered, k = labels >= 0, labels.max() + 1
    assert [c.size for c in result.clusters] == np.bincount(labels[clustered]).tolist()
    if k < 2:
        assert "fewer than two" in result.undefined["silhouette"]
    else:
        expected = silhouette_score(X[clustered], labels[clustered])
        assert result.metrics["silhouette"] == pytest.approx(expected, abs=1e-6)


def test_a_given_value_is_fixed_and_the_rest_is_tuned():
    result = harness.evaluate(generated.crescents(), "dbscan", protocol=NO_RESAMPLES, min_samples=7)
    assert result.params["min_samples"] == 7
    assert {tuple(trial.params) for trial in result.clustering.search.trials} == {("eps",)}


def test_a_small_range_is_enumerated():
    search = harness.evaluate(blobs(0)[0], "kmeans", protocol=NO_RESAMPLES).clustering.search
    assert [trial.params["n_clusters"] for trial in search.trials] == list(range(2, 11))


@pytest.mark.parametrize("algorithm", ["dbscan", "mean_shift"])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_ranges_follow_the_scale_of_the_data(algorithm, unit):
    X, truth = blobs(0)
    result = harness.evaluate(
        X * unit, algorithm, truth, preprocess={"scale": "none"}, protocol=NO_RESAMPLES
    )
    assert result.metrics["ari"] > 0.95


@pytest.mark.parametrize(
    ("labels", "code"),
    [
        ([0] * 100, "one_cluster"),
        ([0] * 20 + [1] * 20 + [-1] * 60, "mostly_noise"),
        ([0] * 99 + [1], "stray_split"),
        (np.arange(100) // 2, "fragmented"),
        ([0] * 50 + [1] * 49 + [2], None),
    ],
)
def test_degenerate_partitions(labels, code):
    assert getattr(defect(Partition(np.array(labels))), "code", None) == code


def test_a_stray_row_cannot_win_the_search():
    X, truth = blobs(0, k=2)
    X[0] = 500
    untamed = {"scale": "standard"}
    result = harness.evaluate(X, "kmeans", truth, preprocess=untamed, protocol=NO_RESAMPLES)
    assert result.clustering.search.trials[0].defect.code == "stray_split"
    assert result.metrics["ari"] > 0.95
    assert "tiny_cluster" in codes(result)


def test_without_a_valid_trial_the_run_finishes_and_says_why():
    result = harness.evaluate(blobs(0)[0], "dbscan", eps=1e-6)
    (flag,) = (flag for flag in result.flags if flag.code == "no_valid_trial")
    assert "mostly noise" in flag.message
    assert not result.labels.any()
    assert {"silhouette", "stability"} <= result.undefined.keys() - result.metrics.keys()


class Fussy(ClusterMixin, BaseEstimator):
    def __init__(self, n_clusters=2):
        self.n_clusters = n_clusters

    def fit(self, X):
        if self.n_clusters % 2 == 0:
            raise RuntimeError("odd numbers only")
        self.labels_ = KMeans(self.n_clusters, random_state=0).fit_predict(X) * 10 + 5
        X[:] = 0  # A careless estimator must not reach the data that others use.
        return self


def test_a_failing_trial_does_not_end_the_search():
    X, truth = blobs(0)
    estimator = Fussy()
    result = harness.evaluate(X, estimator, truth, protocol=FEW, space={"n_clusters": [2, 3, 4, 5]})
    assert (result.params, result.metrics["ari"]) == ({"n_clusters": 3}, 1)
    assert vars(estimator) == {"n_clusters": 2}
    with pytest.raises(HarnessError, match="odd numbers only"):
        harness.evaluate(X, estimator, space={"n_clusters": [2, 4]})


def test_the_objective_is_configurable():
    cohort = generated.icu()
    result = harness.evaluate(cohort, "gmm", protocol=NO_RESAMPLES, objective="silhouette")
    assert result.params["n_clusters"] == 2
    assert harness.evaluate(cohort, "gmm", protocol=NO_RESAMPLES).params["n_clusters"] == 3
    with pytest.raises(HarnessError, match="bic does not apply to kmeans"):
        harness.evaluate(cohort, "kmeans", objective="bic")


def test_truth_given_as_values_is_never_a_feature():
    X, truth = blobs(0)
    frame = pd.DataFrame(X, columns=list("abc"), index=range(500, 620)).assign(group=truth)
    for given in (frame["group"], truth, frame["group"] > 0):
        result = harness.evaluate(frame, "kmeans", given, protocol=NO_RESAMPLES)
        assert list(result.cohort.features) == list("abc")


def test_a_cluster_that_follows_missingness_is_flagged():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
    frame.loc[:59, "b"] += 8
    frame.loc[:59, "a"] = np.nan
    assert "follows_missingness" in codes(harness.evaluate(frame, "kmeans", protocol=NO_RESAMPLES))


@pytest.mark.parametrize("algorithm", ["kmeans", "gmm", "agglomerative", "dbscan", "mean_shift"])
def test_a_long_table_is_sampled_and_every_row_is_labelled(algorithm):
    X, truth = blobs(0, n=3000, apart=12)
    result = harness.evaluate(X, algorithm, truth, protocol={**FEW, "max_rows": 300})
    assert "sampled" in codes(result)
    assert result.metrics["ari"] > 0.95
    assert result.metrics["stability_min"] > 0.9


def test_a_given_eps_keeps_its_meaning_on_a_long_table():
    X, _ = blobs(0, n=2000)
    result = harness.evaluate(
        X, "dbscan", eps=0.5, min_samples=8, preprocess={"scale": "none"},
        protocol={**FEW, "max_rows": 300},
    )  # fmt: skip
    assert same_partition(result.labels, cluster.DBSCAN(0.5, min_samples=8).fit_predict(X))


def test_stability_of_other_estimators():
    X, _ = blobs(0)
    assert harness.bootstrap_stability(X, cluster.KMeans(3, n_init=5), 10).tolist() == [1, 1, 1]
    assert np.isnan(harness.bootstrap_stability(X, KMeans(1))).all()
    ours = harness.bootstrap_stability(X, harness.algorithms.DBSCAN(1.0), 10)
    assert harness.bootstrap_stability(X, cluster.DBSCAN(1.0), 10) == pytest.approx(ours)


def test_the_gap_allows_one_cluster():
    rng = np.random.default_rng(0)
    assert harness.advise(rng.random((200, 2)), n_references=20).gap.k == 1
    assert harness.advise(blobs(0)[0], n_references=20).gap.k == 3


def test_evaluate_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    harness.evaluate(blobs(0)[0], protocol=FEW)
    assert list(tmp_path.iterdir()) == []


def test_the_documented_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], {})
    assert "001002" in capsys.readouterr().out


def test_a_search_never_parts_identical_rows():
    X = np.repeat([[0.0, 1], [1, 0], [4, 4]], [40, 30, 30], axis=0)
    result = harness.evaluate(X, "spectral", protocol=NO_RESAMPLES)
    assert all(len(set(result.labels[part])) == 1 for part in np.split(np.arange(100), [40, 70]))
    defects = {trial.defect.code for trial in result.clustering.search.trials if trial.defect}
    assert "parted_copies" in defects
