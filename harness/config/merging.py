"""Hydra's composing of a job's settings, without the work that it repeats for every job.

Hydra reads each file and builds its own config anew each time. This calls its private steps, which
are the same throughout Hydra 1.3, and tests/commands/test_composing.py compares the results.
"""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from typing import Any

from hydra._internal.defaults_list import create_defaults_list
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf


class Merger:
    def __init__(self, loader: Any, primary: str) -> None:
        self._loader, self._primary = loader, primary
        self._is_group = cache(loader.repository.group_exists)
        self._repository = cache(self._open_repository)
        self._base = cache(self._merge_files)

    def merged(self, overrides: Sequence[str]) -> tuple[DictConfig, dict[str, str | None]]:
        """The config without Hydra's own part, and the option taken in each group."""
        files = tuple(filter(self.chooses_files, overrides))
        config, choices = deepcopy(self._base(files))
        values = [parsed(text) for text in overrides if text not in files]
        self._loader._apply_overrides_to_config(values, config)
        return config, choices

    def chooses_files(self, text: str) -> bool:
        override = parsed(text)
        is_group = self._is_group(override.key_or_group) and not isinstance(override.value(), dict)
        return is_group or override.is_hydra_override()

    def _merge_files(self, overrides: tuple[str, ...]) -> tuple[DictConfig, dict[str, str | None]]:
        repository = self._repository(*(text for text in overrides if "hydra.searchpath" in text))
        chosen = [*map(parsed, overrides)]
        found = create_defaults_list(repository, self._primary, chosen, True, False)
        config = OmegaConf.create()
        for part in found.defaults:  # Merging copies, which keeps the cached configs as they are.
            if (part.package or "").split(".")[0] != "hydra":
                config.merge_with(self._loader._load_single_config(part, repository).config)
        config.pop("hydra", None)
        OmegaConf.set_struct(config, True)
        return config, found.overrides.known_choices

    def _open_repository(self, *overrides: str) -> Any:
        return self._loader._parse_overrides_and_create_caching_repo(self._primary, [*overrides])[1]


@cache
def parsed(text: str) -> Override:
    return OverridesParser.create().parse_override(text)
