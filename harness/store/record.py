"""``result.json``: a run's numbers, in the form that docs/outputs.md describes."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from harness.core.job import Job
from harness.store.formats import FORMAT_VERSION
from harness.store.identity import Identity, versions

if TYPE_CHECKING:  # Skipping a finished run needs no analysis, which is slow to import.
    from harness.analysis.findings import Findings
    from harness.search.advisers import Advice

Record = dict[str, Any]
WITHHELD = (
    "This copy is for sharing. It lacks the flags' details and the features' means, which can give "
    "away one row, and its outcomes are rounded. The result.json in the run's own folder is exact."
)


def job_record(job: Job, name: str, identity: Identity) -> Record:
    """What is known before anything is fitted. ``name`` is the cohort's own."""
    return {
        "format_version": FORMAT_VERSION,
        "dataset": job.dataset,
        "name": name,
        "algorithm": job.method.name,
        "seed": job.seed,
        "command": job.command,
        "config": job.config,
        "identity": asdict(identity),
        "versions": versions(),
    }


def result_record(found: "Findings", advice: "Advice | None") -> Record:
    from harness.analysis.outcomes.records import outcome_records
    from harness.store.findings import to_plain

    choice = found.choice
    return {
        "n_rows": found.n_rows,
        "n_rows_used": found.n_used,
        "features": found.features,
        "columns": [asdict(column) for column in found.columns],
        "fitted_algorithm": choice.algorithm,
        "params": choice.params,
        "metrics": found.metrics,
        "undefined": found.undefined,
        "silhouette_interval": found.silhouette_interval,
        "clusters": [
            asdict(cluster) | {"name": name}
            for cluster, name in zip(found.clusters, found.names, strict=True)
        ],
        "flags": [asdict(flag) for flag in found.flags],
        "verdict": asdict(found.verdict),
        "runners_up": [asdict(other) for other in choice.runners_up],
        "deciding_columns": found.deciding,
        "objective": choice.objective,
        "trials": [asdict(trial) for trial in choice.trials],
        "latent_classes": [asdict(fit) for fit in choice.classes],
        "advice": _advice(advice) if advice else None,
        "seconds": found.seconds,
        "outcomes": outcome_records(found.outcomes),
        "sensitivity": to_plain(found.sensitivity.variations if found.sensitivity else ()),
        "bedside_rule": to_plain(found.bedside_rule),
    }


def without_details(record: Record) -> Record:
    """The record as it may leave the machine: no id, row number or cell value."""
    flags = [{"code": flag["code"], "message": flag["message"]} for flag in record["flags"]]
    if record.get("outcomes"):
        from harness.analysis.outcomes.records import shareable

        record = record | {"outcomes": shareable(record["outcomes"])}
    features = {
        name: {key: value for key, value in feature.items() if key != "mean"}
        for name, feature in record["features"].items()
    }
    return {**record, "flags": flags, "features": features, "withheld": WITHHELD}


def title(record: Record) -> str:
    data = record["dataset"]
    if record["name"] != data:
        data += f" {record['name']}"
    return f"{data} / {record['algorithm']} / seed {record['seed']}"


def _advice(advice: "Advice") -> dict[str, Any]:
    return {
        "k": advice.ks,
        "within_sum_of_squares": advice.within,
        "silhouette": [None if math.isnan(value) else value for value in advice.silhouettes],
        "gap": advice.gap.values if advice.gap else None,
        "gap_standard_error": advice.gap.standard_errors if advice.gap else None,
        **{f"{name}_k": k for name, k in advice.choices.items()},
    }
