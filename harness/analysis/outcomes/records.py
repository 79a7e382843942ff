"""Outcomes as ``result.json`` holds them: exact for the data's owner, and coarser for others."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from harness.analysis.outcomes.comparisons import Comparison
from harness.analysis.outcomes.effects import Effects, Regression
from harness.analysis.profiles.disclosure import LEAST_ROWS

Record = dict[str, Any]

WITHHELD = "withheld"
TEST_FIELDS = ("test", "statistic", "p_value", "p_holm", "p_without_small", "undefined")
MEDIANS = ("median", "median_low", "median_high")
IN_UNITS = (*MEDIANS, "mean", "mean_low", "mean_high", "sd", "q1", "q3")
INTERVAL = ("ratio", "low", "high")
ESTIMATES = ("at_risk", "survival", "survival_low", "survival_high")
ALWAYS_SHOWN = ("cluster", "level", "n")


def outcome_records(outcomes: dict[str, Comparison]) -> dict[str, Record]:
    return {
        name: {key: getattr(found, key) for key in TEST_FIELDS}
        | {"left_out": list(found.left_out), "groups": plain_rows(found.groups)}
        | ({"time_unit": found.time_unit} if len(found.curves) else {})
        | (_effects(found.effects) if found.effects else {})
        for name, found in outcomes.items()
    }


def plain_rows(table: pd.DataFrame) -> list[Record]:
    """An undefined value becomes None."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _effects(found: Effects) -> Record:
    def by_cluster(model: Regression) -> Record:
        return {str(estimate.cluster): asdict(estimate) for estimate in model.estimates}

    record: Record = {
        "measure": found.measure,
        "level": found.level,
        "crude": by_cluster(found.crude),
        "rows_used": {"crude": found.crude.n},
    }
    if found.measure == "hazard ratio":
        fullest = found.adjusted or found.crude
        record["proportional_hazards_p_value"] = fullest.proportional_hazards_p_value
    if model := found.adjusted:
        record["rows_used"]["adjusted"] = model.n
        record |= {
            "covariates": list(found.covariates),
            "adjusted": by_cluster(model),
            "added_p_value": model.p_value,
            "added_undefined": model.undefined,
            "concordance": dict(zip(("covariates", "both"), model.concordance, strict=False)),
        }
    if model := found.by_treatment:
        record["rows_used"]["treatment"] = model.n
        record |= {
            "treatment": found.treatment,
            "reference_arm": found.reference_arm,
            "treatment_effects": list(map(asdict, model.estimates)),
            "interaction_p_value": model.p_value,
            "interaction_undefined": model.undefined,
        }
    return record


def shareable(records: dict[str, Record]) -> dict[str, Record]:
    """Rounded, with the word "withheld" for whatever comes close to a few rows' own values."""
    return {name: _shareable(record) for name, record in records.items()}


def _shareable(record: Record) -> Record:
    private = {group["cluster"] for group in record["groups"] if group.get("private")}

    def coarse(estimate: Record) -> Record:
        if estimate["undefined"]:
            return estimate
        if {estimate["cluster"], estimate["cluster"] if estimate["arm"] else 0} & private:
            return estimate | dict.fromkeys((*INTERVAL, "p_value")) | {"undefined": WITHHELD}
        return estimate | {key: float(f"{estimate[key]:.4g}") for key in INTERVAL}

    shared = record | {"groups": list(map(_shareable_group, record["groups"]))}
    for key in record.keys() & {"crude", "adjusted"}:
        shared[key] = {cluster: coarse(estimate) for cluster, estimate in record[key].items()}
    if "treatment_effects" in record:
        shared["treatment_effects"] = list(map(coarse, record["treatment_effects"]))
    return shared


def _shareable_group(group: Record) -> Record:
    def shown(key: str, value: Any) -> Any:
        if key in ALWAYS_SHOWN:
            return value
        late = key in MEDIANS and value is not None and value > group.get("private_after", value)
        if group.get("private") or late:
            return WITHHELD
        if not isinstance(value, float):
            return value
        return round(value, group.get("decimals", 9) if key in IN_UNITS else 5)

    return {key: shown(key, value) for key, value in group.items() if "private" not in key}


def drawable_curves(curves: pd.DataFrame) -> pd.DataFrame:
    """Those of the clusters of five or more, at round times."""
    large = curves.groupby("cluster")["at_risk"].transform("max") >= LEAST_ROWS
    return curves[large & curves["round_time"].astype(bool)].drop(columns="round_time")


def shareable_curves(curves: pd.DataFrame) -> pd.DataFrame:
    """As drawn, but once fewer than five are at risk, a curve has one last row that says so."""
    drawn = drawable_curves(curves).round(dict.fromkeys(ESTIMATES, 3))
    late = drawn["at_risk"] < LEAST_ROWS
    drawn = drawn.astype(dict.fromkeys(ESTIMATES, object))
    drawn.loc[late, list(ESTIMATES)] = WITHHELD
    return drawn[late.groupby(drawn["cluster"]).cumsum() <= 1]
