"""Run a sweep's jobs here, or hand them to one of Hydra's launchers."""

from collections.abc import Sequence

from harness.cli.summary import progress_line
from harness.config.composer import Composer
from harness.outputs.identity import digest
from harness.sweep.outcome import Outcome
from harness.sweep.runner import Runner
from harness.types.job import Job

Planned = tuple[list[str], Job]


def launch(
    composer: Composer, runner: Runner, jobs: Sequence[Planned], n_processes: int | None
) -> list[Outcome]:
    outcomes = []
    for number, (_, job) in enumerate(_by_data(jobs), 1):
        outcomes.append(runner.run(job))
        print(progress_line(number, len(jobs), outcomes[-1]), flush=True)
    return outcomes


def _by_data(jobs: Sequence[Planned]) -> list[Planned]:
    """Jobs on the same prepared data next to each other, so that they share its work."""
    places: dict[str, int] = {}

    def place(*parts: object) -> int:
        return places.setdefault(digest(parts), len(places))

    def order(planned: Planned) -> tuple[int, int]:
        config = planned[1].config
        return place(config["dataset"]), place(config["preprocess"], config["seed"])

    return sorted(jobs, key=order)
