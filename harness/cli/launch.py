"""Run a sweep's jobs here, or hand those that need computing to one of Hydra's launchers."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from threading import Event

from harness.cli.launchers import Launcher
from harness.cli.summary import progress_line
from harness.core.errors import HarnessError
from harness.core.job import Job
from harness.store.identity import digest
from harness.sweep.mailbox import Mailbox
from harness.sweep.outcome import Outcome, explain
from harness.sweep.runner import Runner

POLL_SECONDS = 0.2


class Sweep:
    def __init__(self, runner: Runner, jobs: Sequence[Job]) -> None:
        placed = sorted(zip(_places(jobs), jobs, strict=True), key=itemgetter(0))
        self.runner, self.jobs = runner, [job for _, job in placed]
        self._places = [place for place, _ in placed]
        self.outcomes: dict[int, Outcome] = {}

    def run(self, launcher: Launcher | None) -> list[Outcome]:
        waiting = []
        for number, job in enumerate(self.jobs):
            if launcher and self.runner.needs_computing(job):
                waiting.append(number)
            else:
                self._report(number, self.runner.run(job))
        if launcher and waiting:
            self._hand_out(launcher, waiting)
        return list(self.outcomes.values())

    def _hand_out(self, launcher: Launcher, numbers: list[int]) -> None:
        launcher.folder.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="jobs-", dir=launcher.folder))
        mailbox = Mailbox(folder, None if launcher.remote else os.getpid())
        for number in numbers:
            mailbox.post(number, self.jobs[number])
        try:
            if launcher.remote:
                self._submit(launcher, mailbox, numbers)
            else:
                self._work_around_deaths(launcher, mailbox, numbers)
        finally:
            # On a cluster, tasks that are still in the queue need it.
            if not (launcher.remote and self._left(numbers)):
                shutil.rmtree(folder, ignore_errors=True)

    def _submit(self, launcher: Launcher, mailbox: Mailbox, numbers: list[int]) -> None:
        if error := self._attempt(launcher, mailbox, numbers):
            raise HarnessError(explain(error))
        logs = Path(launcher.settings.submitit_folder.partition("%")[0])
        self._give_up(numbers, f"its SLURM task ended without a result; see the logs in {logs}")

    def _work_around_deaths(self, launcher: Launcher, mailbox: Mailbox, numbers: list[int]) -> None:
        """One worker's death ends them all. The runs then under way are tried again, each alone."""
        while numbers:
            error = self._attempt(launcher, mailbox, numbers)
            left = self._left(numbers)
            suspects = [number for number in left if mailbox.started(number)]
            if left == numbers and not suspects:
                raise HarnessError(f"The workers did not start: {explain(error or OSError())}")
            for number in suspects:
                if len(numbers) > 1:
                    error = self._attempt(launcher, mailbox, [number])
                died = "its worker died, perhaps for want of memory"
                self._give_up([number], explain(error) if isinstance(error, OSError) else died)
            numbers = self._left(numbers)

    def _attempt(
        self, launcher: Launcher, mailbox: Mailbox, numbers: list[int]
    ) -> Exception | None:
        """Launch, logging each outcome as it arrives. Returns what stopped the launcher."""
        over = Event()

        def collect() -> None:
            while True:
                last = over.wait(POLL_SECONDS)
                for number, outcome in mailbox.arrivals():
                    # A task that was requeued may answer twice.
                    if number not in self.outcomes or not self.outcomes[number].ok:
                        self._report(number, self.runner.log(self.jobs[number], outcome))
                if last:
                    return

        with ThreadPoolExecutor(1) as pool:
            collecting, stopped = pool.submit(collect), None
            try:
                groups = groupby(numbers, self._places.__getitem__)
                launcher.run(mailbox, [list(group) for _, group in groups])
            except Exception as error:  # Each launcher has errors of its own.
                stopped = error
            finally:
                over.set()
            collecting.result()
        return stopped

    def _left(self, numbers: list[int]) -> list[int]:
        return [number for number in numbers if number not in self.outcomes]

    def _give_up(self, numbers: list[int], problem: str) -> None:
        for number in self._left(numbers):
            self._report(number, self.runner.lost(self.jobs[number], problem))

    def _report(self, number: int, outcome: Outcome) -> None:
        self.outcomes[number] = replace(outcome, record=None)  # Kept, they would fill the memory.
        print(progress_line(len(self.outcomes), len(self.jobs), outcome), flush=True)


def _places(jobs: Sequence[Job]) -> list[tuple[int, int]]:
    """An order that puts jobs on the same prepared data together, so that they share its work."""
    places: dict[str, int] = {}

    def place(*parts: object) -> int:
        return places.setdefault(digest(parts), len(places))

    return [
        (place(job.config["dataset"]), place(job.config["preprocess"], job.seed)) for job in jobs
    ]
