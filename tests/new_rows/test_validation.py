"""A study from a training cohort to a validation cohort."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg

import harness
from tests.support import NO_RESAMPLES, QUICK, read_result

ROLES = {"survival": {"time": "days", "event": "died"}, "covariates": ["sex"]}
SETTINGS = ("dataset.survival.time=days", "dataset.survival.event=died", "dataset.covariates=[sex]")


def test_a_command_sets_both_cohorts_side_by_side(cli, workdir, first, opened):
    first[::2].to_csv("training.csv", index=False)
    (new := first[1::2]).to_csv("validation.csv", index=False)
    roles = (*SETTINGS, "dataset.treatment=icu_stay")
    method = ("algorithm=kmeans", "algorithm.n_clusters=3", *QUICK)
    assert cli("dataset=table", "dataset.path=training.csv", "output=a", *roles, *method).code == 0
    harness.rewrite_report("a", names={1: "<b>mild</b>"})
    ran = cli("assign", "a", "validation.csv", *roles, "figures.dpi=40", "-o", "b")
    assert "3 of 3 clusters replicate" in ran.out, ran.err
    assert "agree in direction on 2 of 2" in ran.out

    record, labels = read_result("b"), pd.read_csv("b/assignments.csv")["cluster"].to_numpy()
    assert record["training"]["outcomes"] == read_result("a")["outcomes"]
    design, kept = np.c_[labels == 1, labels == 2, new["sex"] == "M"] * 1.0, labels >= 0
    expected = PHReg(new["days"][kept], design[kept], new["died"][kept], ties="efron").fit().params
    adjusted = record["outcomes"]["survival"]["adjusted"]
    assert [adjusted[c]["ratio"] for c in "12"] == pytest.approx(np.exp(expected[:2]), rel=1e-5)

    page = opened(workdir / "b/report.html")
    assert "<b>mild</b>" in page.inner_text("#replication")
    assert all(word in page.inner_text(".ratios") for word in ("Training", "Validation"))
    assert page.get_by_alt_text("Kaplan–Meier curves").is_visible()

    new.assign(glucose=new["glucose"] / 18).to_csv("other.csv", index=False)
    assert "dataset.same_units=[glucose]" in cli("assign", "a", "other.csv", "-o", "c").err
    assert not (workdir / "c").exists()
    assert cli("assign", "a", "other.csv", "dataset.same_units=[glucose]").code == 0
    assert "'age'" in cli("assign", "a", "validation.csv", "dataset.covariates=[age]").err


def test_python_does_the_same(first, tmp_path):
    settings = {"n_clusters": 3, "exclude": ["icu_stay"], "protocol": NO_RESAMPLES}
    result = harness.evaluate(first[::2], "kmeans", **settings, **ROLES)
    assigned = harness.assign(result, first[1::2], **ROLES)
    record = read_result(assigned.save(tmp_path / "out", figures={"dpi": 40}))
    ratio = assigned.outcomes["survival"].effects.adjusted.estimates[0].ratio
    assert record["outcomes"]["survival"]["adjusted"]["1"]["ratio"] == ratio
    assert (tmp_path / "out/plots/forest.png").is_file()


def test_outcomes_covariates_and_treatment_never_reach_the_clustering(first):
    others = ["days", "died", "sex", "icu_stay"]
    rng = np.random.default_rng(0)
    shuffled = first.assign(**{name: rng.permutation(first[name]) for name in others})
    settings = {"treatment": "icu_stay", "protocol": NO_RESAMPLES, **ROLES}
    one, other = (harness.evaluate(table, "kmeans", **settings) for table in (first, shuffled))
    assert not set(others) & set(one.cohort.features)
    assert np.array_equal(one.labels, other.labels)
    assert one.metrics == other.metrics
