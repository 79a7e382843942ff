"""How the method and its parameters were chosen, without the fits themselves."""

from dataclasses import dataclass
from typing import Any

from harness.analysis.result import Result
from harness.analysis.selection import RunnerUp
from harness.search.borders import Borders
from harness.search.tuning import Trial


@dataclass(frozen=True)
class Attempt:
    """One setting that was tried. It has a ``score`` or a ``defect``, never both."""

    algorithm: str
    params: dict[str, Any]
    score: float | None
    defect: str | None
    n_clusters: int | None
    noise_fraction: float | None

    @classmethod
    def of(cls, trial: Trial) -> "Attempt":
        partition = trial.partition
        return cls(
            trial.algorithm,
            trial.all_params,
            trial.score,
            trial.defect.code if trial.defect else None,
            partition.n_clusters if partition else None,
            partition.noise_fraction if partition else None,
        )


@dataclass(frozen=True, eq=False)
class Choice:
    """``tuned`` names the parameters that a search set, and ``best`` is its place in ``trials``.

    ``among_methods`` is whether the search chose the algorithm too.
    """

    algorithm: str
    estimator: str
    params: dict[str, Any]
    tuned: tuple[str, ...]
    among_methods: bool
    objective: str | None
    trials: tuple[Attempt, ...]
    best: int | None
    runners_up: tuple[RunnerUp, ...]
    borders: Borders
    reason: str

    @classmethod
    def of(cls, result: Result) -> "Choice":
        search, selection = result.clustering.search, result.selection
        trials = search.trials if search else ()
        best = search.ranked[0] if search and search.ranked else None
        return cls(
            algorithm=result.algorithm,
            estimator=type(result.clustering.fitted).__name__,
            params=result.params,
            tuned=tuple(best.params) if best else (),
            among_methods=bool(result.method.candidates),
            objective=search.objective if search else None,
            trials=tuple(map(Attempt.of, trials)),
            best=trials.index(best) if best else None,
            runners_up=selection.runners_up,
            borders=result.clustering.borders,
            reason=selection.reason,
        )
