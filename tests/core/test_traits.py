"""What algorithms say about themselves, and what is inferred for a plug-in."""

import json
from functools import partial

import numpy as np
import pytest
from sklearn import cluster, mixture
from sklearn.base import BaseEstimator, ClusterMixin

import harness
from harness import algorithms
from harness.algorithms.base import Clusterer
from harness.algorithms.fitting import configured, fit, restored_rule
from harness.algorithms.rules import rule_of, saved_rule
from harness.algorithms.traits import traits_of
from harness.analysis.stability import NOT_DRAWN, best_matches, bootstrap, reading
from harness.core.errors import HarnessError
from harness.geometry.points import Points
from tests.support import blobs

EXPORTS = [getattr(algorithms, name) for name in algorithms.__all__]
BUILT_IN = [kind for kind in EXPORTS if issubclass(kind, Clusterer)]


class BySign(ClusterMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.labels_ = self.predict(X)
        return self

    def predict(self, X):
        return np.where(X[:, 1] > 0.5, "high", "low")


@pytest.mark.parametrize("kind", BUILT_IN)
def test_traits_name_real_parameters_and_a_work(kind):
    traits, parameters = kind.traits, {*kind().get_params(), None}
    assert {*traits.size_dependent, traits.needs_every_row} <= parameters
    assert traits.citation.cited[-4:] in traits.citation.entry


def test_a_plug_in_is_not_cited_as_its_namesake():
    traits = traits_of(cluster.KMeans())
    assert (traits.name, traits.citation) == ("sklearn.cluster.KMeans", None)


@pytest.mark.parametrize(
    ("estimator", "given"),
    [
        (algorithms.DBSCAN(), "eps"),
        (cluster.DBSCAN(), "eps"),
        (algorithms.HDBSCAN(), "min_cluster_size"),
        (cluster.HDBSCAN(), "min_cluster_size"),
        (cluster.OPTICS(), "min_samples"),
    ],
    ids=str,
)
def test_a_given_density_threshold_takes_every_row(estimator, given):
    traits = traits_of(estimator)
    assert traits.rows_to_fit(12_000, 3000, tuned=[]) == 12_000
    assert traits.rows_to_fit(12_000, 3000, tuned=[given]) == 3000
    with pytest.raises(HarnessError, match=f"given {given} takes at most"):
        traits.rows_to_fit(10**6, 3000, tuned=[])


@pytest.mark.parametrize(
    ("estimator", "kind"),
    [
        (algorithms.KMedians(3), "centre"),
        (algorithms.FuzzyCMeans(3), "fuzzy"),
        (algorithms.GaussianMixture(3), "mixture"),
        (cluster.KMeans(3), "centre"),
        (mixture.GaussianMixture(3), "mixture"),
    ],
    ids=str,
)
def test_a_saved_rule_labels_new_rows_as_predict_does(estimator, kind):
    X, new = blobs(0, apart=3)[0], blobs(1, n=2000, apart=3)[0]
    partition = fit(configured(estimator, {}, seed=0), Points(X))
    rule = rule_of(partition, Points(X))
    labels = saved_rule(rule.kind, rule.settings, rule.arrays).apply(Points(new), None)[0]
    numbers = dict(zip(partition.estimator.predict(X), partition.labels, strict=True))
    assert rule.kind == kind
    assert labels.tolist() == [numbers[label] for label in partition.estimator.predict(new)]


def test_any_other_predict_is_followed():
    points, new = Points(blobs(0)[0]), blobs(1, n=2000)[0]
    labels = rule_of(fit(BySign(), points), points).apply(Points(new), None)[0]
    assert np.array_equal(labels, new[:, 1] > 0.5)


def test_a_saved_plug_in_gets_its_predict_back_only_from_the_same_fit():
    points, new = Points(blobs(0, apart=1)[0]), Points(blobs(1, n=2000, apart=1)[0])
    estimator, params = cluster.BisectingKMeans(), {"n_clusters": 6}
    partition = fit(configured(estimator, params, seed=7), points)
    live = rule_of(partition, points)
    saved = saved_rule(live.kind, json.loads(json.dumps(live.settings)), live.arrays)
    again = restored_rule(saved, estimator, params, points, partition.labels)
    assert np.array_equal(again.apply(new, None)[0], live.apply(new, None)[0])
    assert restored_rule(saved, estimator, {"n_clusters": 5}, points, partition.labels) is saved


@pytest.mark.parametrize("kind", [algorithms.HDBSCAN, partial(cluster.HDBSCAN, copy=True)])
@pytest.mark.parametrize(("size", "n_far"), [(20, 25), (10, 13), (5, 25)])
def test_resampling_neither_thins_nor_shatters_dense_clusters(kind, size, n_far):
    """Dropped repeats dissolve the small cluster, and exact ones split the large at size 5."""
    X = blobs(0, n=300, n_features=2, k=2, apart=10)[0]
    X = np.vstack([X, X[: 2 * n_far : 2] / 2 + [0, 40]])
    *large, small = harness.bootstrap_stability(X, kind(size), n_resamples=40)
    assert len(large) == 2 and min(large) > 0.9 and small > 0.7


def test_a_plugged_in_dbscan_is_resampled_as_ours():
    X = blobs(0, n_features=2, apart=4)[0]
    ours, theirs = (
        harness.bootstrap_stability(X, kind(0.6), n_resamples=10)
        for kind in (algorithms.DBSCAN, cluster.DBSCAN)
    )
    assert len(ours) > 1 and ours == pytest.approx(theirs)


def test_each_resample_keeps_its_labels():
    X, truth = blobs(0)
    labels = bootstrap(Points(X), algorithms.KMeans(3), truth, 3, 20, seed=0).resample_labels
    assert (labels.shape, labels.dtype) == ((20, len(X)), np.int8)
    assert np.mean(labels == NOT_DRAWN) == pytest.approx(np.exp(-1), abs=0.03)
    for found in labels:
        drawn = found != NOT_DRAWN
        assert len(set(zip(found[drawn], truth[drawn], strict=True))) == 3


def test_a_cluster_that_turns_to_noise_has_no_match_and_no_row_that_stayed():
    original, found = np.array([0, 0, 0, 1, 1, -1]), np.array([0, 0, 1, -1, -1, 0])
    jaccards, stayed = best_matches(original, found, 3)
    assert (jaccards.tolist(), stayed[:5].tolist()) == ([0.5, 0, 0], [1, 1, 0, 0, 0])


def test_noise_has_no_stayed_share():
    X, labels = blobs(0)
    labels[:4] = -1
    shares = bootstrap(Points(X), algorithms.KMeans(3), labels, 3, 20, seed=0).stayed_share
    assert np.isnan(shares[:4]).all() and (shares[4:] == 1).all()


def test_a_resample_with_too_few_rows_counts_as_failed():
    X, labels = np.arange(10.0)[:, None], np.arange(10) % 7
    stability = bootstrap(Points(X), algorithms.KMeans(7), labels, 7, 20, seed=0)
    failed = (stability.resample_labels == NOT_DRAWN).all(axis=1)
    assert 0 < failed.sum() == stability.n_failed < 20 and not stability.jaccards[failed].any()


def test_stability_is_read_in_hennigs_bands():
    assert [reading(jaccard) for jaccard in (0.85, 0.849, 0.75, 0.749, 0.6, 0.599)] == [
        "highly stable",
        *["stable"] * 2,
        *["a pattern with doubtful members"] * 2,
        "not to be trusted",
    ]
