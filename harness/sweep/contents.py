"""The files of one run."""

import pandas as pd
import yaml

from harness.analysis import Result
from harness.analysis.findings import interpret
from harness.core.job import Job
from harness.core.shared import Shared
from harness.report.figures.gallery import run_figures
from harness.report.run import report_files
from harness.store.formats import csv_text, json_text
from harness.store.record import Record, result_record
from harness.store.saved_model import model_files, saved_model

# How the training file was read; `harness assign` starts from these.
READING_KEYS = ("missing", "header", "columns")
CLUSTER_COLUMNS = ["number", "size", "silhouette", "stability", "name"]


def run_files(
    job: Job, result: Result, record: Record, shared: Shared | None = None
) -> dict[str, bytes]:
    """Contents by relative path. ``record`` is the job's; the result's part is added here."""
    record = {**record, **result_record(result)}
    found = interpret(result)
    record["outcomes"] = found.outcome_records()
    for cluster, name in zip(record["clusters"], found.names, strict=True):
        cluster["name"] = name
    dataset = job.config["dataset"]
    reading = {key: dataset[key] for key in READING_KEYS if dataset.get(key) is not None}
    tables = {"clusters": pd.DataFrame(record["clusters"], columns=CLUSTER_COLUMNS)}
    if record["trials"]:
        tables["trials"] = pd.json_normalize(record["trials"]).rename_axis("trial").reset_index()
    images = run_figures(result, found, job.figures)
    files = {
        "assignments.csv": csv_text(result.assignments).encode(),
        "config.yaml": yaml.safe_dump(
            dict(job.config), sort_keys=False, allow_unicode=True
        ).encode(),
        **{
            f"model/{name}": data
            for name, data in model_files(saved_model(result, reading)).items()
        },
        **{f"plots/{name}.{job.figures.format}": data for name, data in images.items()},
        **{f"tables/{name}.csv": csv_text(table).encode() for name, table in tables.items()},
        **report_files(result, found, record, images, job.figures),
    }
    return {**files, "result.json": json_text({**record, "files": list(files)}).encode()}
