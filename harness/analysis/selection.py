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
class Alternative:
    """One answer. ``algorithm`` with ``params`` takes it; ``labels`` has every input row."""

    labels: ndarray
    algorithm: str
    params: dict[str, Any]
    score: float | None
    separated: bool


@dataclass(frozen=True, eq=False)
class Selection:
    """``labels`` has one entry for each input row. ``score`` is None where it is undefined.

    ``separated`` is whether the score found borders that set the clusters apart; otherwise they
    are strata. ``alternatives`` are up to three distinct answers, this one first.
    """

    labels: ndarray
    algorithm: str
    params: dict[str, Any]
    score: float | None
    separated: bool
    reason: str
    runners_up: tuple[RunnerUp, ...]
    alternatives: tuple[Alternative, ...]

    @classmethod
    def of(cls, clustering: Clustering, labels: ndarray) -> "Selection":
        search, judged = clustering.search, clustering.score
        runners_up = tuple(
            RunnerUp(trial.algorithm, trial.all_params, trial.partition.n_clusters, trial.score)
            for trial in (search.runners_up if search else [])
            if trial.partition and trial.score is not None
        )
        score = None if math.isnan(judged.value) else judged.value
        own = labels, clustering.algorithm, clustering.params, score, judged.separated
        others = (
            Alternative(
                found,
                trial.algorithm,
                trial.all_params,
                trial.score,
                (trial.score or 0.0) > 0,
            )
            for trial, found in clustering.others
        )
        return cls(*own, _reason(clustering), runners_up, (Alternative(*own), *others))


def _reason(clustering: Clustering) -> str:
    """Why this partition, and no more: whether the data has groups is the verdict's to say."""
    search = clustering.search
    if search is None:
        return "The parameters were given."
    if not search.ranked:
        return search.no_valid_trial().message
    best = f"Best of {len(search.trials)} trials by"
    if search.objective != "score":
        return f"{best} {search.objective}."
    if clustering.score.separated:
        return f"{best} the sparseness of the borders between its clusters."
    return f"{best} reproducibility, since none had sparse borders between its clusters."
