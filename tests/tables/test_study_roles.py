"""Survival, covariates and treatment: never features, and refused when unusable or in doubt."""

import numpy as np
import pandas as pd
import pytest

from harness.cohorts.tables import cohort_from_frame, features_like
from harness.core.errors import HarnessError

FRAME = pd.DataFrame(
    {
        "crp": [1.5, 2.5, 3.5, 9.5],
        "os_months": [4, 9, 2, 7],
        "age": [50, 61, 72, 44],
        "arm": ["drug", "placebo", "drug", "placebo"],
    }
)


def events(name, values, **survival):
    survival |= {"time": "os_months", "event": name}
    return cohort_from_frame(FRAME.assign(**{name: values}), survival=survival).survival.event


@pytest.mark.parametrize(
    ("name", "event", "censored"),
    [
        ("status", 1, 0),
        ("DEATH_EVENT", True, False),
        ("survival_status", "yes", "no"),
        ("censored", "Dead", "Alive"),
        ("OS_STATUS", "1:DECEASED", "0:LIVING"),
        ("DFS_STATUS", "1:Recurred/Progressed", "0:DiseaseFree"),
    ],
)
def test_a_clear_coding_needs_no_setting(name, event, censored):
    np.testing.assert_array_equal(events(name, [event, censored, None, event]), [1, 0, np.nan, 1])


@pytest.mark.parametrize(
    ("name", "event", "censored"),
    [
        ("CNSR", 0, 1),
        ("os_censored", "no", "yes"),
        ("isAlive", False, True),
        ("survived", 0, 1),
        ("event_free", 0, 1),
        ("status", 2, 1),
        ("status", "D", "C"),
    ],
)
def test_a_doubtful_coding_needs_the_event_value(name, event, censored):
    values = [event, censored, censored, event]
    with pytest.raises(HarnessError, match=r"dataset\.survival\.event_value="):
        events(name, values)
    assert events(name, values, event_value=event).tolist() == [1, 0, 0, 1]
    with pytest.raises(HarnessError, match="event_value is '7'"):
        events(name, values, event_value=7)


def test_roles_are_no_features_and_new_rows_take_them_too():
    frame = FRAME.assign(died=[1, 0, 1, 0])
    survival = {"time": "os_months", "event": "died"}
    roles = {"covariates": "age", "treatment": "arm", "survival": survival}
    trained = cohort_from_frame(frame, features=["crp", "age"], units={"CRP": "mg/L"}, **roles)
    for cohort in trained, features_like(frame, {"crp": "numeric"}, **trained.reading, **roles):
        assert list(cohort.features) == ["crp"]
        assert cohort.covariates["age"].tolist() == [50, 61, 72, 44]
        assert list(cohort.treatment.cat.categories) == ["placebo", "drug"]
        assert (cohort.survival.unit, cohort.units) == ("months", {"crp": "mg/L"})


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"covariates": "aeg"}, "no column 'aeg'"),
        ({"covariates": "site"}, "'site' is constant"),
        ({"covariates": "seen"}, "holds dates"),
        ({"outcomes": "blank"}, "'blank' is empty"),
        ({"treatment": "site"}, "2 to 10 arms"),
        ({"treatment": "arm", "covariates": "arm"}, "two roles"),
        ({"survival": {"event_value": 1}}, "Set both"),
    ],
)
def test_an_unusable_role_is_refused(roles, message):
    frame = FRAME.assign(site="A", seen=pd.date_range("2024", periods=4), blank=np.nan)
    with pytest.raises(HarnessError, match=message):
        cohort_from_frame(frame, **roles)
