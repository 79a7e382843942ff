"""Compose configs with Hydra, and word Hydra's errors for users.

``@hydra.main`` would hide the jobs' outcomes and cannot skip finished jobs.
"""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from hydra import initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from harness.config import sweeps
from harness.config.merging import Merger, parsed
from harness.config.quoting import as_override, quote
from harness.config.sweeps import key_of
from harness.core.errors import HarnessError, nearest_name
from harness.core.method import GIVEN
from harness.core.resources import CONF

if TYPE_CHECKING:
    from harness.core.job import Job

PRIMARY = "harness"
GROUPS = ("dataset", "preprocess", "algorithm")


class Composer:
    def __init__(self, config_dir: Path | None = None, config_name: str | None = None) -> None:
        self.config_dir, self.primary = config_dir, config_name or PRIMARY
        GlobalHydra.instance().clear()
        initialize_config_dir(str(CONF), PRIMARY, version_base="1.3")
        self.hydra = cast(Any, GlobalHydra.instance().hydra)
        self.loader = self.hydra.config_loader
        if config_dir is not None:
            if not config_dir.is_dir():
                raise HarnessError(f"--config-dir: there is no folder {config_dir}")
            # First, so that the user's file wins a clash of names.
            self.loader.get_search_path().prepend("user", f"file://{config_dir.resolve()}")
            self.loader.repository.initialize_sources(self.loader.get_search_path())
            # A `_target_` may name a module beside the YAML files, or in the working folder.
            sys.path += [str(config_dir.resolve()), str(Path.cwd())]
        self._merger = Merger(self.loader, self.primary)
        self._composed = cache(self.compose)

    def declares_sweep(self, arguments: Sequence[str]) -> bool:
        """Whether the config files ask for a sweep, as ``-m`` does."""
        with self._worded([]):
            texts = [as_override(text, multirun=False) for text in arguments]
            hydra = self.hydra_config([t for t in texts if not parsed(t).is_sweep_override()]).hydra
            return bool(hydra.sweeper.get("params")) or hydra.mode == RunMode.MULTIRUN

    def expand(self, arguments: Sequence[str], multirun: bool) -> list[list[str]]:
        """The overrides of each job. The command's own replace ``hydra.sweeper.params``."""
        with self._worded([]):
            parser = OverridesParser.create(config_loader=self.loader)
            overrides = parser.parse_overrides([as_override(text, multirun) for text in arguments])
            swept = [each.key_or_group for each in overrides if each.is_sweep_override()]
            if swept and not multirun:
                raise HarnessError(
                    f"{swept[0]} has several values. Put -m in the command to sweep over them, "
                    f"or write a list as {swept[0]}=[a,b]."
                )
            jobs = []
            for own in sweeps.combinations(overrides):
                declared = self._declared(own) if multirun else []
                more = sweeps.combinations(parser.parse_overrides(declared)) if declared else [[]]
                jobs += [[*texts, *own] for texts in more]
                sweeps.require_size(len(jobs))
            return jobs

    def _declared(self, overrides: Sequence[str]) -> list[str]:
        """What the files sweep over, but for the keys that ``overrides`` set."""
        sweeper, taken = self.hydra_config(overrides).hydra.sweeper, set(map(key_of, overrides))
        if not sweeper._target_.endswith(".BasicSweeper"):
            raise HarnessError("Only Hydra's basic sweeper is supported; algorithm.space tunes.")
        params = sweeper.params or {}
        return [as_override(f"{k}={params[k]}", True) for k in params if key_of(k) not in taken]

    def hydra_config(self, overrides: Sequence[str]) -> DictConfig:
        """For its ``hydra`` part, which the jobs of a sweep share."""
        with self._worded(overrides):
            files = filter(self._merger.chooses_files, self.for_hydra(overrides))
            shared = tuple(text for text in files if key_of(text) not in GROUPS)
        return self._composed(shared, RunMode.MULTIRUN)

    def compose(self, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        with self._worded(overrides):
            config = self.loader.load_configuration(self.primary, self.for_hydra(overrides), mode)
            return _with_experiment(config, overrides)

    def settings(self, overrides: Sequence[str]) -> tuple[dict[str, Any], dict[str, str]]:
        """The resolved config without Hydra's own part, and the option taken in each group."""
        with self._worded(overrides):
            config, taken = self._merger.merged(self.for_hydra(overrides))
            choices = {group: taken.get(group) or "" for group in GROUPS}
            if f"algorithm={GIVEN}" in overrides:
                choices["algorithm"] = GIVEN
            if missing := [group for group in GROUPS if not choices[group]]:
                inherit = f" In {self.primary}.yaml, begin with `defaults: [harness, _self_]`."
                hint = inherit * (self.primary != PRIMARY)
                raise HarnessError(f"Choose a {missing[0]}: {missing[0]}=NAME.{hint}")
            config = _with_experiment(config, overrides)
            resolved = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        return cast(dict[str, Any], resolved), choices

    def for_hydra(self, overrides: Sequence[str]) -> list[str]:
        """In Hydra's terms, and without the experiment's name, which it would take for a file."""
        texts = []
        for text in overrides:
            if _names_experiment(text):
                file = f"experiment/{parsed(text).value()}.yaml"
                if self.config_dir and (self.config_dir / file).is_file():
                    texts.append(f"+{text.lstrip('+')}")
            elif text == f"algorithm={GIVEN}":
                texts += ["~algorithm", "++algorithm.column=null"]
            else:
                # An estimator has more parameters than its YAML lists. They are checked later.
                texts.append("++" * text.startswith(("algorithm.", "dataset.given=")) + text)
        return list(dict.fromkeys(texts))

    def jobs(self, overrides: Sequence[str], swept: set[str]) -> list["Job"]:
        """One, but for a folder of tables or several columns of given labels."""
        config, choices = self.settings(overrides)
        several = sweeps.tables_in(config["dataset"])
        if not several and choices["algorithm"] == GIVEN and config["algorithm"]["column"] is None:
            columns = sweeps.given_columns(config["dataset"])
            several = [f"algorithm.column={quote(str(column))}" for column in columns]
        if several:
            rest = [text for text in overrides if key_of(text) != key_of(several[0])]
            return [job for text in several for job in self.jobs([*rest, text], swept)]
        from harness.config.jobs import job_from  # After composing, so a typo is told at once.

        flags = [] if self.config_dir is None else ["--config-dir", str(self.config_dir)]
        flags += [] if self.primary == PRIMARY else ["--config-name", self.primary]
        own = [text for text in overrides if not re.match(r"[+~]*(hydra[./]|output=|force=)", text)]
        command = shlex.join(["harness", *flags, *own])
        return [job_from(config, choices, command, sweeps.variant(own, swept))]

    def show_info(self, topic: str, overrides: Sequence[str]) -> None:
        with self._worded(overrides):
            self.hydra.show_info(topic, self.primary, self.for_hydra(overrides))

    def shown(self, part: str, package: str | None, resolve: bool, overrides: Sequence[str]) -> str:
        """As Hydra's ``--cfg`` prints it, but that a job's settings are always resolved."""
        config = self.compose(overrides)
        with self._worded(overrides):
            shown = OmegaConf.select(self.hydra.get_sanitized_cfg(config, part), package or "")
            if shown is None:
                raise HarnessError(f"--package: there is no section '{package}'.")
            if not OmegaConf.is_config(shown):
                return f"{shown}\n"
            return OmegaConf.to_yaml(shown, resolve=resolve or part == "job")

    @contextmanager
    def _worded(self, overrides: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except MissingConfigException as error:
            group, _, name = (error.missing_cfg_file or "").rpartition("/")
            if name.startswith("submitit_") and not find_spec("submitit"):
                raise HarnessError(
                    "The SLURM launcher is an extra; in the checkout: pip install '.[slurm]'."
                ) from None
            options = self.loader.get_group_options(group) + [GIVEN] * (group == "algorithm")
            raise HarnessError(
                f"There is no {group or 'config'} named '{name}'. {nearest_name(name, options)}"
            ) from None
        except (HydraException, OmegaConfBaseException, YAMLError) as error:
            if unknown := re.match(r"Could not override '([^']+)'", str(error)):
                raise self._unknown_key(unknown[1], overrides) from None
            lines = [line.strip() for line in str(error).splitlines() if line.strip()]
            raise HarnessError(" ".join(lines[:4])) from None

    def _unknown_key(self, key: str, overrides: Sequence[str]) -> HarnessError:
        config = self.compose(
            [text for text in overrides if key_of(text) in (*GROUPS, "experiment")]
        )
        known = list(_keys(cast(dict, OmegaConf.to_container(config))))
        hint = nearest_name(key, [name for name in known if not name.startswith("hydra.")])
        if key == "dataset.path":
            hint = "To read a file, add dataset=table."
        elif not hint.startswith("Did") and key in config.algorithm:
            hint = f"Did you mean 'algorithm.{key}'?"
        return HarnessError(f"There is no setting '{key}'. {hint}")


def _names_experiment(text: str) -> bool:
    return text.startswith(("experiment=", "++experiment="))


def _with_experiment(config: DictConfig, overrides: Sequence[str]) -> DictConfig:
    if OmegaConf.is_dict(config.get("experiment")):
        raise HarnessError("An experiment file must begin with the line `# @package _global_`.")
    for text in filter(_names_experiment, overrides):
        config.experiment = parsed(text).value()
    return config


def _keys(section: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in section.items():
        if not key.startswith("_"):
            yield prefix + key
        if isinstance(value, dict):
            yield from _keys(value, f"{prefix}{key}.")
