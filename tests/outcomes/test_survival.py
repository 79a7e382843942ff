"""Curves, medians, what a test leaves out, and what others may see."""

import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

from harness.analysis.outcomes.records import outcome_records, shareable
from harness.report.outcomes import sentences, tables
from tests.outcomes.support import compared, records, study


def with_cluster(times, event=1):
    """The study, and a cluster 3 with these times."""
    table = study(effect=0).assign(age=60.0)
    extra = table[: len(times)].assign(cluster=3, time=times, event=event)
    return pd.concat([table.assign(cluster=table.index % 3), extra], ignore_index=True)


@pytest.mark.parametrize(
    ("times", "event", "median"),
    [
        (range(1, 21), 1, 10.5),
        (range(1, 22), 1, 11),
        ([1, 2, 3, 9], [1, 1, 0, 1], 5.5),
        ([1, 2, 3, 9], [1, 1, 0, 0], 2),
        ([1, 2, 3, 9], [1, 0, 0, 0], None),
    ],
)
def test_medians_are_those_that_r_prints(times, event, median):
    assert records(with_cluster(times, event))["survival"]["groups"][3]["median"] == median


def test_curves_match_statsmodels():
    table = study()
    curves = compared(table)["survival"].curves
    for cluster, rows in table.groupby("cluster"):
        fit = SurvfuncRight(rows["time"], rows["event"])
        curve = curves.query(f"cluster == {cluster} and time >= 1 and survival > 0")
        steps = np.searchsorted(fit.surv_times, curve["time"], side="right") - 1
        share, error = fit.surv_prob[steps], fit.surv_prob_se[steps]
        np.testing.assert_allclose(curve["survival"], share)
        power = np.exp(1.959964 * error / (share * -np.log(share)))
        np.testing.assert_allclose(curve["survival_low"], share**power, rtol=1e-5)
        assert list(curve["at_risk"]) == [(rows["time"] >= time).sum() for time in curve["time"]]


def test_five_deaths_in_five_rows_fall_to_zero_and_are_withheld_from_others():
    outcomes = compared(with_cluster([1.234, 2.345, 3.456, 4.567, 5.678]))
    own, shared = (tables(outcomes, shared) for shared in (False, True))
    assert own["survival"].query("cluster == 3 and time == 5.678")["survival"].tolist() == [0]
    assert outcome_records(outcomes)["survival"]["groups"][3]["median"] == 3.456
    assert shareable(outcome_records(outcomes))["survival"]["groups"][3]["median"] == "withheld"
    assert shared["survival"].query("cluster == 3")["survival"].tolist()[-2:] == [1, "withheld"]
    text = json.dumps(shareable(outcome_records(outcomes))) + shared["outcomes"].to_csv()
    assert not any(time in text + shared["survival"].to_csv() for time in ("1.234", "3.456"))


def test_a_mean_that_one_patient_makes_is_withheld():
    table = study().assign(stay=lambda rows: (rows["cluster"] > 0) * rows["stay"])
    table.loc[table["cluster"].idxmin(), "stay"] = 4321.0
    shared = shareable(records(table))["stay"]
    assert [group["mean"] == "withheld" for group in shared["groups"]] == [True, False, False]
    assert shared["crude"]["1"]["ratio"] is None


def test_a_small_cluster_is_tested_and_named_where_it_decides():
    table = with_cluster([0.1, 0.2, 0.3])
    outcomes = compared(table, outcomes=[])
    assert outcomes["survival"].p_value == pytest.approx(
        survdiff(table["time"], table["event"], table["cluster"])[1], abs=1e-12
    )
    text = " ".join(sentences(outcomes, "cluster"))
    assert "they differ in survival" in text
    assert "rests on cluster 3" in text


def test_the_headline_names_what_a_test_leaves_out():
    table = with_cluster([np.nan] * 6)
    table.loc[:6, "cluster"], table.loc[10, "time"] = -1, np.nan
    expected = "leaves out cluster 3 (no known value), 1 row without a value and 7 rows of noise."
    assert expected in " ".join(sentences(compared(table, outcomes=[]), "cluster"))
