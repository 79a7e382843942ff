"""An algorithm's config as a ``Method``."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import yaml
from hydra.errors import InstantiationException
from hydra.utils import instantiate

from harness.algorithms.base import Clusterer
from harness.algorithms.fitting import configured
from harness.core.checks import require_choice, require_known, typed
from harness.core.errors import HarnessError
from harness.core.method import Dimension, Method, Range
from harness.core.resources import CONF
from harness.search.objectives import OBJECTIVES

RESERVED = ("estimator", "space", "objective", "n_trials", "sampler", "candidates")
# Enough for each built-in candidate to be enumerated.
CANDIDATE_TRIALS = 100


def packaged_names() -> list[str]:
    return sorted(file.stem for file in (CONF / "algorithm").glob("*.yaml"))


def packaged_method(name: str, settings: Mapping[str, Any]) -> Method:
    """A built-in algorithm, with ``settings`` as they would follow ``algorithm.`` in a command."""
    require_choice("algorithm", name, packaged_names())
    config = dict(_packaged_config(name))
    for key, value in settings.items():
        merges = key in ("space", "candidates") and key in config and isinstance(value, Mapping)
        config[key] = {**config[key], **value} if merges else value
    return method_from(name, config)


@cache
def _packaged_config(name: str) -> Mapping[str, Any]:
    return yaml.safe_load((CONF / "algorithm" / f"{name}.yaml").read_text(encoding="utf-8"))


def parameters_in(config: Mapping[str, Any]) -> dict[str, Any]:
    """Without the reserved keys, which alone can name code to import."""
    return {key: value for key, value in config.items() if key not in RESERVED}


def method_from(name: str, config: Mapping[str, Any]) -> Method:
    """Any key that is not reserved is a parameter: fixed if it has a value, else tuned."""
    if "candidates" in config:
        return _choice(name, config)
    estimator = _estimator(name, config.get("estimator"))
    parameters = list(estimator.get_params()) if hasattr(estimator, "get_params") else []
    given = parameters_in(config)
    ranges = config.get("space") or {}
    if not isinstance(ranges, Mapping):
        raise HarnessError("algorithm.space must give a range or a list for each parameter.")
    require_known(given, [*parameters, *RESERVED], "algorithm.", owner=name)
    require_known(ranges, parameters, "algorithm.space.", owner=name)
    fixed = {key: value for key, value in given.items() if value is not None}
    _check_values(name, estimator, fixed)
    space = {key: _dimension(key, ranges[key]) for key in ranges if key not in fixed}
    objective = config.get("objective") or Method.objective
    require_choice("algorithm.objective", objective, list(OBJECTIVES))
    n_trials, sampler = config.get("n_trials", Method.n_trials), _sampler(config.get("sampler"))
    return Method(name, estimator, fixed, space, objective, n_trials, sampler=sampler)


def _choice(name: str, config: Mapping[str, Any]) -> Method:
    """A parameter given here is fixed, and only the candidates that have it take part."""
    if not isinstance(specs := config["candidates"], Mapping):
        raise HarnessError("algorithm.candidates must give settings for each candidate by name.")
    known = ("candidates", "objective", "sampler", "n_clusters")
    require_known(config, known, "algorithm.", owner=name)
    fixed = {} if config.get("n_clusters") is None else {"n_clusters": config["n_clusters"]}
    objective = config.get("objective") or "score"
    candidates = []
    for label, spec in specs.items():
        if spec is None:
            continue
        if not isinstance(spec, Mapping):
            raise HarnessError(f"algorithm.candidates.{label} takes settings, or null to drop it.")
        settings = {"n_trials": CANDIDATE_TRIALS, "sampler": config.get("sampler"), **spec}
        settings["objective"] = objective
        limits = {key: settings.pop(key, None) for key in ("max_columns", "only_with")}
        family = settings.pop("algorithm", label)
        build = method_from if "estimator" in settings else packaged_method
        candidate = build(family, settings)
        if fixed and "n_clusters" in candidate.space:
            candidate = build(family, settings | fixed)
        if fixed.items() <= candidate.fixed.items():
            candidates.append(replace(candidate, **limits))
    if not candidates:
        raise HarnessError(f"{name} has no candidate left to try.")
    return Method(name, None, fixed, objective=objective, candidates=tuple(candidates))


def _estimator(name: str, spec: Any) -> Any:
    if isinstance(spec, Mapping) and "_target_" in spec:
        spec = _built(name, spec)
    if isinstance(spec, type) or not hasattr(spec, "fit_predict"):
        raise HarnessError(
            f"{name} needs an estimator with a fit_predict method; in YAML, such as "
            "`estimator: {_target_: sklearn.cluster.Birch}`."
        )
    return spec


def _sampler(spec: Any) -> Any:
    """What makes the sampler from a seed: by name, or any of Optuna's kind by ``_target_``."""
    if spec is None:
        return None
    if isinstance(spec, Mapping) and "_target_" in spec:
        _built("algorithm.sampler", spec, seed=0)  # So that a mistake is told at once.
        return _built("algorithm.sampler", spec, _partial_=True)
    from harness.search.study import SAMPLERS

    require_choice("algorithm.sampler", spec, list(SAMPLERS))
    return SAMPLERS[spec]


def _built(name: str, spec: Mapping[str, Any], **options: Any) -> Any:
    try:
        return instantiate(spec, _convert_="all", **options)
    except InstantiationException as error:
        cause = " ".join(str(error.__cause__ or error).splitlines()[:2])
        raise HarnessError(f"{name}: cannot build {spec['_target_']}: {cause}") from None


def _dimension(key: str, spec: Any) -> Dimension:
    if isinstance(spec, Range):
        return spec
    if isinstance(spec, list | tuple | range) and len(spec):
        return tuple(spec)
    where = f"algorithm.space.{key}"
    if not isinstance(spec, Mapping) or not {"low", "high"} <= set(spec):
        raise HarnessError(f"{where} must be a list of values, or have a low and a high.")
    try:
        return typed(Range, spec, "")
    except HarnessError as error:
        raise HarnessError(f"{where}: {error}") from None


def _check_values(name: str, estimator: Any, fixed: Mapping[str, Any]) -> None:
    """Refuse a value out of range now, not once for each trial."""
    try:
        trial = configured(estimator, fixed)
        if isinstance(trial, Clusterer):
            trial.check_params()
        elif hasattr(trial, "_parameter_constraints"):
            trial._validate_params()
    except ValueError as error:
        raise HarnessError(f"{name}: {error}") from None
