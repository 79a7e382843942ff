"""Tune, score and track clustering algorithms. Names load on first use, to keep start-up short."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness import algorithms, metrics
    from harness.api import (
        advise,
        assess,
        assign,
        bootstrap_stability,
        evaluate,
        k_distances,
        select,
    )
    from harness.errors import HarnessError
    from harness.evaluation import Result
    from harness.interpretation import interpret
    from harness.types.cohort import Cohort

__all__ = [
    "Cohort",
    "HarnessError",
    "Result",
    "advise",
    "algorithms",
    "assess",
    "assign",
    "bootstrap_stability",
    "evaluate",
    "interpret",
    "k_distances",
    "metrics",
    "select",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    if name in ("algorithms", "metrics"):
        return import_module(f"harness.{name}")
    module = "harness.interpretation" if name == "interpret" else "harness.api"
    return getattr(import_module(module), name)


def __dir__() -> list[str]:
    return __all__
