"""Tables whose rows are not one patient each."""

import numpy as np
import pandas as pd
import pytest

from harness.cohorts.tables import cohort_from_frame, features_like, load_table
from harness.core.errors import HarnessError

TESTS = {"glucose": 90, "sodium": 140, "urea": 5, "albumin": 40}
RNG = np.random.default_rng(0)
WIDE = pd.DataFrame(
    {name: RNG.normal(mean, mean / 20, 30).round(2) for name, mean in TESTS.items()}
)
IDS = [f"P{number:03}" for number in range(30)]


def codes(cohort):
    return {flag.code for flag in cohort.flags}


def saved(frame, tmp_path, **options):
    frame.to_csv(path := tmp_path / "a.csv", **options)
    return path


@pytest.mark.parametrize(
    ("corner", "samples"),
    [
        ("Gene", [f"x{n}" for n in range(30)]),
        (None, IDS),
        ("name", [f"LIB{n + 100}" for n in range(30)]),
    ],
)
def test_samples_in_columns(tmp_path, corner, samples):
    frame = WIDE.set_axis(samples).T.rename_axis(corner)
    for read, source in (cohort_from_frame, frame), (load_table, saved(frame, tmp_path)):
        with pytest.raises(HarnessError, match=r"dataset\.transpose=true"):
            read(source)
        assert len(read(source, transpose=False).features) == 4
        cohort = read(source, transpose=True)
        pd.testing.assert_frame_equal(cohort.features, WIDE)
        assert cohort.ids.tolist() == samples
        for new in source, WIDE:
            again = features_like(
                new, dict.fromkeys(TESTS, "numeric"), usual_id="sample_id", **cohort.reading
            )
            pd.testing.assert_frame_equal(again.features, WIDE)


@pytest.mark.parametrize("prefix", ["gene", "week_", "Q", "P0", "ENSG0000"])
def test_numbered_variables_are_no_samples(prefix):
    frame = pd.DataFrame(RNG.normal(size=(30, 12)) + 9 * RNG.normal(size=(30, 1))).add_prefix(
        prefix
    )
    assert cohort_from_frame(frame.set_axis(IDS).reset_index(names="id")).features.shape == (30, 12)


@pytest.mark.parametrize(
    ("key", "names", "values"), [("USUBJID", "PARAMCD", "AVAL"), ("wer", "was", "zahl")]
)
def test_one_row_a_measurement(tmp_path, key, names, values):
    long = WIDE.assign(**{key: IDS}, sex=["F", "M"] * 15).melt(
        [key, "sex"], var_name=names, value_name=values
    )
    long["unit"] = long[names].map({"albumin": "g/L"}).fillna("mmol/L")
    settings = {"id": key, "pivot": {"names": names, "values": values}}
    for read, source in (cohort_from_frame, long), (load_table, saved(long, tmp_path, index=False)):
        with pytest.raises(HarnessError, match=rf"pivot\.names={names}.*pivot\.values={values}"):
            read(source)
        cohort = read(source, **settings)
        pd.testing.assert_frame_equal(cohort.features.drop(columns="sex"), WIDE)
        assert (cohort.ids.tolist(), cohort.units["albumin"]) == (IDS, "g/L")
        again = features_like(
            source, dict.fromkeys(TESTS, "numeric"), usual_id=key, **cohort.reading
        )
        pd.testing.assert_frame_equal(again.features, WIDE)
    with pytest.raises(HarnessError, match="a second value of 'glucose'"):
        cohort_from_frame(pd.concat([long, long[:1].assign(**{values: 1})]), **settings)
    long.loc[0, "unit"] = "mg/dL"
    with pytest.raises(HarnessError, match="one unit"):
        cohort_from_frame(long, **settings)


@pytest.mark.parametrize("half", [False, True])
def test_a_matrix_of_distances_or_correlations(tmp_path, half):
    distances = np.abs(WIDE.to_numpy()[:, None] - WIDE.to_numpy()).sum(axis=2)
    for square, kind in (
        (distances, "distance"),
        (np.corrcoef(RNG.normal(size=(30, 9))).round(3), "correlation"),
    ):
        frame = pd.DataFrame(square, IDS, IDS).where(np.tri(30, dtype=bool) | (not half))
        for read, source in (cohort_from_frame, frame), (load_table, saved(frame, tmp_path)):
            with pytest.raises(HarnessError, match=f"{kind} matrix"):
                read(source)


def test_text_about_the_variables_is_left_out_of_a_transposed_table():
    frame = WIDE.set_axis(IDS).T.assign(description="in serum")
    pd.testing.assert_frame_equal(cohort_from_frame(frame, transpose=True).features, WIDE)


def test_a_baseline_row_with_others_under_it():
    visits = pd.concat([WIDE[["urea"]], *[WIDE[["glucose"]] + n for n in range(3)]])
    frame = visits.sort_index(kind="stable").reset_index(names="record_id")
    with pytest.raises(HarnessError, match="baseline row, which alone holds column 'urea'"):
        cohort_from_frame(frame)
    assert "repeated_ids" in codes(cohort_from_frame(frame, features="glucose"))


@pytest.mark.parametrize("visits", [2, 8, 40])
@pytest.mark.parametrize(
    ("name", "ids"), [("subject", range(1, 31)), ("record_id", range(30)), ("x", IDS)]
)
def test_repeated_ids_are_noticed_however_often_they_repeat(name, ids, visits):
    frame = WIDE.assign(**{name: ids}).sample(frac=visits, replace=True, random_state=0)
    frame[list(TESTS)] += RNG.normal(size=(len(frame), 4))
    for table in frame, frame.set_index(name):
        cohort = cohort_from_frame(table)
        assert "repeated_ids" in codes(cohort)
        assert cohort.ids.tolist() == frame[name].astype(str).tolist()


def test_the_patient_is_the_id_and_not_the_visit_or_the_site():
    frame = pd.concat([WIDE.assign(patient_id=IDS, site_id=[1, 2, 3] * 10)] * 2)
    cohort = cohort_from_frame(frame.assign(visit_id=range(60)))
    assert cohort.ids.name == "patient_id"
    assert cohort_from_frame(frame.drop(columns="patient_id")).ids is None
