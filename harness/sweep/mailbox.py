"""How jobs reach other processes, and their outcomes come back: as files in one folder.

A launcher returns nothing until its last job ends, and nothing at all if a worker dies.
"""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle

from harness.core.garbage import collect_rarely
from harness.store.tracking.location import Location
from harness.store.whole import write_whole
from harness.sweep.outcome import Outcome

if TYPE_CHECKING:
    from harness.core.job import Job
    from harness.sweep.runner import Runner


@dataclass(frozen=True)
class Mailbox:
    """Jobs are known by number. On this machine ``sender`` is a process id; on a cluster, None."""

    folder: Path
    sender: int | None
    import_path: tuple[str, ...] = field(default_factory=lambda: tuple(sys.path))
    working_folder: Path = field(default_factory=Path.cwd)
    n_threads: int | None = None  # For a launcher that does not limit its workers' threads.

    def post(self, number: int, job: "Job") -> None:
        (self.folder / f"{number}.job").write_bytes(cloudpickle.dumps(job))

    def started(self, number: int) -> bool:
        return (self.folder / f"{number}.started").exists()

    def arrivals(self) -> Iterator[tuple[int, Outcome]]:
        """Each outcome that has come since the last call."""
        for file in sorted(self.folder.glob("done/[0-9]*")):
            outcome = pickle.loads(file.read_bytes())
            file.unlink()
            yield int(file.name), outcome

    def work(self, config: Mapping[str, Any]) -> None:
        """What a worker runs: the jobs whose numbers are in ``config["batch"]``."""
        runner = _worker(self)
        for number in config["batch"]:
            (self.folder / f"{number}.started").touch()
            job = pickle.loads((self.folder / f"{number}.job").read_bytes())
            outcome = runner.compute(job)
            # Otherwise the sender logs it, and a worker need not import MLflow. A cluster's jobs
            # may outlive their sender.
            if self.sender is None and runner.location.is_server:
                logged = runner.log(job, outcome)
                outcome = logged if logged.stored else outcome
            write_whole(self.folder / "done" / str(number), pickle.dumps(outcome))


@lru_cache(maxsize=1)
def _worker(mailbox: Mailbox) -> "Runner":
    """Set this process up, once for each sweep: joblib keeps its workers for the next."""
    if mailbox.sender is not None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The sender answers Ctrl-C.
        threading.Thread(target=_end_with, args=[mailbox.sender], daemon=True).start()
    if mailbox.n_threads:
        os.environ["OMP_NUM_THREADS"] = str(mailbox.n_threads)
    collect_rarely()
    os.chdir(mailbox.working_folder)
    sys.path += [folder for folder in mailbox.import_path if folder not in sys.path]
    from harness.sweep.runner import Runner

    return Runner(Location.of(), sweep=True)


def _end_with(sender: int) -> None:
    """The workers of a killed sweep would otherwise go on, or wait for ever."""
    if os.name != "posix":  # On Windows, signal 0 is Ctrl-C.
        return
    parent = os.getppid()
    with suppress(OSError):
        while os.getppid() == parent:  # A dead sender takes signals until it is reaped.
            os.kill(sender, 0)
            time.sleep(0.5)
    os._exit(1)
