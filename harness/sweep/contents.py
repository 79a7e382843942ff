"""The files of one run, whether a command or a program asks for them."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import yaml

from harness.analysis import Result
from harness.analysis.diagnostics import Diagnostics, diagnose
from harness.analysis.findings import Findings, interpret
from harness.core.job import Figures, Job
from harness.core.shared import Shared
from harness.report.answer import answer_record
from harness.store.findings import findings_file, read_findings
from harness.store.folder import RECORD, RunFolder
from harness.store.formats import csv_text, json_text, read_json
from harness.store.identity import Identity, cohort_digest
from harness.store.record import Record, job_record, result_record
from harness.store.saved_model import model_files, saved_model


class RunContents:
    """``record`` is ready at once, so that the answer can be printed before anything is drawn."""

    def __init__(self, job: Job, result: Result, planned: Record, shared: Shared) -> None:
        self._job, self._result, self._shared = job, result, shared
        self._found, self._seen = interpret(result), diagnose(result, job.figures, shared)
        self.record = _completed(planned, self._found, self._seen)

    def files(self) -> dict[str, bytes]:
        """Contents by relative path, with ``result.json`` last."""
        job, result, record = self._job, self._result, self.record
        model = saved_model(result, self._found)
        config = yaml.safe_dump(dict(job.config), sort_keys=False, allow_unicode=True)
        files = {
            "assignments.csv": csv_text(result.assignments).encode(),
            "config.yaml": config.encode(),
            **{f"model/{name}": data for name, data in model_files(model).items()},
            **_rendered(self._found, self._seen, record, job.figures, self._shared),
        }
        if record["trials"]:
            from harness.search.study import study_file

            files["study.log"] = study_file(record["trials"], record["objective"])
        return {**files, RECORD: json_text({**record, "files": list(files)}).encode()}


def save(result: Result, path: Path, figures: Figures) -> None:
    """As a command would, for a result that no command made."""
    job, data = _job_of(result, figures), cohort_digest(result.cohort)
    identity = Identity.of(job, data, data)
    folder = RunFolder(path, identity.run)
    with folder.claimed():
        record = job_record(job, result.cohort.name, identity)
        folder.write(RunContents(job, result, record, Shared()).files(), replace=True)


def rewrite_report(path: Path, rename: Callable[[Findings], Findings]) -> None:
    """From what the run's folder holds; nothing is fitted, and the data is not needed."""
    found, seen = read_findings(path)
    found, record = rename(found), read_json(path / RECORD)
    record = _completed(record, found, seen)
    drawn = record["config"]["figures"]
    folder = RunFolder(path, record["identity"]["run"])
    with folder.claimed():
        files = _rendered(found, seen, record, Figures(drawn["format"], drawn["dpi"]), Shared())
        folder.write({**files, RECORD: json_text(record).encode()}, replace=True)


def _completed(record: Record, found: Findings, seen: Diagnostics) -> Record:
    return record | answer_record(found, record["command"]) | result_record(found, seen.advice)


def _rendered(
    found: Findings, seen: Diagnostics, record: Record, figures: Figures, shared: Shared
) -> dict[str, bytes]:
    from harness.report.run import report_files  # Matplotlib is slow to import.

    return findings_file(found, seen) | report_files(found, seen, record, figures, shared)


def _job_of(result: Result, figures: Figures) -> Job:
    method, preparation = result.method, result.prepared.recipe.settings
    config = {
        "dataset": {},
        "preprocess": asdict(preparation),
        "algorithm": {"estimator": repr(method.estimator), **result.params},
        "protocol": asdict(result.protocol),
        "figures": asdict(figures),
        "seed": result.seed,
    }
    return Job(
        dataset=result.cohort.name,
        load=lambda: result.cohort,
        preparation=preparation,
        method=method,
        protocol=result.protocol,
        figures=figures,
        seed=result.seed,
        output=None,
        experiment="",
        force=False,
        config=json.loads(json_text(config)),
        command="",
    )
