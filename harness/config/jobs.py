"""A composed config as a ``Job``."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from hydra.utils import get_object

from harness.config.methods import method_from
from harness.core.checks import require_count, require_known, typed
from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.job import Figures, Job
from harness.core.protocol import Preparation, Protocol

# The rest say where a result goes, not what it is.
IDENTIFYING_SETTINGS = ("dataset", "preprocess", "algorithm", "protocol", "figures", "seed")


def job_from(config: Mapping[str, Any], choices: Mapping[str, str], command: str) -> Job:
    """``choices`` names the option taken in each config group."""
    require_count("seed", config["seed"], 0)
    if not isinstance(config["force"], bool):
        raise HarnessError(f"force must be true or false, not {config['force']!r}.")
    if config["experiment"] in (None, ""):
        raise HarnessError("experiment needs a name.")
    preparation = typed(Preparation, config["preprocess"], "preprocess.")
    dataset = {key: value for key, value in config["dataset"].items() if key != "prepare"}
    record = {key: config[key] for key in IDENTIFYING_SETTINGS}
    record |= {"dataset": dataset, "preprocess": asdict(preparation)}
    return Job(
        dataset=choices["dataset"],
        load=_loader(choices["dataset"], dataset),
        preparation=preparation,
        method=method_from(choices["algorithm"], config["algorithm"]),
        protocol=typed(Protocol, config["protocol"], "protocol."),
        figures=typed(Figures, config["figures"], "figures."),
        seed=config["seed"],
        output=None if config["output"] is None else Path(str(config["output"])).expanduser(),
        experiment=str(config["experiment"]),
        force=config["force"],
        config=record,
        command=command,
    )


def _loader(name: str, dataset: Mapping[str, Any]) -> Callable[[], Cohort]:
    arguments = dict(dataset)
    if "_target_" not in arguments:
        raise HarnessError(f"Data set {name} needs a _target_: a function that returns a Cohort.")
    target = arguments.pop("_target_")
    try:
        function = get_object(target)
    except (ImportError, ValueError) as error:
        raise HarnessError(f"{name}: cannot import {target}: {error.__cause__ or error}") from None
    parameters = inspect.signature(function).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        require_known(arguments, list(parameters), "dataset.", owner=name)
    return partial(function, **arguments)
