"""The code behind a plug-in, found without running it so that every process finds the same."""

import ast
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

INSTALLED = {"site-packages", "dist-packages"}


def targets(config: Any) -> Iterator[str]:
    """Every ``_target_``, at any depth."""
    if isinstance(config, Mapping):
        if "_target_" in config:
            yield str(config["_target_"])
        config = list(config.values())
    if isinstance(config, list):
        for value in config:
            yield from targets(value)


def source_of(name: str) -> list[bytes]:
    """For a dotted name: an installed package's version, or the user's files that it imports."""
    top = name.partition(".")[0]
    if top in ("harness", "sklearn", "__main__", *sys.stdlib_module_names):
        return []  # The run's `code` digest covers the first two.
    if (spec := find_spec(top)) is None:
        return []
    folders = list(spec.submodule_search_locations or [])
    root = Path(folders[0] if folders else str(spec.origin)).parent
    if root.name in INSTALLED and (owners := _distributions().get(top)):
        return [version(owner).encode() for owner in sorted(set(owners))]
    files: set[Path] = set()
    _follow(root, name.split("."), files)
    return [file.read_bytes() for file in sorted(files)]


@cache
def _distributions() -> Mapping[str, list[str]]:
    return packages_distributions()


def _follow(root: Path, parts: list[str], files: set[Path]) -> None:
    for depth in range(1, len(parts) + 1):
        stem = root.joinpath(*parts[:depth])
        for file in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py"):
            if file not in files and file.is_file():
                files.add(file)
                for imported in _imports(file, list(file.relative_to(root).parts)):
                    _follow(root, imported, files)


def _imports(file: Path, place: list[str]) -> Iterator[list[str]]:
    with suppress(SyntaxError):  # In a file that is named but never imported.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = place[: -node.level] + (node.module.split(".") if node.module else [])
                yield from ([*base, alias.name] for alias in node.names)
