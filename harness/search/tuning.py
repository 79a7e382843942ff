"""Tune one method: enumerate a small discrete space, and give any other to Optuna."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from harness.algorithms.base import Clusterer
from harness.algorithms.fitting import configured, fit, map_fits
from harness.algorithms.traits import traits_of
from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.method import Method
from harness.core.partition import Partition
from harness.core.seeds import derive_seed
from harness.core.threads import parallel_map
from harness.geometry.points import Points
from harness.search.defects import defect, parted_copies
from harness.search.objectives import NEEDS, OBJECTIVES
from harness.search.space import Params, grid, params_at


@dataclass(frozen=True, eq=False)
class Trial:
    """One setting that was tried. It has a ``score`` or a ``defect``, never both."""

    method: Method
    params: Params
    partition: Partition | None = None
    score: float | None = None
    defect: Flag | None = None

    @property
    def algorithm(self) -> str:
        return self.method.name

    @property
    def all_params(self) -> Params:
        return {**self.method.fixed, **self.params}


@dataclass(frozen=True, eq=False)
class Search:
    objective: str
    trials: tuple[Trial, ...]

    @property
    def ranked(self) -> list[Trial]:
        """The valid trials, best first. The earlier of two equals wins."""
        valid = [trial for trial in self.trials if trial.score is not None]
        return sorted(valid, key=lambda trial: -(trial.score or 0.0))

    @property
    def runners_up(self) -> list[Trial]:
        """The best trial of each algorithm but the winner's, best first."""
        best: dict[str, Trial] = {}
        for trial in self.ranked:
            best.setdefault(trial.algorithm, trial)
        return list(best.values())[1:]

    def no_valid_trial(self) -> Flag:
        reasons = Counter(trial.defect.code for trial in self.trials if trial.defect)
        counts = ", ".join(f"{n} × {code.replace('_', ' ')}" for code, n in reasons.most_common())
        return Flag(
            "no_valid_trial",
            f"None of the {len(self.trials)} trials gave a usable partition ({counts}), "
            "so all rows are reported as one group.",
        )


def fit_with(method: Method, params: Params, points: Points, seed: int) -> Partition:
    """The same fit, whether a search or the user chose ``params``."""
    estimator = configured(method.estimator, {**method.fixed, **params}, derive_seed(seed, "fit"))
    return fit(estimator, points)


def tune(points: Points, method: Method, seed: int) -> Search:
    """Search the method's ranges or, if it has candidates, those of each that suits the data."""
    entrants = (
        [m for m in method.candidates if _suits(m, points)] if method.candidates else [method]
    )
    if not entrants:
        raise HarnessError(f"None of the candidates of {method.name} suits this data and distance.")
    own = all(isinstance(entrant.estimator, Clusterer) for entrant in entrants)
    searches = (parallel_map if own else map)(lambda one: _trials(points, one, seed), entrants)
    trials = [trial for search in searches for trial in search]
    failures = [trial.defect for trial in trials if trial.defect and trial.partition is None]
    if len(failures) == len(trials):
        raise HarnessError(f"{method.name} could not be fitted: {failures[0].detail}")
    return Search(method.objective, tuple(trials))


def _suits(candidate: Method, points: Points) -> bool:
    if points.X.shape[1] > (candidate.max_columns or math.inf):
        return False
    if points.manhattan and traits_of(candidate.estimator).euclidean_only:
        return False
    return candidate.only_with in (None, "gower" if points.manhattan else "euclidean")


def _trials(points: Points, method: Method, seed: int) -> list[Trial]:
    def attempt(params: Params) -> Trial:
        return _try(method, params, points, seed)

    if (combinations := grid(method, points)) is not None:
        return map_fits(method.estimator, points, attempt, combinations)
    return _optimise(points, method, attempt, seed)


def _try(method: Method, params: Params, points: Points, seed: int) -> Trial:
    try:
        partition = fit_with(method, params, points, seed)
    except Exception as error:  # An estimator may refuse one setting; the others still count.
        failure = Flag("failed_fit", "The fit failed.", str(error) or type(error).__name__)
        return Trial(method, params, defect=failure)
    if (needed := NEEDS.get(method.objective)) and needed not in dir(partition.estimator):
        raise HarnessError(f"The objective {method.objective} does not apply to {method.name}.")
    if flaw := defect(partition) or parted_copies(points, partition):
        return Trial(method, params, partition, defect=flaw)
    score = OBJECTIVES[method.objective](points, partition)
    if not math.isfinite(score):
        flaw = Flag("undefined_score", f"{method.objective} is undefined for this partition.")
        return Trial(method, params, partition, defect=flaw)
    return Trial(method, params, partition, score)


def _optimise(
    points: Points, method: Method, attempt: Callable[[Params], Trial], seed: int
) -> list[Trial]:
    """By default, half of the trials cover the space evenly and Optuna's TPE places the rest."""
    from scipy.stats.qmc import Halton

    from harness.search.study import Sampling

    sides = len(method.space)
    positions = Halton(sides, rng=derive_seed(seed, "opening")).random(-(-method.n_trials // 2))
    spread = [params_at(method, points, position) for position in positions.tolist()]
    corners = [params_at(method, points, [end] * sides) for end in (0.0, 1.0)]
    sampling = Sampling(method, [*corners, *spread], derive_seed(seed, "tpe"))
    opening = [] if method.sampler else spread
    distinct = {repr(params): params for params in opening}
    fitted = map_fits(method.estimator, points, attempt, distinct.values())
    tried = dict(zip(distinct, fitted, strict=True))
    for params in opening:
        sampling.add(params, tried[repr(params)].score)

    def score(params: Params) -> float | None:
        if repr(params) not in tried:
            tried[repr(params)] = attempt(params)
        return tried[repr(params)].score

    for _ in range(method.n_trials - len(opening)):
        sampling.step(score)
    return list(tried.values())
