"""Declared and inferred roles, and new rows for a saved model."""

import numpy as np
import pandas as pd
import pytest

from harness.cohorts.tables import cohort_from_frame, features_like
from harness.core.errors import HarnessError

N = 40
ROWS = np.random.default_rng(0).permutation(N)


def cohort_with(name, values, **roles):
    return cohort_from_frame(pd.DataFrame({"glucose": ROWS / 7, name: values}), **roles)


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("platelets", 150_000 + 3571 * ROWS, "numeric"),
        ("age", np.arange(20, 20 + N), "numeric"),
        ("lipid", 100 + 3 * ROWS, "numeric"),
        ("LV_ID", 3.01 + ROWS / 10, "numeric"),
        ("hba1c", [f"{row}.5%" for row in ROWS], "numeric"),
        ("opioid", ROWS % 2, "categorical"),
        ("smoker", ROWS % 2 == 0, "categorical"),
        ("band", np.array(["<40", "40-60", ">60"])[ROWS % 3], "ordinal"),
        ("x", np.arange(1, N + 1), "id"),
        ("PatientID", 5000 + 13 * ROWS, "id"),
        ("x", [f"P-{row}" for row in ROWS], "id"),
        ("x", pd.date_range("2024-01-01", periods=N), "left out"),
        ("x", [f"{1 + row % 28}.03.2024" for row in ROWS], "left out"),
        ("x", [f"seen on ward {row} today" for row in ROWS], "left out"),
    ],
)
def test_inferred_role(name, values, role):
    assert cohort_with(name, values).columns[1].role == role


def test_a_listed_feature_is_no_id_but_truth_is_no_feature():
    cohort = cohort_with("id", ROWS, features=["id", "glucose"], truth="glucose")
    assert list(cohort.features) == ["id"]


def test_misspelt_column_gets_the_nearest_name():
    with pytest.raises(HarnessError, match="Did you mean 'albumin'"):
        cohort_with("albumin", ROWS, exclude="albumen")


def test_repeated_ids_stay_out_of_the_message():
    (flag,) = cohort_with("id", [f"secret{row // 2}" for row in ROWS]).flags
    assert "secret" in flag.detail
    assert "secret" not in flag.message


def test_spellings_merge_but_genotypes_do_not():
    typed = cohort_with("x", ["yes", "yes", " Yes", "no"] * 10).features["x"]
    assert list(typed.cat.categories) == ["no", "yes"]
    assert cohort_with("x", ["AA", "Aa", "aa", "AA"] * 10).features["x"].nunique() == 3


def test_a_frame_is_left_unchanged():
    frame = pd.DataFrame([[1.5, np.inf], [2.5, 3.5], [0.5, 4.5]], list("abc"), columns=[0, 0])
    before = frame.copy()
    cohort = cohort_from_frame(frame, missing=1.5)
    assert cohort.features.isna().sum().to_dict() == {"0": 1, "0_2": 1}
    assert cohort.ids.tolist() == list("abc")
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("code", [1, 1.0, "1", " 1.0"])
def test_one_new_row_is_parsed_like_the_training_rows(code):
    row = pd.DataFrame({"other": [0], "Sex": [code], "crp": ["<0.5"]})
    features = features_like(row, {"crp": "numeric", "sex": "categorical"}).features
    assert list(features.iloc[0].items()) == [("crp", 0.5), ("sex", "1")]


def test_new_rows_need_every_feature():
    with pytest.raises(HarnessError, match=r"lack column 'albumin'.*'albumen'"):
        features_like(pd.DataFrame({"albumen": [1]}), {"albumin": "numeric"})


def test_day_numbers_are_dates_under_any_name():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"seen": rng.integers(45_000, 45_700, 40), "income": rng.integers(26_000, 49_000, 40)}
    )
    assert list(cohort_from_frame(frame).features) == ["income"]
    assert list(cohort_from_frame(frame, features=["seen"]).features) == ["seen"]
