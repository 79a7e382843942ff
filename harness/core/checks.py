"""Checks on settings, with one wording for a value out of range."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

from harness.core.errors import HarnessError, nearest_name

Value = TypeVar("Value")


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise HarnessError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_number(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise HarnessError(f"{name} must be a number, not {value!r}.")


def require_above(name: str, value: Any, bound: float = 0.0) -> None:
    require_number(name, value)
    if value <= bound:
        raise HarnessError(f"{name} must be above {bound:g}, not {value!r}.")


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise HarnessError(f"{name} cannot be {value!r}. {nearest_name(str(value), choices)}")


def require_known(keys: Iterable[Any], known: Sequence[str], prefix: str, owner: str = "") -> None:
    for key in keys:
        if key not in known:
            whose = f" for {owner}" if owner else ""
            hint = nearest_name(str(key), known)
            raise HarnessError(f"There is no setting '{prefix}{key}'{whose}. {hint}")


def typed(kind: Callable[..., Value], section: Any, prefix: str) -> Value:
    """A section of settings as a value of ``kind``."""
    if not isinstance(section, Mapping):
        raise HarnessError(
            f"{prefix.rstrip('.')} is a section; set one of its keys: {prefix}KEY=..."
        )
    require_known(section, list(inspect.signature(kind).parameters), prefix)
    return kind(**section)
