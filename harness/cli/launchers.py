"""Hydra's launchers, each set up to run numbered jobs from a mailbox."""

import io
import shutil
import subprocess
import sys
import time
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, cast

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import OmegaConf

from harness.config.composer import Composer
from harness.config.merging import parsed
from harness.core.errors import HarnessError
from harness.core.threads import thread_count
from harness.store.tracking.location import Location
from harness.sweep.mailbox import Mailbox

# SLURM refuses an array of more than 1,001 tasks by default.
MAX_ARRAY = 1000
# Hydra spends about 0.2 s on each job that it launches, so a job is a batch of runs.
MAX_BATCH = 20
SILENT_SECONDS = 600
# The launcher's settings that submitit takes without the prefix "slurm_".
ANY_CLUSTER = (
    "name", "timeout_min", "mem_gb", "nodes", "cpus_per_task", "gpus_per_node", "tasks_per_node",
    "stderr_to_stdout",
)  # fmt: skip

# The numbers of jobs. Those of a group have the same prepared data, and so can share work.
Groups = Sequence[Sequence[int]]


class Launcher:
    """``run`` returns, or raises, when no worker is left."""

    remote = False

    def __init__(self, composer: Composer, overrides: Sequence[str]) -> None:
        self.config = config = composer.hydra_config(overrides)
        self.settings = config.hydra.launcher
        # A worker composes the config again, and an experiment file may have chosen the launcher.
        self._overrides = [
            text for text in composer.for_hydra(overrides) if not parsed(text).is_hydra_override()
        ]
        self.folder = Path(config.hydra.sweep.dir).resolve()
        self._context = HydraContext(composer.loader, Callbacks(config))

    def run(self, mailbox: Mailbox, groups: Groups) -> None:
        raise NotImplementedError

    def _launch(self, mailbox: Mailbox, batches: Sequence[Sequence[int]]) -> None:
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=self._context, task_function=mailbox.work, config=self.config
        )
        jobs = [[*self._overrides, f"+batch={list(batch)}"] for batch in batches]
        for job in launcher.launch(jobs, 0):
            _ = job.return_value  # Raises what the job raised.


class Joblib(Launcher):
    """joblib divides the cores between its workers, by ``OMP_NUM_THREADS``."""

    def __init__(self, composer: Composer, overrides: Sequence[str]) -> None:
        from joblib import effective_n_jobs

        super().__init__(composer, overrides)
        if self.settings.n_jobs == 0:
            raise HarnessError("hydra.launcher.n_jobs cannot be 0.")
        self.n_workers = effective_n_jobs(self.settings.n_jobs)

    def run(self, mailbox: Mailbox, groups: Groups) -> None:
        batches = batched(groups, self.n_workers)
        # At least two: with one, joblib would run the job in this process.
        self.settings.n_jobs = max(2, min(self.n_workers, len(batches)))
        self.settings.batch_size = "1"
        self._launch(mailbox, batches)


class SubmititLocal(Launcher):
    """It starts all of its jobs at once, so it gets one for each core."""

    def run(self, mailbox: Mailbox, groups: Groups) -> None:
        numbers = list(chain(*groups))
        n = min(thread_count(), len(numbers))
        mailbox = replace(mailbox, n_threads=thread_count() // n)
        self._launch(mailbox, [numbers[i::n] for i in range(n)])


class Slurm(Launcher):
    """One array task for each run, so that the limits on time and memory are a run's.

    Hydra's launcher would wait for the tasks itself: it gives up at the first that is lost, and
    never notices one on a cluster without accounting. So its settings go straight to submitit.
    """

    remote = True

    def __init__(self, composer: Composer, overrides: Sequence[str]) -> None:
        super().__init__(composer, overrides)
        if not Location.of().is_server:
            raise HarnessError(
                "A cluster sweep needs a tracking server, because SQLite's locks are unsafe on a "
                "network file system. Start `mlflow server` and set MLFLOW_TRACKING_URI to it."
            )
        if missing := [name for name in ("sbatch", "srun", "squeue") if not shutil.which(name)]:
            raise HarnessError(f"{missing[0]} is not on the PATH. Run this on a SLURM login node.")

    def _executor(self) -> Any:
        from submitit import AutoExecutor

        settings = cast(dict[str, Any], OmegaConf.to_container(self.settings, resolve=True))
        # Not every cluster confines a task to its cores, and from SLURM 22.05 srun no longer
        # takes their number from sbatch.
        cores = settings["cpus_per_task"] or 1
        limits = f"export OMP_NUM_THREADS={cores} SRUN_CPUS_PER_TASK={cores}"
        settings["setup"] = [limits, *(settings["setup"] or [])]
        del settings["_target_"]
        folder, n_timeouts = settings.pop("submitit_folder"), settings.pop("max_num_timeout")
        executor = AutoExecutor(folder, "slurm", slurm_max_num_timeout=n_timeouts)
        executor.update_parameters(
            **{"slurm_" * (key not in ANY_CLUSTER) + key: value for key, value in settings.items()}
        )
        return executor

    def run(self, mailbox: Mailbox, groups: Groups) -> None:
        from submitit.core.utils import FailedJobError

        numbers = list(chain(*groups))
        for first in range(0, len(numbers), MAX_ARRAY):
            tasks = [{"batch": [number]} for number in numbers[first : first + MAX_ARRAY]]
            try:
                with redirect_stderr(io.StringIO()):  # sbatch's complaint is in the error as well.
                    submitted = self._executor().map_array(mailbox.work, tasks)
            except FailedJobError as error:
                raise HarnessError(f"SLURM refused the job: {_one_line(error)}") from None
            array = submitted[0].job_id.partition("_")[0]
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
    config = composer.hydra_config(overrides)
    if (name := config.hydra.launcher._target_.rpartition(".")[2]) == "BasicLauncher":
        return None
    if name not in LAUNCHERS:
        raise HarnessError(f"{name} is not supported. Use --jobs N, or hydra/launcher=slurm.")
    launcher = LAUNCHERS[name](composer, overrides)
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
