"""What MLflow is told about a run: aggregates, plots and bare labels, and no id or cell value."""

import io
import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from harness.store.formats import json_text
from harness.store.identity import digest
from harness.store.record import Record, without_details
from harness.store.tracking import runs
from harness.store.tracking.location import LOGIN
from harness.store.tracking.store import Entry

UPLOADED = ("plots/", "tables/", "report.html", "config.yaml", "study.log")
# A file in this folder is the shareable form of the one with the same name outside it.
SHAREABLE = "shared/"
ASSIGNMENTS = "assignments.csv"
# The most clusters whose scores are logged; tables/clusters.csv has them all.
LOGGED_CLUSTERS = 20
PARAM_LENGTH = 6000


def uploads(names: Collection[str]) -> dict[str, str]:
    """For each artifact, the file of the run that it is made from."""
    sources = {name: name for name in names if name.startswith(UPLOADED)}
    sources |= {n.removeprefix(SHAREABLE): n for n in names if n.startswith(SHAREABLE)}
    return sources | {"labels.csv": ASSIGNMENTS}


def finished_entry(name: str, record: Record, files: Mapping[str, bytes]) -> Entry:
    """``files`` holds those that ``uploads`` names, as the run wrote them."""
    artifacts = {path: files[source] for path, source in uploads(record["files"]).items()}
    record = without_details(record)
    verdict = record["verdict"]
    clusters = record["clusters"][:LOGGED_CLUSTERS]
    sizes = [str(cluster["size"]) for cluster in clusters]
    scores = [
        {key: own[key] for key in ("size", "silhouette", "stability") if own[key] is not None}
        for own in clusters
    ]
    tags = _tags(record) | {
        "fitted_algorithm": record["fitted_algorithm"],
        "verdict": verdict["kind"],
        "flags": ",".join(dict.fromkeys(flag["code"] for flag in record["flags"])),
        "sizes": "/".join(sizes + ["…"] * (len(record["clusters"]) > len(sizes))),
        "mlflow.note.content": _description(record),
        runs.CLUSTERS: json.dumps(scores),
        runs.DETECTABLE_GAP: str(verdict.get("detectable_gap") or ""),
        runs.P_AT_FLOOR: json.dumps(verdict.get("p_at_floor")),
    }
    metrics = {
        **record["metrics"],
        **{f"seconds/{step}": seconds for step, seconds in record["seconds"].items()},
    }
    labels = pd.read_csv(io.BytesIO(files[ASSIGNMENTS]), usecols=["cluster"])
    artifacts |= {
        "result.json": json_text(record).encode(),
        "labels.csv": labels.to_csv(index=False).encode(),
    }
    params = _params(record) | {key: _text(value) for key, value in record["params"].items()}
    entry = Entry(
        name, tags, params, metrics, {"trial_score": _trial_scores(record["trials"])}, artifacts,
        sum(record["seconds"].values()), dataset=_dataset(record),
    )  # fmt: skip
    return _without_logins(entry)


def failed_entry(name: str, record: Record, error: str) -> Entry:
    """Only the kind of error is logged, since its message may quote the data."""
    tags = _tags(record) | {"error": error}
    entry = Entry(name, tags, _params(record), status="FAILED", dataset=_dataset(record))
    return _without_logins(entry)


def _without_logins(entry: Entry) -> Entry:
    """A data set's setting may be an address with a password, which the run's files repeat."""
    if not any(map(LOGIN.search, entry.params.values())):
        return entry
    tags, params = (
        {key: LOGIN.sub("", text) for key, text in part.items()}
        for part in (entry.tags, entry.params)
    )
    artifacts = {
        name: content if name.endswith(".png") else LOGIN.sub("", content.decode()).encode()
        for name, content in entry.artifacts.items()
    }
    return replace(
        entry, name=LOGIN.sub("", entry.name), tags=tags, params=params, artifacts=artifacts
    )


def _trial_scores(trials: list[dict[str, Any]]) -> dict[int, float]:
    """By trial, and then the best once more, since MLflow shows a metric's last step."""
    scores = {i: trial["score"] for i, trial in enumerate(trials) if trial["score"] is not None}
    return scores and scores | {len(trials): max(scores.values())}


def _dataset(record: Record) -> tuple[str, str]:
    return record["name"][:500], record["identity"]["data"]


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
    answer = record["answer"]
    lines = [answer["headline"], *answer["statements"], record["reason"]]
    lines += [f["message"] for f in record["flags"] if f["code"] not in answer["covered_flags"]]
    reasons: dict[str, list[str]] = {}
    for name, reason in record["undefined"].items():
        reasons.setdefault(reason, []).append(name)
    lines += [f"No {', '.join(names)}: {reason}." for reason, names in reasons.items()]
    # Indented as a code block, in which a column's name is never read as Markdown.
    return "\n".join(f"    {line}" for line in "\n".join(lines).splitlines())[:PARAM_LENGTH]
