"""Start, kill and audit sweeps. benchmarks/sweeps.py does the same at full size."""

import json
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import unquote, urlsplit

from harness.store.tracking.runs import BOARD, RUN
from tests.support import command, read_result

CHEAP = ("protocol.n_resamples=0", "protocol.gap_references=0", "figures.dpi=30")
KMEANS = ("algorithm=kmeans", "algorithm.n_clusters=3", "dataset.n=60", *CHEAP)
PLUGINS = ("--config-dir", Path(__file__).with_name("plugins"))
FATED = (*PLUGINS, "algorithm=fated", "dataset.n=60", *CHEAP)
# Tuning, resampling and the gap statistic all draw random numbers.
MIXED = (
    "-m", "algorithm=kmeans,dbscan", "seed=0,1", "dataset.n=90",
    "protocol.n_resamples=5", "protocol.gap_references=2", "figures.dpi=30",
)  # fmt: skip
SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
# Only so that a hang ends as a failure.
PATIENCE_SECONDS = 600


def wait_until(condition, process=None):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert process is None or process.poll() is None, "the process ended early"
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


@contextmanager
def started(*arguments, cwd, env=None, module="harness", log="log"):
    """A process in a group of its own, which prints to the file `log`."""
    with (cwd / log).open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=cwd,
            env=os.environ | (env or {}),
            stdout=output,
            stderr=output,
            start_new_session=True,
            # A shell's background job would pass on that Ctrl-C is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def mlflow_server(folder, backend, port):
    def answers():
        with suppress(OSError):
            connection = HTTPConnection("127.0.0.1", port, timeout=5)
            connection.request("GET", "/health")
            return connection.getresponse().status == 200

    options = ["--host", "127.0.0.1", "--port", port, "--workers", 1]
    options += ["--backend-store-uri", backend, "--artifacts-destination", folder / "artifacts"]
    env = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with started("server", *options, cwd=folder, env=env, module="mlflow", log="server.log") as p:
        wait_until(answers, p)
        yield f"http://127.0.0.1:{port}"


def client(place):
    """Plain MLflow on a URI, or on the default store of a folder."""
    from mlflow import MlflowClient

    return MlflowClient(place if isinstance(place, str) else f"sqlite:///{place}/mlruns/mlflow.db")


def logged(place, experiment="cluster-harness"):
    """The runs that MLflow itself shows, without the summaries of finished sweeps."""
    mlflow = client(place)
    found = mlflow.get_experiment_by_name(experiment).experiment_id
    runs = mlflow.search_runs([found], max_results=10_000)
    return [run for run in runs if BOARD in run.data.tags or run.info.status != "FINISHED"]


def artifacts(run):
    return Path(unquote(urlsplit(run.info.artifact_uri).path))


def results(folder):
    """Labels and metrics by identity. Any result that is there must be whole."""
    found = {}
    for file in folder.glob("results/*/result.json"):
        record = read_result(file.parent)
        assert all((file.parent / name).stat().st_size for name in record["files"])
        labels = (file.parent / "assignments.csv").read_text()
        assert len(labels.splitlines()) == record["n_rows"] + 1
        found[record["identity"]["run"]] = (labels, record["metrics"], record["params"])
    return found


def audit(folder, n_runs):
    """Every run is on disk and in the store exactly once, finished and whole."""
    on_disk, runs = results(folder), logged(folder)
    assert len(on_disk) == n_runs
    assert sorted(run.data.tags[RUN] for run in runs) == sorted(on_disk)
    for run in runs:
        assert run.info.status == "FINISHED"
        assert on_disk[run.data.tags[RUN]][1].items() <= run.data.metrics.items()
        record = json.loads((artifacts(run) / "result.json").read_text())
        plots = [name for name in record["files"] if name.startswith("plots/")]
        assert plots and all((artifacts(run) / name).stat().st_size for name in plots)
    assert not list(folder.glob("results/**/*.partial"))


def kill_and_finish(folder, n_runs, n_kills, seed, options=()):
    """Kill one sweep again and again, then let it end. Returns each kill's exit status."""
    arguments = ("-m", *options, *KMEANS, f"seed=range({n_runs})")
    rng, statuses = random.Random(seed), []
    for kill in range(n_kills):
        with started(*arguments, cwd=folder) as process:
            # Most of a short life is spent importing, so most kills wait for work to be under way.
            if kill == 0:
                wait_until(lambda: list(folder.glob("mlruns/.mlflow.db.partial*")), process)
                time.sleep(rng.uniform(0, 0.5))
            elif kill % 5 == 4:
                time.sleep(rng.uniform(0, 5))
            else:
                wait_until(lambda: re.search(r" in \d|jobs:", (folder / "log").read_text()))
                time.sleep(rng.uniform(0, 0.5))
            os.killpg(process.pid, rng.choice(SIGNALS))
            statuses.append(process.wait(PATIENCE_SECONDS))
        results(folder)
    done = command(*arguments, cwd=folder)
    assert done.code == 0, done.err
    audit(folder, n_runs)
    return statuses
