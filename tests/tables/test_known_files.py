"""Real files against their recorded contents, and the awkward ones as far as reading goes."""

import json
from pathlib import Path

import pandas as pd
import pytest

from harness.cohorts.tables import features_like, load_table

AWKWARD = Path(__file__).parent / "awkward"


def awkward(name, **settings):
    cohort = load_table(AWKWARD / f"{name}.csv", **settings)
    return cohort, {flag.code: flag for flag in cohort.flags}


def test_real_files_match_their_records(shared):
    files = json.loads(shared("tables/expected.json").read_text())["files"]
    assert files
    for name, known in files.items():
        path = shared(f"tables/{name}")
        header = known["format"].get("header", True)
        reading = {} if header else {"header": False, "columns": known["columns"]}
        cohort = load_table(
            path,
            truth=known["label"],
            survival=known["outcome"],
            exclude=known["other_not_features"],
            categorical=known["categorical"],
            **reading,
        )
        features, roles = cohort.features, {c.name: c.role for c in cohort.columns}
        assert list(roles) == known["columns"], name
        assert len(features) == known["data_rows"], name
        for role, key in [("numeric", "numeric_features"), ("id", "identifiers")]:
            assert [column for column in roles if roles[column] == role] == known[key], name
        assert set(features) == {*known["numeric_features"], *known["categorical"]}, name
        assert features.isna().sum().to_dict() == {c: known["missing"][c] for c in features}, name
        means = features[list(known["means"])].mean().to_dict()
        assert means == pytest.approx(known["means"], abs=1e-6), name
        if known["label"]:
            assert cohort.truth.value_counts().to_dict() == known["label_counts"], name
        again = features_like(path, {column: roles[column] for column in features}, **reading)
        pd.testing.assert_frame_equal(again.features, features)


def test_constant_and_empty_columns_are_named():
    cohort, _ = awkward("constant_and_empty_columns")
    left_out = {c.name: c.note for c in cohort.columns if c.role == "left out"}
    assert left_out == {"dilution": "constant", "troponin": "empty"}


def test_identical_rows_are_passed_on():
    assert awkward("all_rows_identical")[0].features.shape == (20, 3)


def test_detection_limits_become_the_limit():
    cohort, flags = awkward("detection_limits")
    assert cohort.features[["crp", "ferritin"]].mean().tolist() == pytest.approx([30.7825, 489.075])
    assert "6 in 'crp', 4 in 'ferritin'" in flags["detection_limits"].message


def test_numeric_id_keeps_its_zeros():
    cohort, _ = awkward("numeric_patient_id")
    assert cohort.ids[0] == "00102396"
    assert "patient_id" not in cohort.features


@pytest.mark.parametrize("missing", [None, -999, ["-999"], {"albumin": [-999]}])
def test_sentinel_is_missing_whether_declared_or_not(missing):
    cohort, flags = awkward("sentinel_and_inf", missing=missing)
    means = cohort.features[["albumin", "glucose"]].mean().tolist()
    assert means == pytest.approx([37.9611, 6.9421], abs=1e-4)
    assert "rows 9, 31" in flags["infinite_values"].detail
    assert ("no_answer" in flags) == (missing is None)
    assert not any("999" in flag.message for flag in flags.values())


def test_odd_names_can_be_selected():
    cohort, flags = awkward("odd_column_names", features=[1, "Créatinine, µmol/L", "ALT", 6])
    assert list(cohort.features) == ["=1+1", "Créatinine, µmol/L", "ALT", "ALT_2"]
    assert cohort.features[["ALT", "ALT_2"]].mean().tolist() == pytest.approx([40.08, 39.9675])
    assert "duplicate_names" in flags


def test_wild_row_is_named_only_locally():
    flag = awkward("one_outlier")[1]["wild_values"]
    assert "row 18" in flag.detail
    assert "18" not in flag.message


def test_negative_values_are_not_suspect():
    cohort, flags = awkward("negative_values_for_log", truth="group")
    assert (cohort.features["base_excess"] < -1).sum() == 20
    assert not flags
