"""The code behind a plug-in, found without running it so that every process finds the same."""

import ast
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

INSTALLED = {"site-packages", "dist-packages"}
# By the run's `code` digest; and the main script is the harness's own.
COVERED = {"harness", "sklearn", "numpy", "scipy", "pandas", "numba", "optuna", "__main__"}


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
    """For a dotted name: the user's files that it imports, and the installed packages' versions."""
    found: dict[str, bytes] = {}
    _follow(name.split("."), found)
    return sorted(found.values())


def _follow(parts: list[str], found: dict[str, bytes]) -> None:
    """Each module on the way to ``parts``, wherever on the import path it lies."""
    top = parts[0]
    if top in COVERED or top in sys.stdlib_module_names:
        return
    try:
        spec = find_spec(top)
    except ValueError:  # A module made at run time.
        return
    for depth in range(1, len(parts) + 1):
        if spec is None:
            return
        folders = list(spec.submodule_search_locations or [])
        place = Path(folders[0] if folders else str(spec.origin)).parent
        if depth == 1 and place.name in INSTALLED and (owners := _distributions().get(top)):
            found[top] = " ".join(sorted(f"{owner} {version(owner)}" for owner in owners)).encode()
            return
        if spec.origin and spec.has_location and spec.origin not in found:
            found[spec.origin] = content = spec.loader.get_data(spec.origin)  # type: ignore[union-attr]
            package = parts[: depth if folders else depth - 1]
            for imported in _imports(content, package):
                _follow(imported, found)
        # Not by `find_spec`, which would run the package.
        spec = PathFinder.find_spec(parts[depth], folders) if depth < len(parts) else None


@cache
def _distributions() -> Mapping[str, list[str]]:
    return packages_distributions()


def _imports(source: bytes, package: list[str]) -> Iterator[list[str]]:
    with suppress(SyntaxError, ValueError):  # Compiled, or named but never imported.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) + 1 - node.level] if node.level else []
                base += node.module.split(".") if node.module else []
                yield from ([*base, alias.name] for alias in node.names)
