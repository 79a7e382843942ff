"""A composed config as a ``Job``."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra.utils import get_object
from numpy import ndarray

from harness.config.methods import method_from
from harness.config.sweeps import as_list, given_columns
from harness.core.checks import require_choice, require_count, require_known, typed
from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.job import Figures, Job
from harness.core.method import GIVEN, Method
from harness.core.protocol import Preparation, Protocol

# The rest say where a result goes, not what it is.
IDENTIFYING_SETTINGS = ("dataset", "preprocess", "algorithm", "protocol", "figures", "seed")
SEED_NAMES = ("seed", "random_state")


def job_from(
    config: Mapping[str, Any], choices: Mapping[str, str], command: str, variant: str
) -> Job:
    """``choices`` names the option taken in each config group."""
    require_count("seed", config["seed"], 0)
    if not isinstance(config["force"], bool):
        raise HarnessError(f"force must be true or false, not {config['force']!r}.")
    if config["experiment"] in (None, ""):
        raise HarnessError("experiment needs a name.")
    preparation = typed(Preparation, config["preprocess"], "preprocess.")
    dataset = {key: value for key, value in config["dataset"].items() if key != "prepare"}
    load = _loader(choices["dataset"], dataset, config["seed"])
    record = {key: config[key] for key in IDENTIFYING_SETTINGS}
    record |= {"dataset": dataset, "preprocess": asdict(preparation)}
    if "seed" in load.keywords:
        dataset["seed"] = load.keywords["seed"]
    protocol = typed(Protocol, config["protocol"], "protocol.")
    if choices["algorithm"] == GIVEN:
        method = _given(config["algorithm"]["column"], given_columns(dataset))
        # What made the labels cannot be run again on a resample.
        protocol = replace(protocol, n_resamples=0, n_reselections=0)
        record |= {"algorithm": method.fixed, "protocol": asdict(protocol)}
    else:
        method = method_from(choices["algorithm"], config["algorithm"])
    return Job(
        dataset=choices["dataset"],
        load=load,
        preparation=preparation,
        method=method,
        protocol=protocol,
        figures=typed(Figures, config["figures"], "figures."),
        seed=config["seed"],
        output=None if config["output"] is None else Path(str(config["output"])).expanduser(),
        experiment=str(config["experiment"]),
        force=config["force"],
        config=record,
        command=command,
        variant=variant,
        given={str(column): partial(_labels, load, column) for column in given_columns(dataset)},
    )


def _loader(name: str, dataset: Mapping[str, Any], seed: int) -> partial[Cohort]:
    arguments = {key: value for key, value in dataset.items() if key != "given"}
    if "_target_" not in arguments:
        raise HarnessError(f"Data set {name} needs a _target_: a function that returns a Cohort.")
    target = arguments.pop("_target_")
    try:
        function = get_object(target)
    except (ImportError, ValueError) as error:
        raise HarnessError(f"{name}: cannot import {target}: {error.__cause__ or error}") from None
    parameters = inspect.signature(function).parameters
    if given := given_columns(dataset):
        if "exclude" not in arguments:
            raise HarnessError("dataset.given names columns of a table; add dataset=table.")
        arguments["exclude"] = as_list(arguments["exclude"]) + given
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        require_known(arguments, list(parameters), "dataset.", owner=name)
    # A generator draws from the run's seed, unless its config gives one.
    takes = next((key for key in SEED_NAMES if key in parameters), None)
    if takes is None or arguments.get(takes) is not None:
        return partial(function, **arguments)
    return partial(_seeded, partial(function, **arguments), takes, seed=seed)


def _seeded(generate: Callable[..., Cohort], parameter: str, seed: int) -> Cohort:
    return generate(**{parameter: seed})


def _given(column: Any, columns: list[Any]) -> Method:
    if not columns:
        raise HarnessError(
            "algorithm=given scores a column of labels; name it: dataset.given=NAME."
        )
    require_choice("algorithm.column", str(column), [*map(str, columns)])
    return Method(GIVEN, None, {"column": str(column)})


def _labels(load: partial[Cohort], column: Any) -> ndarray:
    """The column, read as a truth is. A blank or a negative number is noise."""
    others = [name for name in load.keywords["exclude"] if name != column]
    truth = load(truth=column, exclude=others).truth
    assert truth is not None
    noise = truth.isna() | truth.astype(str).str.fullmatch(r"-[\d.]+")
    return truth.mask(noise).factorize()[0]
