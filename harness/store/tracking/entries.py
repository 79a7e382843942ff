"""What MLflow is told about a run: aggregates, plots and bare labels, and no id or cell value."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from harness.store.formats import json_text
from harness.store.identity import digest
from harness.store.record import Record, title, without_details
from harness.store.tracking import runs
from harness.store.tracking.store import Entry

SHARED = ("plots/", "tables/", "report.html", "config.yaml")
# The most clusters that get metrics of their own; tables/clusters.csv has them all.
CLUSTER_METRICS = 20
PARAM_LENGTH = 6000


def finished_entry(record: Record, folder: Path) -> Entry:
    clusters = record["clusters"]
    sizes = [str(cluster["size"]) for cluster in clusters[:CLUSTER_METRICS]]
    tags = _tags(record) | {
        "fitted_algorithm": record["fitted_algorithm"],
        "verdict": record["verdict"]["kind"],
        "flags": ",".join(dict.fromkeys(flag["code"] for flag in record["flags"])),
        "sizes": "/".join(sizes + ["…"] * (len(clusters) > len(sizes))),
        "mlflow.note.content": _description(record),
    }
    metrics = {
        **record["metrics"],
        **{f"seconds/{step}": seconds for step, seconds in record["seconds"].items()},
        **{
            f"cluster_{cluster['number']}/{name}": cluster[name]
            for cluster in clusters[:CLUSTER_METRICS]
            for name in ("size", "silhouette", "stability")
            if cluster[name] is not None
        },
    }
    scores = {i: t["score"] for i, t in enumerate(record["trials"]) if t["score"] is not None}
    labels = pd.read_csv(folder / "assignments.csv", usecols=["cluster"])
    artifacts = {
        "result.json": json_text(without_details(record)).encode(),
        "labels.csv": labels.to_csv(index=False).encode(),
        **{
            name: (folder / name).read_bytes()
            for name in record["files"]
            if name.startswith(SHARED)
        },
    }
    params = _params(record) | {name: _text(value) for name, value in record["params"].items()}
    seconds = sum(record["seconds"].values())
    return Entry(title(record), tags, params, metrics, {"trial_score": scores}, artifacts, seconds)


def failed_entry(record: Record, error: str) -> Entry:
    """Only the kind of error is logged, since its message may quote the data."""
    tags = _tags(record) | {"error": error}
    return Entry(title(record), tags, _params(record), status="FAILED")


def board_of(dataset: str, config: Mapping[str, Any]) -> str:
    data = {key: value for key, value in config["dataset"].items() if key != "seed"}
    return digest([dataset, data, config["preprocess"]])


def _tags(record: Record) -> dict[str, str]:
    identity, config = record["identity"], record["config"]
    return {
        "dataset": record["dataset"],
        "dataset_name": record["name"],
        "algorithm": record["algorithm"],
        "command": record["command"][:PARAM_LENGTH],
        **{f"version.{name}": version for name, version in record["versions"].items()},
        runs.FORMAT: str(record["format_version"]),
        runs.RUN: identity["run"],
        runs.SOURCE: identity["source"],
        runs.CODE: identity["code"],
        runs.PLUGIN: identity["plugin"],
        runs.BOARD: board_of(record["dataset"], config),
        runs.ROW: digest([record["algorithm"], config["algorithm"], config["protocol"]]),
    }


def _params(record: Record) -> dict[str, str]:
    """Two levels of the config. Deeper keys can be column names, which MLflow may refuse."""
    settings = {
        f"{section}.{key}": _text(value)
        for section, values in record["config"].items()
        if isinstance(values, Mapping)
        for key, value in values.items()
        if value is not None
    }
    return {"seed": str(record["seed"]), "data_digest": record["identity"]["data"], **settings}


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:PARAM_LENGTH]


def _description(record: Record) -> str:
    lines = [record["verdict"]["sentence"], record["reason"]]
    lines += [flag["message"] for flag in record["flags"] if flag["message"] not in lines]
    reasons: dict[str, list[str]] = {}
    for name, reason in record["undefined"].items():
        reasons.setdefault(reason, []).append(name)
    lines += [f"No {', '.join(names)}: {reason}." for reason, names in reasons.items()]
    # Indented as a code block, in which a column's name is never read as Markdown.
    return "\n".join(f"    {line}" for line in "\n".join(lines).splitlines())[:PARAM_LENGTH]
