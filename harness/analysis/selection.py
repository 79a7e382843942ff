"""The choice that a search made, for reading."""

import math
from dataclasses import dataclass
from typing import Any

from numpy import ndarray

from harness.analysis.clustering import Clustering


@dataclass(frozen=True)
class RunnerUp:
    algorithm: str
    params: dict[str, Any]
    n_clusters: int
    score: float


@dataclass(frozen=True, eq=False)
class Selection:
    """``labels`` has one entry for each input row. ``score`` is None where it is undefined."""

    labels: ndarray
    algorithm: str
    params: dict[str, Any]
    score: float | None
    reason: str
    runners_up: tuple[RunnerUp, ...]

    @classmethod
    def of(cls, clustering: Clustering, labels: ndarray) -> "Selection":
        search, borders = clustering.search, clustering.borders
        reason = borders.reason
        if search and not search.ranked:
            reason = search.no_valid_trial().message
        elif search:
            reason = f"Best of {len(search.trials)} trials by {search.objective}. {reason}"
        runners_up = tuple(
            RunnerUp(trial.algorithm, trial.all_params, trial.partition.n_clusters, trial.score)
            for trial in (search.runners_up if search else [])
            if trial.partition and trial.score is not None
        )
        score = None if math.isnan(borders.score) else borders.score
        return cls(labels, clustering.algorithm, clustering.params, score, reason, runners_up)
