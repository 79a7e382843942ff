"""Latent classes. The reference log-likelihoods are StepMix 3.0's, each the best of 20 starts."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import harness
from harness.algorithms import LatentClass
from harness.metrics import ari
from tests.support import NO_RESAMPLES

STEPMIX_MIXED = [-2540.962, -2326.745, -2133.836]
STEPMIX_VOTES = [-4407.773, -3104.698, -2959.439, -2892.399, -2830.435, -2796.884]


def mixed(seed=0, n=300):
    """Three classes in two numbers, a three-level category and three yes/no items; 10% missing."""
    rng = np.random.default_rng(seed)
    truth = np.arange(n) % 3
    agrees = rng.random((n, 4)) < 0.85
    frame = pd.DataFrame(
        {
            "a": rng.normal(3.0 * truth, 1 + truth / 4),
            "b": rng.normal(50 + 20.0 * (truth == 1), 8),
            "site": np.array([*"xyz"])[np.where(agrees[:, 3], truth, rng.integers(3, size=n))],
            **{f"q{c}": np.where(agrees[:, c] == (truth == c), "yes", "no") for c in range(3)},
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1), truth


@pytest.mark.parametrize("k", [1, 2, 3])
def test_the_likelihood_of_mixed_columns_with_gaps_is_stepmix_s(k):
    model = LatentClass(k, shrinkage=0, random_state=0).fit(mixed()[0])
    assert model.log_likelihood_ == approx(STEPMIX_MIXED[k - 1], abs=0.01)
    n_parameters = k * (2 * 2 + 2 + 3) + k - 1
    assert model.bic_ == approx(n_parameters * np.log(300) - 2 * model.log_likelihood_)


def test_the_likelihood_of_the_votes_is_stepmix_s(shared):
    votes = pd.read_csv(shared("cohorts/labelled/votes.csv")).drop(columns="truth")
    fits = [LatentClass(k, shrinkage=0, random_state=0).fit(votes) for k in range(1, 7)]
    assert [fit.log_likelihood_ for fit in fits] == approx(STEPMIX_VOTES, abs=0.01)


def test_one_class_is_each_column_s_own_fit_to_its_known_values():
    frame = mixed()[0][["a", "site"]]
    known, counts = frame["a"].dropna(), frame["site"].value_counts()
    expected = stats.norm(*stats.norm.fit(known)).logpdf(known).sum()
    expected += counts @ np.log(counts / counts.sum())
    assert LatentClass(1).fit(frame).score(frame) * len(frame) == approx(expected)


def test_a_row_with_nothing_known_takes_the_shares_of_the_classes():
    frame = mixed()[0]
    model = LatentClass(3, random_state=0).fit(frame)
    assert model.predict_proba(frame) == approx(model.memberships_)
    blank = frame[:1].mask(np.ones((1, 6), bool))
    assert model.predict_proba(blank)[0] == approx(model.memberships_.mean(axis=0), abs=1e-3)


def test_a_tied_column_does_not_take_over():
    frame, truth = mixed()
    frame["grade"] = np.random.default_rng(1).integers(3, size=300)
    assert ari(truth, LatentClass(3, random_state=0).fit(frame).labels_) > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_bic_finds_the_classes_and_the_model_assigns_new_rows(seed):
    (frame, truth), (new, new_truth) = mixed(seed), mixed(seed + 10)
    result = harness.evaluate(frame, "latent_class", truth, protocol=NO_RESAMPLES)
    assert result.params["n_clusters"] == 3 and result.metrics["ari"] > 0.85
    memberships = result.assignments.filter(like="membership_")[result.labels >= 0]
    assert memberships.sum(axis=1).to_numpy() == approx(1)
    labels = harness.assign(result, new).labels
    assert np.mean(labels >= 0) > 0.85 and ari(new_truth[labels >= 0], labels[labels >= 0]) > 0.85
