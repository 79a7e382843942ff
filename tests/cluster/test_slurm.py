"""Sweeps on a real SLURM cluster. The last test stops one of its two nodes for good."""

import os
import signal
import subprocess
from pathlib import Path

from harness.store.tracking.runs import RUN
from tests.support import command
from tests.sweeps.support import (
    FATED,
    KMEANS,
    MIXED,
    client,
    logged,
    results,
    started,
    wait_until,
)


def queue():
    return subprocess.check_output(["squeue", "--noheader"], text=True)


def fates(server, request):
    runs = logged(server, request.node.name)
    return sorted((run.data.params["algorithm.fate"], run.info.status) for run in runs)


def test_serial_joblib_and_slurm_give_the_same_results(cluster, server, workdir, request):
    done = command(*MIXED, *cluster, cwd=workdir)
    assert done.code == 0 and "Submitted 4 runs" in done.out, done
    on_slurm = results(workdir)
    for name, options in {"serial": [], "joblib": ["-j2"]}.items():
        (workdir / name).mkdir()
        assert command(*MIXED, *options, cwd=workdir / name).code == 0
        assert results(workdir / name) == on_slurm
    runs = logged(server, request.node.name)
    assert len(runs) == len(on_slurm) == 4
    for run in runs:
        assert on_slurm[run.data.tags[RUN]][1].items() <= run.data.metrics.items()
        assert client(server).list_artifacts(run.info.run_id, "plots")
    again = command(*MIXED, *cluster, cwd=workdir)
    assert "4 already finished" in again.out and "Submitted" not in again.out


def test_a_task_that_dies_costs_only_its_own_run(cluster, server, workdir, request):
    plain = ("hydra/launcher=submitit_slurm", cluster[1])
    done = command("-m", *FATED, "algorithm.fate=die,ok,other", *plain, cwd=workdir)
    assert done.code == 1 and "ended without a result" in done.err and "Traceback" not in done.err
    assert fates(server, request) == [("die", "FAILED"), ("ok", "FINISHED"), ("other", "FINISHED")]
    places = [file.read_text().split()[1:] for file in workdir.glob("fit-*")]
    assert {tuple(place) for place in places} == {("1", "n1", "1"), ("1", "n2", "1")}


def test_a_refused_job_gets_slurms_reason(cluster, workdir):
    done = command("-m", *KMEANS, *cluster, "hydra.launcher.partition=absent", cwd=workdir)
    assert done.code == 2 and "invalid partition" in done.err and done.err.count("\n") == 1


def test_tasks_log_their_runs_after_the_command_is_killed(cluster, server, workdir, request):
    with started("-m", *FATED, "algorithm.fate=wait", *cluster, cwd=workdir) as process:
        wait_until(Path("fit-wait").exists, process)
    Path("mended").touch()
    wait_until(lambda: not queue())
    assert fates(server, request) == [("wait", "FINISHED")]


def test_ctrl_c_cancels_the_tasks(cluster, workdir):
    with started("-m", *FATED, "algorithm.fate=wait", *cluster, cwd=workdir) as process:
        wait_until(Path("fit-wait").exists, process)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    wait_until(lambda: not queue())
    assert not results(workdir)


def test_a_stopped_node_costs_only_its_own_run(cluster, nodes, server, workdir, request):
    arguments = ("-m", *FATED, "algorithm.fate=wait,ok,other", *cluster)
    # Or SLURM would start the run again on the other node, and it would cost nothing.
    once = "+hydra.launcher.additional_parameters.no-requeue=true"
    with started(*arguments, once, cwd=workdir) as process:
        wait_until(Path("fit-wait").exists, process)
        task, _, node, _ = Path("fit-wait").read_text().split()
        nodes[node].kill()
        # What the controller does by itself once a node has been silent for five minutes.
        down = ["scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=stopped"]
        subprocess.run(down, check=True)
        os.kill(int(task), signal.SIGKILL)
        assert process.wait() == 1
    assert fates(server, request) == [("ok", "FINISHED"), ("other", "FINISHED"), ("wait", "FAILED")]
    Path("mended").touch()
    assert "2 already finished and skipped, 1 run" in command(*arguments, cwd=workdir).out
    assert [status for _, status in fates(server, request)] == ["FINISHED"] * 3
