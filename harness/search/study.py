"""A finished search as an Optuna study, for ``optuna.visualization`` and optuna-dashboard."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.storages.journal import BaseJournalBackend, JournalStorage
from optuna.trial import TrialState

optuna.logging.set_verbosity(optuna.logging.ERROR)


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
        optuna.trial.create_trial(
            state=TrialState.PRUNED if trial["score"] is None else TrialState.COMPLETE,
            value=trial["score"],
            params=params,
            distributions={name: spans[name] for name in params},
            user_attrs={k: v for k, v in trial.items() if k not in ("params", "score")},
        )
        for trial, params in zip(trials, settings, strict=True)
    )
    return "".join(json.dumps(entry, default=str) + "\n" for entry in journal.entries).encode()


def _plain(value: Any) -> Any:
    return value if isinstance(value, int | float | str | None) else str(value)


def _span(values: list[Any]) -> BaseDistribution:
    if all(type(value) is int for value in values):
        return IntDistribution(min(values), max(values))
    if all(type(value) in (int, float) and math.isfinite(value) for value in values):
        return FloatDistribution(min(values), max(values))
    return CategoricalDistribution(list(dict.fromkeys(values)))


class _Journal(BaseJournalBackend):
    """In memory, since Optuna's own backend locks and syncs its file for every trial."""

    def __init__(self) -> None:
        self.entries: list[dict[str, Any]] = []

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        return self.entries[log_number_from:]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self.entries += logs
