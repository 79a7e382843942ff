import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import cdist
from sklearn import metrics as theirs

import harness
from harness import metrics
from harness.core.errors import HarnessError
from harness.core.partition import Partition
from harness.geometry.points import Points
from harness.metrics import blocked
from tests.support import NO_RESAMPLES, blobs

INTERNAL = [metrics.silhouette, metrics.dunn, metrics.calinski_harabasz, metrics.davies_bouldin]


def case(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(20, 1500)
    return rng.normal(size=(n, rng.integers(1, 30))), rng.integers(rng.integers(2, 12), size=n)


@pytest.mark.parametrize("seed", range(8))
def test_scores_match_scikit_learn(seed):
    X, labels = case(seed)
    distances, same = cdist(X, X), labels[:, None] == labels
    assert metrics.silhouette_samples(X, labels) == approx(
        theirs.silhouette_samples(distances, labels, metric="precomputed")
    )
    assert metrics.dunn(X, labels) == approx(distances[~same].min() / distances[same].max())
    assert metrics.calinski_harabasz(X, labels) == approx(theirs.calinski_harabasz_score(X, labels))
    assert metrics.davies_bouldin(X, labels) == approx(theirs.davies_bouldin_score(X, labels))
    truth = np.where(X[:, 0] > 0, labels, -1)
    assert metrics.ari(truth, labels) == approx(theirs.adjusted_rand_score(truth, labels))
    assert metrics.nmi(truth, labels) == approx(
        theirs.normalized_mutual_info_score(truth, labels, average_method="max")
    )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(("n", "n_features", "k"), [(17, 1, 9), (600, 70, 3), (2100, 2, 40)])
def test_separation_of_wide_tables_and_tiny_clusters_with_noise(n, n_features, k, metric):
    rng = np.random.default_rng(n)
    X, labels = rng.normal(size=(n, n_features)), rng.integers(-1, k, size=n)
    kept = labels >= 0
    distances = cdist(X[kept], X[kept], metric.replace("manhattan", "cityblock"))
    widths = theirs.silhouette_samples(distances, labels[kept], metric="precomputed")
    same = labels[kept][:, None] == labels[kept]
    assert metrics.silhouette_samples(X, labels, metric)[kept] == approx(widths)
    assert metrics.dunn(X, labels, metric) == approx(distances[~same].min() / distances[same].max())


@pytest.mark.parametrize("score", INTERNAL)
def test_names_order_and_noise_do_not_matter(score):
    X, labels = case(0)
    expected = approx(score(X, labels))
    assert score(X, labels * 3 + 7) == expected
    assert score(X, [f"group {label}" for label in labels]) == expected
    assert score(X[::-1], labels[::-1]) == expected
    assert score(np.vstack([X, X[:9] + 50]), [*labels, *[-1] * 9]) == expected


@pytest.mark.parametrize("score", INTERNAL)
@pytest.mark.parametrize("labels", [[0] * 6, [-1] * 6, [0, 0, 0, -1, -1, -1], range(6)], ids=str)
def test_undefined_is_nan(score, labels):
    assert np.isnan(score(case(0)[0][:6], list(labels)))


def test_rows_with_missing_truth_are_left_out():
    assert metrics.ari(["a", "a", None, "b", "b"], [0, 0, 0, 1, 1]) == 1


def test_a_run_has_no_agreement_with_a_truth_of_one_class():
    result = harness.evaluate(blobs(0)[0], "kmeans", truth=["a"] * 120, protocol=NO_RESAMPLES)
    assert not {"ari", "nmi", "ari_best_candidate", "ari_lost"} & set(result.metrics)
    assert result.scores.undefined["nmi"] == "the truth has only one class"


def test_a_run_sums_up_the_stability_of_its_clusters():
    result = harness.evaluate(blobs(0)[0], "kmeans", n_clusters=4, protocol={"n_resamples": 10})
    jaccards = [cluster.stability for cluster in result.clusters]
    assert result.metrics["stability_min"] == min(jaccards) < 0.9 < max(jaccards)
    assert result.metrics["stability"] == approx(np.mean(jaccards))


@pytest.mark.parametrize("metric", metrics.INTERNAL, ids=lambda metric: metric.key)
def test_as_an_objective_each_score_prefers_the_true_groups(metric):
    X, truth = blobs(0)
    true, mixed = Partition(truth), Partition(np.sort(truth))
    assert metric.objective(Points(X), true) > metric.objective(Points(X), mixed)


def test_davies_bouldin_is_undefined_for_clusters_with_one_mean():
    assert np.isnan(metrics.davies_bouldin([[-1], [1], [-2], [2]], [0, 0, 1, 1]))


def test_bad_input_is_named():
    with pytest.raises(HarnessError, match="3 labels for 2 rows"):
        metrics.silhouette([[0], [1]], [0, 1, 1])
    with pytest.raises(HarnessError, match=r"X\[1, 0\] is missing"):
        metrics.dunn([[0], [np.nan]], [0, 1])


def test_the_blocked_silhouette_covers_the_exact_one():
    X, labels = blobs(0, n=24_000, apart=3)
    X[:5] += 40  # Fewer rows than there are blocks.
    labels[:5], labels[30:40] = 3, -1
    estimate, (low, high) = blocked.blocked_separation(Points(X), labels, seed=0)
    assert low < metrics.silhouette(X, labels) < high < low + 0.05
    assert estimate.widths == approx(metrics.silhouette_samples(X, labels), abs=0.1, nan_ok=True)
    assert estimate.dunn >= metrics.dunn(X, labels)
