"""Table 1 and the description: right for the data's owner, and safe to share."""

import json

import numpy as np
import pandas as pd
import pytest

import harness
from harness.analysis.profiles.description import describe
from harness.report.table_one import table_one
from harness.store.record import without_details
from tests.support import read_result


def printed(result):
    return table_one(harness.interpret(result)).flat({}).set_index("variable")


@pytest.fixture
def two_scales():
    rng = np.random.default_rng(0)
    far = np.repeat([0, 1], [60, 50])
    marker = np.where(far, rng.normal(1000, 90, 110), rng.normal(2, 0.3, 110))
    return pd.DataFrame({"marker": marker, "other": rng.normal(size=110) + 9 * far})


@pytest.mark.parametrize("unit", [1e-4, 1, 1e3])
def test_each_group_is_printed_to_its_own_precision(evaluate, two_scales, unit):
    table = printed(evaluate(two_scales * unit, n_clusters=2))
    for name, rows in {"cluster 0": two_scales[:60], "cluster 1": two_scales[60:]}.items():
        mean, sd = table.loc["marker", name].replace(",", "").strip(")").split(" (")
        values = rows["marker"] * unit
        assert float(mean) == pytest.approx(values.mean(), abs=values.std() / 20)
        assert float(sd) == pytest.approx(values.std(), rel=0.05)


def test_categories_missing_values_and_covariates(evaluate, patients):
    table = patients.assign(smoker=np.where(patients["died"], "yes", "no")).drop(columns="died")
    roles = {"covariates": ["stay"], "outcomes": ["event"], "exclude": ["days"]}
    result = evaluate(table, n_clusters=3, labels={"crp": "CRP"}, units={"crp": "mg/L"}, **roles)
    lines = printed(result)
    assert list(lines.index) == [
        "CRP (mg/L)", "albumin", "glucose", "ward", "ward = east", "ward = north", "ward = south",
        "smoker = yes", "stay",
    ]  # fmt: skip
    smokers = patients["died"][result.labels == 0]
    assert lines.loc["smoker = yes", "cluster 0"] == f"{smokers.sum()} ({smokers.mean():.0%})"
    for name in ("albumin", "glucose", "stay"):
        assert int(lines.loc[name, "missing"]) == patients[name].isna().sum()


def test_one_patients_value_stays_in_the_runs_own_folder(evaluate, two_scales, tmp_path):
    table = two_scales.assign(dose=np.r_[0, 731.25, np.zeros(108)])
    evaluate(table, n_clusters=2, features=list(table)).save(tmp_path, figures={"dpi": 30})
    record, exact = read_result(tmp_path), pd.read_csv(tmp_path / "tables/profiles.csv")
    assert record["features"]["dose"]["mean"] * 110 == pytest.approx(731.25)
    assert exact.query("feature == 'marker'")["mean"].iloc[0] == pytest.approx(table.marker.mean())
    assert str(record["features"]["dose"]["mean"])[:5] not in json.dumps(
        without_details(record)["features"]
    )
    shared = pd.read_csv(tmp_path / "shared/tables/profiles.csv").query("feature == 'dose'")
    assert not shared[["mean", "sd"]].fillna(0).to_numpy().any()
    assert "mean withheld" in set(shared["note"])


def test_spearman_ranks_each_pair_on_the_rows_it_shares(evaluate):
    values = np.random.default_rng(0).normal(size=40)
    table = pd.DataFrame({"a": values, "b": np.exp(values), "c": values[::-1]})
    table.loc[5:34, "b"] = np.nan
    result = evaluate(table, n_clusters=2, features=list(table))
    correlations = describe(result.cohort.features, result.prepared).correlations
    assert correlations.loc["a", "b"] == pytest.approx(1)


def test_names_labels_and_units_need_no_refit(evaluate, patients, tmp_path, opened):
    result = evaluate(patients[["crp", "albumin", "glucose"]], n_clusters=3)
    before = (result.save(tmp_path, figures={"dpi": 30}) / "assignments.csv").read_bytes()
    harness.rewrite_report(tmp_path, names={1: "<Inflamed>"}, labels={"crp": "C-reactive protein"})
    page = opened(harness.rewrite_report(tmp_path, units={"crp": "mg/L"}))
    for text in ("<Inflamed>", "C-reactive protein (mg/L)"):
        assert text in page.inner_text(".table-one")
        assert text in (tmp_path / "tables/table_one.csv").read_text(encoding="utf-8")
    assert "high C-reactive protein" in page.inner_text(".harness-summary")
    assert read_result(tmp_path)["clusters"][1]["name"] == "<Inflamed>"
    assert (tmp_path / "assignments.csv").read_bytes() == before
    with pytest.raises(harness.HarnessError, match="no cluster 3"):
        harness.rewrite_report(tmp_path, names={3: "x"})
    with pytest.raises(harness.HarnessError, match="Did you mean 'albumin'"):
        harness.rewrite_report(tmp_path, units={"albumen": "g/L"})


def test_levels_keep_their_order_and_a_rare_one_makes_no_yes_or_no(evaluate, two_scales):
    grades = pd.Categorical.from_codes(
        np.r_[np.arange(60) % 2, [2] * 50], ["mild", "bad", "dire"], True
    )
    site = ["c"] * 2 + ["a", "b"] * 54
    result = evaluate(two_scales.assign(grade=grades, site=site), n_clusters=2)
    assert list(printed(result).index[2:]) == [
        "grade", "grade = mild", "grade = bad", "grade = dire", "site", "site = a", "site = b",
    ]  # fmt: skip
    assert "high grade" in harness.interpret(result).names[1]
