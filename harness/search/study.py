"""Optuna studies: the one that steers a search, and a finished search as one that users load."""

import json
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.exceptions import ExperimentalWarning
from optuna.storages.journal import BaseJournalBackend, JournalStorage
from optuna.trial import TrialState

from harness.core.method import Dimension, Method, Range
from harness.search.space import Params, is_logarithmic, rounded

optuna.logging.set_verbosity(optuna.logging.ERROR)

# By their names in the config. TPE is the default, and has an opening of its own.
SAMPLERS = {
    "tpe": None,
    "random": optuna.samplers.RandomSampler,
    "qmc": partial(optuna.samplers.QMCSampler, scramble=True),
}


class Sampling:
    """A study of the method's own parameters, whose ranges reach as far as ``extent`` does.

    The bounds of a distance depend on the data and on other parameters, so settings that were
    spread over the space give them.
    """

    def __init__(self, method: Method, extent: Sequence[Params], seed: int) -> None:
        make = method.sampler or partial(optuna.samplers.TPESampler, n_startup_trials=0)
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            self._study = optuna.create_study(direction="maximize", sampler=make(seed=seed))
        self._space = {
            name: _distribution(dimension, [params[name] for params in extent])
            for name, dimension in method.space.items()
        }

    def add(self, params: Params, score: float | None) -> None:
        self._study.add_trial(_finished(params, score, self._space))

    def step(self, objective: Callable[[Params], float | None]) -> None:
        """Try what the sampler proposes next."""
        trial = self._study.ask(self._space)
        params = {
            name: rounded(value) if isinstance(self._space[name], FloatDistribution) else value
            for name, value in trial.params.items()
        }
        score = objective(params)
        self._study.tell(trial, score, _state(score))


def study_file(trials: Sequence[Mapping[str, Any]], objective: str) -> bytes:
    """Optuna's journal of ``trials``, which are as in ``result.json``.

    A trial without a score is pruned, and its ``defect`` is a user attribute. Each parameter's
    distribution spans the values that were tried.
    """
    several = len({trial["algorithm"] for trial in trials}) > 1
    settings = [
        {
            **({"algorithm": trial["algorithm"]} if several else {}),
            **{name: _plain(value) for name, value in trial["params"].items()},
        }
        for trial in trials
    ]
    names = dict.fromkeys(name for own in settings for name in own)
    spans = {name: _span([own[name] for own in settings if name in own]) for name in names}
    journal = _Journal()
    study = optuna.create_study(
        storage=JournalStorage(journal), study_name=objective, direction="maximize"
    )
    study.add_trials(
        _finished(
            params,
            trial["score"],
            spans,
            user_attrs={k: v for k, v in trial.items() if k not in ("params", "score")},
        )
        for trial, params in zip(trials, settings, strict=True)
    )
    return "".join(json.dumps(entry, default=str) + "\n" for entry in journal.entries).encode()


def _finished(
    params: Params, score: float | None, space: Mapping[str, BaseDistribution], **extras: Any
) -> optuna.trial.FrozenTrial:
    own = {name: space[name] for name in params}
    return optuna.trial.create_trial(
        state=_state(score), value=score, params=params, distributions=own, **extras
    )


def _state(score: float | None) -> TrialState:
    """Pruned, not failed: TPE learns to avoid the region."""
    return TrialState.PRUNED if score is None else TrialState.COMPLETE


def _distribution(dimension: Dimension, values: list[Any]) -> BaseDistribution:
    if not isinstance(dimension, Range):
        return CategoricalDistribution(dimension)
    return _span(values, is_logarithmic(dimension))


def _plain(value: Any) -> Any:
    return value if isinstance(value, int | float | str | None) else str(value)


def _span(values: list[Any], log: bool = False) -> BaseDistribution:
    if all(type(value) is int for value in values):
        return IntDistribution(min(values), max(values), log=log)
    if all(type(value) in (int, float) and math.isfinite(value) for value in values):
        return FloatDistribution(min(values), max(values), log=log)
    return CategoricalDistribution(list(dict.fromkeys(values)))


class _Journal(BaseJournalBackend):
    """In memory, since Optuna's own backend locks and syncs its file for every trial."""

    def __init__(self) -> None:
        self.entries: list[dict[str, Any]] = []

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        return self.entries[log_number_from:]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self.entries += logs
