"""Compose configs with Hydra, expand a sweep, and word Hydra's errors for users.

``@hydra.main`` would hide the jobs' outcomes and cannot skip finished jobs, so its parts are
called directly. They are the same throughout Hydra 1.3.
"""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import IConfigRepository
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from harness.config.quoting import as_override
from harness.core.errors import HarnessError, nearest_name
from harness.core.resources import CONF

if TYPE_CHECKING:
    from harness.core.job import Job

PRIMARY = "harness"
GROUPS = ("dataset", "preprocess", "algorithm")
MAX_JOBS = 100_000


class Composer:
    def __init__(self, config_dir: Path | None = None) -> None:
        search_path = create_config_search_path(str(CONF))
        if config_dir is not None:
            if not config_dir.is_dir():
                raise HarnessError(f"--config-dir: there is no folder {config_dir}")
            # First, so that the user's file wins a clash of names.
            search_path.prepend("user", f"file://{config_dir.resolve()}")
            # A `_target_` may name a module beside the YAML files, or in the working folder.
            sys.path += [str(config_dir.resolve()), str(Path.cwd())]
        self.config_dir = config_dir
        version.setbase("1.3")
        GlobalHydra.instance().clear()
        hydra = Hydra.create_main_hydra2(PRIMARY, search_path)
        self.loader = cast(ConfigLoaderImpl, hydra.config_loader)
        self._is_group = cache(self.loader.repository.group_exists)
        self._repository = cache(self._open_repository)
        self._bases: dict[tuple[str, ...], tuple[DictConfig, dict[str, str]]] = {}

    def expand(self, arguments: Sequence[str], multirun: bool) -> list[list[str]]:
        """The overrides of each job."""
        with self._worded([]):
            parser = OverridesParser.create(config_loader=self.loader)
            overrides = parser.parse_overrides([as_override(text, multirun) for text in arguments])
            n_jobs = 1
            for override in overrides:
                if override.is_sweep_override() and not multirun:
                    key = override.key_or_group
                    raise HarnessError(
                        f"{key} has several values. Put -m in the command to sweep over them, "
                        f"or write a list as {key}=[a,b]."
                    )
                if override.is_sweep_override() and override.is_hydra_override():
                    raise HarnessError(f"{override.key_or_group} takes one value for a sweep.")
                if override.is_discrete_sweep():
                    values = zip(range(MAX_JOBS + 1), override.sweep_iterator(), strict=False)
                    n_jobs *= sum(1 for _ in values)
            if not 0 < n_jobs <= MAX_JOBS:
                raise HarnessError(f"A sweep takes from 1 to {MAX_JOBS:,} jobs.")
            return BasicSweeper.split_arguments(overrides, None)[0]

    def compose(self, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        with self._worded(overrides):
            return self.loader.load_configuration(PRIMARY, [*map(_forced, overrides)], mode)

    def settings(self, overrides: Sequence[str]) -> tuple[dict[str, Any], dict[str, str]]:
        """The resolved config without Hydra's own part, and the option taken in each group."""
        # Composing is slow, so it is done once for each choice of files.
        with self._worded(overrides):
            files = tuple(text for text in overrides if self._chooses_files(_parsed(text)))
            if files not in self._bases:
                self._bases[files] = self._base(files)
            config, choices = deepcopy(self._bases[files])
            values = [_parsed(text) for text in overrides if text not in files]
            ConfigLoaderImpl._apply_overrides_to_config(values, config)
            resolved = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        return cast(dict[str, Any], resolved), choices

    def _chooses_files(self, override: Override) -> bool:
        key = override.key_or_group
        is_group = self._is_group(key) and not isinstance(override.value(), dict)
        return is_group or key.startswith(("hydra.", "hydra/"))

    def _base(self, overrides: Sequence[str]) -> tuple[DictConfig, dict[str, str]]:
        """As ``compose``, but no file is read twice and Hydra's own are skipped."""
        repository = self._repository(*(text for text in overrides if "hydra.searchpath" in text))
        found = create_defaults_list(repository, PRIMARY, [*map(_parsed, overrides)], True, False)
        choices = {group: found.overrides.known_choices.get(group) or "" for group in GROUPS}
        if missing := [group for group in GROUPS if not choices[group]]:
            raise HarnessError(f"Choose a {missing[0]}: {missing[0]}=NAME.")
        own = [part for part in found.defaults if (part.package or "").split(".")[0] != "hydra"]
        config = OmegaConf.create()
        for part in own:  # Merging copies, which keeps the repository's configs as they are.
            config.merge_with(self.loader._load_single_config(part, repository).config)
        config.pop("hydra", None)
        OmegaConf.set_struct(config, True)
        return config, choices

    def _open_repository(self, *overrides: str) -> IConfigRepository:
        return self.loader._parse_overrides_and_create_caching_repo(PRIMARY, [*overrides])[1]

    def job(self, overrides: Sequence[str]) -> "Job":
        config, choices = self.settings(overrides)
        from harness.config.jobs import job_from  # After composing, so a typo is told at once.

        flags = [] if self.config_dir is None else ["--config-dir", str(self.config_dir)]
        own = [text for text in overrides if not re.match(r"[+~]*(hydra[./]|output=|force=)", text)]
        return job_from(config, choices, shlex.join(["harness", *flags, *own]))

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
            options = self.loader.get_group_options(group)
            raise HarnessError(
                f"There is no {group or 'config'} named '{name}'. {nearest_name(name, options)}"
            ) from None
        except (HydraException, OmegaConfBaseException, YAMLError) as error:
            if unknown := re.match(r"Could not override '([^']+)'", str(error)):
                raise self._unknown_key(unknown[1], overrides) from None
            lines = [line.strip() for line in str(error).splitlines() if line.strip()]
            raise HarnessError(" ".join(lines[:4])) from None

    def _unknown_key(self, key: str, overrides: Sequence[str]) -> HarnessError:
        config = self.compose([text for text in overrides if text.partition("=")[0] in GROUPS])
        known = list(_keys(cast(dict, OmegaConf.to_container(config))))
        hint = nearest_name(key, [name for name in known if not name.startswith("hydra.")])
        if key == "dataset.path":
            hint = "To read a file, add dataset=table."
        elif not hint.startswith("Did") and key in config.algorithm:
            hint = f"Did you mean 'algorithm.{key}'?"
        return HarnessError(f"There is no setting '{key}'. {hint}")


def _forced(text: str) -> str:
    """``++``, as an estimator has more parameters than its YAML lists. They are checked later."""
    return f"++{text}" if text.startswith("algorithm.") else text


@cache
def _parsed(text: str) -> Override:
    return OverridesParser.create().parse_override(_forced(text))


def _keys(section: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in section.items():
        if not key.startswith("_"):
            yield prefix + key
        if isinstance(value, dict):
            yield from _keys(value, f"{prefix}{key}.")
