"""How the method and its parameters were chosen, without the fits themselves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.algorithms.traits import traits_of
from harness.analysis.result import Result
from harness.analysis.selection import RunnerUp
from harness.core.citation import Citation
from harness.metrics import METRICS
from harness.search.borders import Borders
from harness.search.tuning import Trial

# The objectives that are no score of their own, as they stand after "the best".
CRITERIA = {
    "neighbour_graph": "score for a balanced cut of the nearest-neighbour graph",
    "calibrated_silhouette": "silhouette width penalised for ill-calibrated memberships",
    "borders": "score for sparse borders between clusters",
    "bic": "Bayesian information criterion",
}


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


@dataclass(frozen=True)
class ClassFit:
    """A latent class model, as papers compare them. ``smallest`` is a share of the rows."""

    n_classes: int
    log_likelihood: float
    bic: float
    entropy: float | None
    smallest: float
    used: bool

    @classmethod
    def of(cls, model: Any, used: bool) -> "ClassFit":
        sizes = np.bincount(model.labels_, minlength=model.n_clusters)
        entropy = None if np.isnan(model.entropy_) else float(model.entropy_)
        smallest = float(sizes.min() / sizes.sum())
        return cls(len(sizes), model.log_likelihood_, model.bic_, entropy, smallest, used)


@dataclass(frozen=True, eq=False)
class Choice:
    """``tuned`` names the parameters that a search set, and ``best`` is its place in ``trials``.

    ``among_methods`` is whether the search chose the algorithm too. ``name`` is the algorithm's
    in prose, and ``tried`` has that of each one searched. ``given`` is the column that held
    ready-made labels.
    """

    algorithm: str
    name: str
    citation: Citation | None
    repeats: str
    params: dict[str, Any]
    tuned: tuple[str, ...]
    among_methods: bool
    objective: str | None
    trials: tuple[Attempt, ...]
    tried: dict[str, str]
    best: int | None
    runners_up: tuple[RunnerUp, ...]
    borders: Borders
    separated: bool
    classes: tuple[ClassFit, ...]
    given: str | None = None

    @property
    def criterion(self) -> str:
        """The objective in prose."""
        key = self.objective or ""
        if key == "score":
            return CRITERIA["borders"] if self.separated else "score for reproducibility"
        return METRICS[key].name if key in METRICS else CRITERIA.get(key, key.replace("_", " "))

    @classmethod
    def of(cls, result: Result) -> "Choice":
        search, selection = result.clustering.search, result.selection
        trials = search.trials if search else ()
        best = search.ranked[0] if search and search.ranked else None
        traits = traits_of(estimator := result.clustering.fitted or result.method.estimator)
        given = None if result.method.labels is None else str(result.method.fixed["column"])
        unfitted = f"the labelling in '{given}'" if given else "the search"
        return cls(
            algorithm=result.algorithm,
            name=traits.name if estimator else unfitted,
            citation=traits.citation,
            repeats=traits.repeats,
            params=result.params,
            tuned=tuple(best.params) if best else (),
            among_methods=bool(result.method.candidates),
            objective=search.objective if search else None,
            trials=tuple(map(Attempt.of, trials)),
            tried={trial.algorithm: traits_of(trial.method.estimator).name for trial in trials},
            best=trials.index(best) if best else None,
            runners_up=selection.runners_up,
            borders=result.clustering.borders,
            separated=selection.separated,
            classes=_classes(result.clustering.fitted, trials),
            given=given,
        )


def _classes(fitted: Any, trials: tuple[Trial, ...]) -> tuple[ClassFit, ...]:
    """Empty unless latent classes were fitted or searched in vain."""
    models = [trial.partition.estimator for trial in trials if trial.partition] or [fitted]
    if not all(hasattr(model, "entropy_") for model in ([fitted] if fitted else models)):
        return ()
    used = getattr(fitted, "n_clusters", None)
    fits = (ClassFit.of(m, m.n_clusters == used) for m in models if hasattr(m, "entropy_"))
    return tuple(sorted(fits, key=lambda fit: fit.n_classes))
