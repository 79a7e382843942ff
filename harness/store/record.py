"""``result.json``: a run's numbers, in the form that docs/outputs.md describes."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from harness.core.job import Job
from harness.store.formats import FORMAT_VERSION
from harness.store.identity import Identity, versions

if TYPE_CHECKING:
    from harness.analysis import Result
    from harness.search.tuning import Trial

Record = dict[str, Any]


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


def result_record(result: "Result") -> Record:
    search, selection = result.clustering.search, result.selection
    return {
        "n_rows": len(result.labels),
        "n_rows_used": len(result.prepared.points),
        "features": {name: _feature(column) for name, column in result.cohort.features.items()},
        "columns": [asdict(column) for column in result.cohort.columns],
        "fitted_algorithm": result.algorithm,
        "params": result.params,
        "metrics": result.metrics,
        "undefined": result.undefined,
        "silhouette_interval": result.scores.silhouette_interval,
        "clusters": [asdict(cluster) for cluster in result.clusters],
        "flags": [asdict(flag) for flag in result.flags],
        "verdict": asdict(result.verdict),
        "reason": selection.reason,
        "runners_up": [asdict(other) for other in selection.runners_up],
        "objective": search.objective if search else None,
        "trials": [_trial(trial) for trial in search.trials] if search else [],
        "advice": _advice(result) if result.takes_k else None,
        "seconds": result.seconds,
    }


def without_details(record: Record) -> Record:
    """The record as it may leave the machine: no id, row number or cell value."""
    flags = [{"code": flag["code"], "message": flag["message"]} for flag in record["flags"]]
    return {**record, "flags": flags}


def title(record: Record) -> str:
    data = record["dataset"]
    if record["name"] != data:
        data += f" {record['name']}"
    return f"{data} / {record['algorithm']} / seed {record['seed']}"


def _feature(column: pd.Series) -> dict[str, Any]:
    """The mean of a categorical column is that of its codes, if they are numbers."""
    if categorical := isinstance(column.dtype, pd.CategoricalDtype):
        codes = pd.to_numeric(column.cat.categories, errors="coerce").to_numpy(float)
        known = codes[column.cat.codes[column.notna()]]
    else:
        values = column.to_numpy(float, na_value=np.nan)
        known = values[~np.isnan(values)]
    mean = float(known.mean()) if len(known) else math.nan
    return {
        "kind": "categorical" if categorical else "numeric",
        "missing": len(column) - len(known),
        "mean": mean if math.isfinite(mean) else None,
    }


def _trial(trial: "Trial") -> dict[str, Any]:
    return {
        "algorithm": trial.algorithm,
        "params": trial.all_params,
        "score": trial.score,
        "defect": trial.defect.code if trial.defect else None,
        "n_clusters": trial.partition.n_clusters if trial.partition else None,
        "noise_fraction": trial.partition.noise_fraction if trial.partition else None,
    }


def _advice(result: "Result") -> dict[str, Any]:
    advice, gap = result.advice, result.advice.gap
    return {
        "k": advice.ks,
        "within_sum_of_squares": advice.within,
        "silhouette": [None if math.isnan(value) else value for value in advice.silhouettes],
        "gap": gap.values if gap else None,
        "gap_standard_error": gap.standard_errors if gap else None,
        "elbow_k": advice.elbow_k,
        "silhouette_k": advice.silhouette_k,
        "gap_k": gap.k if gap else None,
    }
