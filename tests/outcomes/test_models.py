"""Ratios and their tests, against R and statsmodels. reference.R made reference.json."""

import json
from pathlib import Path

import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg

from harness.analysis.outcomes.cox import Cox
from harness.analysis.outcomes.regression import concordance
from tests.outcomes.support import records, study

R = json.loads(Path(__file__).with_name("reference.json").read_text())


def numbers(estimates):
    listed = estimates.values() if isinstance(estimates, dict) else estimates
    return [[found[key] for key in ("ratio", "low", "high", "p_value")] for found in listed]


@pytest.mark.parametrize("outcome", R)
def test_ratios_and_tests_match_r(outcome):
    found, expected = records(study())[outcome], R[outcome]
    for model in ("crude", "adjusted", "treatment_effects"):
        np.testing.assert_allclose(numbers(found[model]), expected[model], rtol=1e-3)
    for key in (key for key in expected if key.endswith("p_value")):
        assert found[key] == pytest.approx(expected[key], rel=1e-3, abs=0), key
    assert list(found["concordance"].values()) == pytest.approx(expected["concordance"], abs=1e-4)


def test_medians_match_r():
    groups = records(study())["survival"]["groups"]
    medians = [[group[key] for key in ("median", "median_low", "median_high")] for group in groups]
    assert medians == R["survival"]["medians"]


def test_each_model_counts_its_rows():
    table = study()
    needed = {"crude": [], "adjusted": ["age"], "treatment": ["age", "arm"]}
    expected = {model: len(table.dropna(subset=columns)) for model, columns in needed.items()}
    assert records(table)["survival"]["rows_used"] == expected


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_is_that_of_statsmodels(seed):
    rng = np.random.default_rng(seed)
    time, event = np.sort(rng.integers(0, 10**seed + 5, 80)) * 1.0, rng.random(80) < 0.7
    design, params = rng.normal(size=(80, 3)), rng.normal(size=3)
    own, theirs = Cox(time, design, event), PHReg(time, design, event, ties="efron")
    for part in ("loglike", "score", "hessian"):
        np.testing.assert_allclose(getattr(own, part)(params), getattr(theirs, part)(params))


@pytest.mark.parametrize("seed", range(3))
def test_concordance_counts_every_pair(seed):
    rng = np.random.default_rng(seed)
    time, risk, event = rng.integers(0, 25, 60), rng.integers(0, 9, 60), rng.random(60) < 0.6
    first = event[:, None] & ((time[:, None] < time) | (time[:, None] == time) & ~event)
    expected = (np.sign(risk[:, None] - risk)[first].mean() + 1) / 2
    assert concordance(time, event, risk) == pytest.approx(expected)


@pytest.mark.parametrize("outcome", ["survival", "event"])
def test_a_cluster_without_events_has_no_ratio_and_spoils_no_other(outcome):
    table = study()
    table.loc[table["cluster"] == 2, "event"] = 0
    found, without = records(table)[outcome], records(table.query("cluster < 2"))[outcome]
    assert found["adjusted"]["2"]["ratio"] is None
    assert "too few" in found["adjusted"]["2"]["undefined"]
    assert numbers(found["adjusted"])[0] == pytest.approx(numbers(without["adjusted"])[0], rel=1e-4)
    assert found["added_p_value"] < 0.001


def test_a_cluster_that_all_dies_first_has_no_hazard_ratio():
    table = study()
    table.loc[table["cluster"] == 2, ["time", "event"]] = [0.5, 1]
    crude = records(table)["survival"]["crude"]
    assert "separation" in crude["2"]["undefined"]
    assert 1 < crude["1"]["ratio"] < 5


def test_a_covariate_that_gives_the_outcome_away_leaves_no_odds_ratio():
    found = records(study().eval("age = event + age / 1000"))["event"]
    assert all("separation" in estimate["undefined"] for estimate in found["adjusted"].values())


def test_a_covariate_that_is_a_cluster_leaves_it_undefined_and_a_repeated_one_does_no_harm():
    table = study()
    twice = records(table.eval("months = 12 * age"), covariates=["age", "months", "sex"])
    np.testing.assert_allclose(
        numbers(twice["survival"]["adjusted"]), R["survival"]["adjusted"], rtol=1e-3
    )
    table["sex"] = np.where(table["cluster"] == 1, "F", "M")
    for found in records(table).values():
        assert "told apart" in found["adjusted"]["1"]["undefined"]
        assert found["adjusted"]["2"]["ratio"] > 0


def test_few_events_give_a_reason_and_no_test():
    table = study()
    table.loc[8:, "event"] = 0
    found = records(table)["survival"]
    assert found["added_p_value"] is found["interaction_p_value"] is None
    assert "too few events" in found["added_undefined"]


def test_a_treatment_given_by_cluster_has_no_interaction():
    table = study()
    table["arm"] = np.where(table["cluster"] == 1, "drug", "control")
    found = records(table)["survival"]
    assert "fewer than two clusters" in found["interaction_undefined"]
    assert all(estimate["ratio"] is None for estimate in found["treatment_effects"])
