"""`auto`, and the label-free score that it chooses by."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import harness
from benchmarks import cohorts, families
from benchmarks.suite import agreement, is_real, read_suite
from harness.cohorts import generated
from harness.geometry.points import Points
from harness.metrics import ari
from harness.search.borders import borders
from tests.support import ALGORITHMS, NO_RESAMPLES, ROOT, blobs


@pytest.mark.parametrize(
    ("name", "least", "k"),
    [("phenotypes", 0.87, 3), ("crescents", 0.83, 2), ("subtypes", 0.98, 4), ("icu", 0.8, 3)],
)
def test_the_cohorts_on_ten_seeds(name, least, k):
    for seed in range(10):
        cohort, preprocess = families.built_in(name, seed)
        labels = harness.select(cohort, seed, preprocess=preprocess).labels
        assert ari(cohort.truth, labels) >= least
        assert labels.max() + 1 == k


def test_the_suite(shared):
    scores = {
        name: agreement(harness.select(X).labels, references)
        for name, X, references in read_suite(shared("suite"))
    }
    assert np.mean(list(scores.values())) >= 0.82
    assert np.mean([score for name, score in scores.items() if is_real(name)]) >= 0.58


def test_a_choice_has_a_reason_and_runners_up():
    result = harness.evaluate(generated.phenotypes(), protocol=NO_RESAMPLES)
    choice = result.selection
    assert np.array_equal(choice.labels, harness.select(generated.phenotypes()).labels)
    assert choice.separated and "borders" in choice.reason
    scores = [choice.score, *(other.score for other in choice.runners_up)]
    assert scores == sorted(scores, reverse=True) and scores[0] == result.metrics["score"]
    tried = {trial.algorithm for trial in result.clustering.search.trials}
    assert tried == set(ALGORITHMS) - {"auto", "kmedoids", "given"}
    lost = result.metrics["ari_best_candidate"] - result.metrics["ari"]
    assert result.metrics["ari_lost"] == pytest.approx(lost)


def test_a_given_number_of_clusters_is_kept():
    assert harness.select(generated.phenotypes(), n_clusters=2).labels.max() == 1


def test_gower_keeps_the_candidates_that_can_use_it():
    X, truth = blobs(0)
    result = harness.evaluate(
        X, "auto", truth, preprocess={"distance": "gower"}, protocol=NO_RESAMPLES
    )
    tried = {trial.algorithm for trial in result.clustering.search.trials}
    assert "kmedoids" in tried and "kmeans" not in tried
    assert result.metrics["ari"] == 1


@pytest.mark.parametrize("n_features", [2, 6])
@pytest.mark.parametrize("seed", range(3))
def test_a_yes_no_column_does_not_decide_the_clusters(n_features, seed):
    X, truth = blobs(seed, n=400, n_features=n_features, k=2, apart=4)
    frame = pd.DataFrame(X).assign(sex=np.random.default_rng(seed).choice(["F", "M"], 400))
    assert ari(truth, harness.select(frame).labels) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_group_in_a_long_table_is_found(seed):
    X = np.random.default_rng(seed).normal(size=(40_000, 11))
    X[:200] += 3
    labels = harness.select(X, seed).labels
    assert ari(np.arange(len(X)) < 200, labels) > 0.9


def test_the_score_orders_true_merged_and_sliced_partitions():
    X, truth = blobs(0, n=600)
    sliced = np.where((truth == 0) & (X[:, 1] > 0), 3, truth)
    true, merged, cut = (borders(Points(X), labels).score for labels in (truth, truth % 2, sliced))
    assert true > max(merged, cut)
    assert borders(Points(X * 1e6 + 5), 2 - truth).score == pytest.approx(true)
    assert np.isnan(borders(Points(X), np.random.default_rng(0).permutation(truth)).score)
    assert np.isnan(borders(Points(X), 0 * truth).score)


def skewed_cohort(seed, n=500):
    """One population: a severity factor in long-tailed values, with a category and gaps."""
    rng = np.random.default_rng(seed)
    severity = rng.normal(size=(n, 1))
    frame = pd.DataFrame(np.exp(0.7 * severity + rng.normal(size=(n, 5))), columns=list("abcde"))
    frame.loc[rng.random(n) < 0.4, ["c", "d", "e"]] = np.nan
    return frame.assign(sex=rng.choice(["F", "M"], n))


@pytest.mark.parametrize("seed", range(4))
def test_without_groups_the_answer_is_strata_with_no_sliver(seed):
    frame = skewed_cohort(seed)
    choice = harness.select(frame)
    assert not choice.separated and -0.3 < choice.score <= 0
    assert np.bincount(choice.labels[choice.labels >= 0]).min() >= 0.05 * len(frame)
    assert max(ari(frame["sex"], choice.labels), ari(frame["c"].isna(), choice.labels)) < 0.2


def test_stray_rows_are_noise():
    X, truth = blobs(0, n=300, k=2)
    X[:2, 1] += 40
    labels = harness.select(X, preprocess={"scale": "none"}).labels
    assert labels.max() == 1 and ari(truth[2:], labels[2:]) == 1


def test_alternatives_are_distinct_and_their_settings_take_them():
    rng = np.random.default_rng(0)
    fine = np.arange(400) % 4
    X = rng.normal(size=(400, 3)) + np.c_[30 * (fine // 2), 30 * (fine // 2), 8 * (fine % 2)]
    choice = harness.select(X)
    first, *others = choice.alternatives
    assert np.array_equal(first.labels, choice.labels) and ari(fine, first.labels) == 1
    assert max(ari(fine // 2, other.labels) for other in others) == 1
    for a, b in combinations(choice.alternatives, 2):
        assert ari(a.labels, b.labels) < 0.6
    for other in others:
        taken = harness.evaluate(X, other.algorithm, protocol=NO_RESAMPLES, **other.params)
        assert np.array_equal(taken.labels, other.labels)
        assert taken.metrics["score"] == pytest.approx(other.score)


def test_no_alternative_has_a_cluster_of_stray_rows():
    frame = pd.read_csv(ROOT / "tests/tables/awkward/one_outlier.csv")
    assert all(np.bincount(a.labels).min() >= 5 for a in harness.select(frame).alternatives)


def test_no_single_method_outscores_auto_on_a_setting_that_auto_tried():
    frame = skewed_cohort(0)
    best = harness.select(frame).score
    for algorithm in ("kmeans", "agglomerative", "spectral"):
        own = harness.evaluate(frame, algorithm, n_clusters=2, protocol=NO_RESAMPLES)
        assert own.metrics["score"] <= best


def test_a_search_that_ends_at_its_share_of_the_rows_says_so():
    X, _ = blobs(0, n=40, k=8, apart=30)
    space = {"n_clusters": {"low": 2, "high": 20, "max_share": 0.2}}
    result = harness.evaluate(X, "kmeans", space=space, protocol=NO_RESAMPLES)
    (flag,) = (flag for flag in result.flags if flag.code == "at_search_limit")
    assert "tried, 8" in flag.message and "max_share" in flag.message


def test_the_labelled_cohorts(shared):
    agreements = [
        [ari(truth, answer.labels) for answer in harness.select(frame).alternatives]
        for _, frame, truth in cohorts.labelled(shared("cohorts"))
    ]
    assert np.mean([own[0] for own in agreements]) >= 0.52
    assert np.mean([max(own) for own in agreements]) >= 0.60


def test_the_survival_cohorts_have_no_slivers(shared):
    for _, frame in cohorts.survival(shared("cohorts")):
        labels = harness.select(frame).labels
        assert np.bincount(labels[labels >= 0]).min() >= 0.05 * len(frame)
