"""Generated studies, and their outcomes as result.json holds them."""

import numpy as np
import pandas as pd

from harness.analysis.outcomes.compare import compare_outcomes
from harness.analysis.outcomes.records import outcome_records
from harness.core.cohort import Cohort, Survival


def study(seed=0, n=300, effect=1.0):
    """Age drives both cluster and outcome. Times are tied, and age and arm have gaps."""
    rng = np.random.default_rng(seed)
    age = rng.normal(60, 10, n).round()
    cluster = np.digitize(age + rng.normal(0, 15, n), [58, 74])
    treated = rng.random(n) < 0.5
    risk = (age - 60) / 20 + effect * (0.5 * cluster - 0.8 * treated * (cluster == 1)) - treated / 4
    until, followed = rng.exponential(20 * np.exp(-risk)), rng.uniform(1, 50, n)
    return pd.DataFrame(
        {
            "cluster": cluster,
            "time": np.ceil(np.minimum(until, followed)),
            "event": (until <= followed).astype(int),
            "age": np.where(rng.random(n) < 0.05, np.nan, age),
            "sex": rng.choice(["F", "M"], n),
            "arm": np.where(rng.random(n) < 0.05, None, np.where(treated, "drug", "control")),
            "stay": (5 + risk + rng.normal(0, 2, n)).round(1),
        }
    )


def compared(table, covariates=("age", "sex"), outcomes=("event", "stay")):
    table = table.astype({"sex": "category", "arm": "category", "event": float})
    cohort = Cohort(
        "study",
        table[[]],
        outcomes=table[list(outcomes)],
        survival=Survival(table["time"], table["event"], "days"),
        covariates=table[list(covariates)],
        treatment=table["arm"],
    )
    return compare_outcomes(cohort, table["cluster"].to_numpy(), np.ones(len(table), bool), 0)


def records(table, **roles):
    return outcome_records(compared(table, **roles))
