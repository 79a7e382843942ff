"""Sweeps in several processes."""

import os
import signal
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest
from joblib import cpu_count

from harness.cli.launchers import batched
from tests.support import command
from tests.sweeps.support import (
    FATED,
    KMEANS,
    MIXED,
    audit,
    kill_and_finish,
    logged,
    results,
    started,
    wait_until,
)

# Python loads this into every process, workers included.
WATCHER = """
import os, sys
def note(text):
    with open(os.path.join(os.path.dirname(__file__), "watched"), "a") as file:
        print(text, file=file)
def hook(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        note(event)
sys.addaudithook(hook)
note("process")
"""


def test_joblib_gives_the_serial_results_and_opens_no_connection(cli, workdir):
    assert cli(*MIXED).code == 0
    (folder := workdir / "parallel").mkdir()
    (folder / "sitecustomize.py").write_text(WATCHER)
    # MLflow keeps its telemetry off under tests and in CI, which would hide it here.
    hidden = ["PYTEST_CURRENT_TEST", "CI", "GITHUB_ACTIONS", "MLFLOW_DISABLE_TELEMETRY"]
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    arguments = [sys.executable, "-m", "harness", *MIXED, "-j2"]
    subprocess.run(arguments, cwd=folder, env=env | {"PYTHONPATH": str(folder)}, check=True)
    audit(folder, 4)
    assert results(folder) == results(workdir)
    watched = (folder / "watched").read_text().split()
    assert set(watched) == {"process"} and len(watched) >= 3


def test_a_worker_that_dies_costs_only_its_own_run(workdir, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    arguments = ("-m", *FATED, "algorithm.fate=ok,die,raise,also_ok")
    done = command(*arguments, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", cwd=workdir)
    assert done.code == 1 and "Traceback" not in done.err
    assert "its worker died" in done.err and "as requested" in done.err
    assert {r.data.params["algorithm.fate"]: r.info.status for r in logged(workdir)} == {
        "ok": "FINISHED", "die": "FAILED", "raise": "FAILED", "also_ok": "FINISHED",
    }  # fmt: skip
    assert int(Path("fit-ok").read_text().split()[1]) == max(1, cpu_count() // 2)
    Path("mended").touch()
    assert "2 already finished and skipped, 2 run" in command(*arguments, "-j2", cwd=workdir).out
    audit(workdir, 4)


@pytest.mark.parametrize("ctrl_c", [True, False])
def test_workers_end_with_their_sweep(workdir, ctrl_c):
    with started("-m", "-j2", *FATED, "algorithm.fate=wait", cwd=workdir) as process:
        wait_until(Path("fit-wait").exists, process)
        worker = Path("fit-wait").read_text().split()[0]
        if ctrl_c:
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.kill()
        assert process.wait() == (130 if ctrl_c else -signal.SIGKILL)
        state = ["ps", "-o", "stat=", "-p", worker]
        wait_until(lambda: subprocess.run(state, capture_output=True).stdout[:1] in (b"", b"Z"))


@pytest.mark.parametrize("n_workers", [2, 3, 16])
@pytest.mark.parametrize("sizes", [[9] * 6, [1] * 70, [200, 1, 1], [1]], ids=str)
def test_batches_hold_each_job_once_and_none_is_too_long(sizes, n_workers):
    numbers = iter(range(sum(sizes)))
    batches = batched([list(islice(numbers, size)) for size in sizes], n_workers)
    assert [number for batch in batches for number in batch] == list(range(sum(sizes)))
    assert all(len(batch) <= max(1, (sum(sizes) - batch[0]) / n_workers) for batch in batches)


def test_a_worker_takes_all_runs_on_one_data_set():
    groups = [list(range(start, start + 9)) for start in range(0, 54, 9)]
    assert batched(groups, 2)[:5] == groups[:5]


def test_a_finished_sweep_starts_no_worker(cli, workdir):
    cli("-m", *KMEANS, "seed=0,1")
    assert "2 already finished" in cli("-m", "-j2", *KMEANS, "seed=0,1").out
    assert not (workdir / "mlruns/.hydra").exists()


def test_a_sweep_that_is_killed_again_and_again_loses_nothing(tmp_path):
    statuses = kill_and_finish(tmp_path, n_runs=12, n_kills=4, seed=0)  # It audits the end.
    assert any(statuses)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-m", "hydra/launcher=slurm"], "unsafe on a network file system"),
        (["-m", "hydra/launcher=submitit_slurm"], "unsafe on a network file system"),
        (["-m", "hydra/launcher=joblb"], "Did you mean 'joblib'?"),
        (["-m", "hydra/launcher=joblib", "hydra.launcher.n_jobs=0"], "cannot be 0"),
        (["-m", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2,3"], "takes one value"),
        (["-m", "-j2", "hydra/launcher=slurm"], "give it or hydra/launcher"),
        (["-m", "-j0"], "at least 1"),
        (["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"], "put -m"),
    ],
)
def test_a_launcher_that_cannot_work_is_refused(cli, workdir, arguments, message):
    done = cli(*arguments, *KMEANS)
    assert done.code == 2 and message in done.err and done.err.count("\n") == 1
    assert not (workdir / "results").exists()


@pytest.mark.parametrize(
    "arguments", [["--help"], ["algorithm=kmean"], ["sed=1"], ["-m", "seed=0,1", "dataset=x"]]
)
def test_help_and_mistakes_import_neither_mlflow_nor_numba(tmp_path, arguments):
    done = command(*arguments, cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert "harness.cli.main" in imported and not imported & {"mlflow", "numba"}
