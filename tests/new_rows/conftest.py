import pandas as pd
import pytest

import harness
from tests.report.conftest import opened  # noqa: F401
from tests.support import ROOT


def example(name):
    return pd.read_csv(ROOT / f"datasets/example_{name}.csv", dtype={"patient_id": str})


@pytest.fixture(scope="session")
def trained():
    """The example cohort in three clusters."""
    return harness.evaluate(
        example("cohort"),
        "kmeans",
        n_clusters=3,
        exclude=["days", "died", "icu_stay"],
        protocol={"n_resamples": 10, "gap_references": 0},
    )


@pytest.fixture
def first():
    return example("cohort")


@pytest.fixture
def second():
    return example("second_cohort")
