"""What methods can be ranked by, and what a run without a result counts as."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from harness import metrics
from harness.core.checks import require_choice
from harness.store.tracking.runs import StoredRun

DEFAULT = "score"
# Flags that say a partition is not a finding, whatever it scores.
DEGENERATE = {
    "no_valid_trial", "one_cluster", "mostly_noise", "stray_split", "fragmented",
    "coinciding_centres", "collapsed_mixture",
}  # fmt: skip

# Objectives that are a metric in all but name.
NEARLY = {"borders": "score", "calibrated_silhouette": "silhouette"}


@dataclass(frozen=True)
class Criterion:
    """A logged metric. ``name`` stands in a sentence, and ``sign`` makes larger better."""

    key: str
    name: str
    sign: int = 1
    uses_truth: bool = False

    def value(self, run: StoredRun) -> float | None:
        """None for a failed run, and for a degenerate partition unless the truth judges it."""
        usable = run.finished and (self.uses_truth or not is_degenerate(run))
        return run.metrics.get(self.key) if usable else None

    def worst(self, runs: Iterable[StoredRun]) -> float:
        """What a run without a value counts as: the worst among ``runs``, or 0 if that is worse."""
        values = [value for run in runs if (value := self.value(run)) is not None]
        return min([0.0, *values], key=lambda value: self.sign * value)

    def tuned(self, run: StoredRun) -> bool:
        return NEARLY.get(run.tuned_on, run.tuned_on) == self.key

    @property
    def limits(self) -> tuple[float, float]:
        """For intervals. No agreement with the truth is above 1."""
        return -math.inf, 1.0 if self.uses_truth else math.inf

    @property
    def basis(self) -> str:
        truth = "which uses the truth" if self.uses_truth else "without the truth"
        return f"by {self.name}, {truth}"


CRITERIA = {
    criterion.key: criterion
    for criterion in (
        Criterion(DEFAULT, "the score"),
        *(
            Criterion(key, f"the {m.name}", 1 if m.larger_is_better else -1, m in metrics.EXTERNAL)
            for key, m in metrics.METRICS.items()
        ),
        Criterion("stability", "stability"),
        Criterion("stability_min", "the least stable cluster"),
    )
}


def criterion(key: str) -> Criterion:
    require_choice("--by", key, list(CRITERIA))
    return CRITERIA[key]


def is_degenerate(run: StoredRun) -> bool:
    return not DEGENERATE.isdisjoint(run.flags)
