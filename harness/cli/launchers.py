"""Hydra's launchers, each set up to run numbered jobs from a mailbox."""

import io
import os
import shutil
import subprocess
import sys
import time
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import redirect_stderr
from itertools import accumulate, chain
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from harness.config.composer import Composer
from harness.core.errors import HarnessError
from harness.core.threads import thread_count
from harness.store.tracking.location import Location
from harness.sweep.mailbox import Mailbox

# SLURM refuses an array of more than 1,001 tasks by default.
MAX_ARRAY = 1000
# Hydra spends about 0.2 s on each job that it launches, so a job is a batch of runs.
MAX_BATCH = 20
SILENT_SECONDS = 600

# The numbers of jobs. Those of a group have the same prepared data, and so can share work.
Groups = Sequence[Sequence[int]]


class Launcher:
    """``run`` returns, or raises, when no worker is left."""

    remote = False

    def __init__(self, composer: Composer, config: DictConfig) -> None:
        self.config, self.settings = config, config.hydra.launcher
        self.folder = Path(config.hydra.sweep.dir).resolve()
        self._context = HydraContext(composer.loader, Callbacks(config))

    def run(self, mailbox: Mailbox, groups: Groups) -> None:
        raise NotImplementedError

    def _launch(self, mailbox: Mailbox, batches: Sequence[Sequence[int]]) -> Sequence[Any]:
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=self._context, task_function=mailbox.work, config=self.config
        )
        return launcher.launch([[f"+batch={list(batch)}"] for batch in batches], 0)


class Joblib(Launcher):
    """joblib divides the cores between its workers, by ``OMP_NUM_THREADS``."""

    def __init__(self, composer: Composer, config: DictConfig) -> None:
        from joblib import effective_n_jobs

        super().__init__(composer, config)
        if self.settings.n_jobs == 0:
            raise HarnessError("hydra.launcher.n_jobs cannot be 0.")
        self.n_workers = effective_n_jobs(self.settings.n_jobs)

    def run(self, mailbox: Mailbox, groups: Groups) -> None:
        batches = batched(groups, self.n_workers)
        # At least two: with one, joblib would run the job in this process.
        self.settings.n_jobs = max(2, min(self.n_workers, len(batches)))
        self.settings.batch_size = "1"
        _raise_failure(self._launch(mailbox, batches))


class SubmititLocal(Launcher):
    """It starts all of its jobs at once, so it gets one for each core."""

    def run(self, mailbox: Mailbox, groups: Groups) -> None:
        numbers = list(chain(*groups))
        n = min(thread_count(), len(numbers))
        with patch.dict(os.environ, OMP_NUM_THREADS=str(thread_count() // n)):
            _raise_failure(self._launch(mailbox, [numbers[i::n] for i in range(n)]))


class Slurm(Launcher):
    """One array task for each run, so that the limits on time and memory are a run's."""

    remote = True

    def __init__(self, composer: Composer, config: DictConfig) -> None:
        super().__init__(composer, config)
        if not Location.of().is_server:
            raise HarnessError(
                "A cluster sweep needs a tracking server, because SQLite's locks are unsafe on a "
                "network file system. Start `mlflow server` and set MLFLOW_TRACKING_URI to it."
            )
        if missing := [name for name in ("sbatch", "srun", "squeue") if not shutil.which(name)]:
            raise HarnessError(f"{missing[0]} is not on the PATH. Run this on a SLURM login node.")
        # Not every cluster confines a task to the cores that it asked for.
        limit = f"export OMP_NUM_THREADS={self.settings.cpus_per_task or 1}"
        self.settings.setup = [limit, *(self.settings.setup or [])]

    def run(self, mailbox: Mailbox, groups: Groups) -> None:
        from submitit import SlurmJob
        from submitit.core.utils import FailedJobError

        numbers = list(chain(*groups))
        for first in range(0, len(numbers), MAX_ARRAY):
            tasks = [[number] for number in numbers[first : first + MAX_ARRAY]]
            # The launcher's own wait gives up at the first lost task, and never notices one on a
            # cluster without accounting. Take the ids instead, and watch the queue.
            with (
                patch.object(SlurmJob, "results", lambda job: [job.job_id]),
                redirect_stderr(io.StringIO()),  # sbatch's complaint is in the error as well.
            ):
                try:
                    array = self._launch(mailbox, tasks)[0].partition("_")[0]
                except FailedJobError as error:
                    raise HarnessError(f"SLURM refused the job: {_one_line(error)}") from None
            print(f"Submitted {len(tasks)} runs as SLURM job {array}.", flush=True)
            try:
                _wait_for(array)
            except KeyboardInterrupt:
                subprocess.run(["scancel", array], check=False)
                print(f"\nCancelled SLURM job {array}.", end="", file=sys.stderr)
                raise


LAUNCHERS = {"JoblibLauncher": Joblib, "LocalLauncher": SubmititLocal, "SlurmLauncher": Slurm}


def chosen_launcher(
    composer: Composer, overrides: Sequence[str], n_processes: int | None
) -> Launcher | None:
    """None if the jobs are to run in this process."""
    if n_processes is not None:
        if any(text.startswith("hydra/launcher=") for text in overrides):
            raise HarnessError("--jobs chooses the joblib launcher; give it or hydra/launcher.")
        overrides = [*overrides, "hydra/launcher=joblib", f"hydra.launcher.n_jobs={n_processes}"]
    config = composer.compose(overrides, RunMode.MULTIRUN)
    if (name := config.hydra.launcher._target_.rpartition(".")[2]) == "BasicLauncher":
        return None
    if name not in LAUNCHERS:
        raise HarnessError(f"{name} is not supported. Use --jobs N, or hydra/launcher=slurm.")
    launcher = LAUNCHERS[name](composer, config)
    return None if isinstance(launcher, Joblib) and launcher.n_workers == 1 else launcher


def batched(groups: Groups, n_workers: int) -> list[list[int]]:
    """Ever smaller batches, so that the workers end together.

    A batch runs on to the end of its group, unless that is over one worker's share of the rest.
    """
    numbers, ends = list(chain(*groups)), list(accumulate(map(len, groups)))
    batches, start = [], 0
    while left := len(numbers) - start:
        stop = start + max(1, min(MAX_BATCH, left // (4 * n_workers)))
        if (end := ends[bisect_left(ends, stop)]) - start <= left / n_workers:
            stop = end
        batches.append(numbers[start:stop])
        start = stop
    return batches


def _raise_failure(returns: Sequence[Any]) -> None:
    for job in returns:
        if isinstance(job._return_value, Exception):
            raise job._return_value


def _wait_for(array: str) -> None:
    started = answered = time.monotonic()
    while True:
        time.sleep(min(30, 1 + (time.monotonic() - started) / 20))
        queue = subprocess.run(
            ["squeue", "--me", "--all", "--noheader", "--format=%F"], capture_output=True, text=True
        )
        if queue.returncode == 0:
            answered = time.monotonic()
            if array not in queue.stdout.split():
                return
        elif time.monotonic() - answered > SILENT_SECONDS:
            raise HarnessError(
                f"{_one_line(queue.stderr)}. Job {array} may still be running; repeat the command "
                "when it has ended."
            )


def _one_line(message: object) -> str:
    return " ".join(str(message).split())
