"""Tune, score and track clustering algorithms. Names load on first use, to keep start-up short."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness import algorithms, metrics
    from harness.api import (
        Result,
        advise,
        assess,
        assign,
        bootstrap_stability,
        evaluate,
        interpret,
        k_distances,
        rewrite_report,
        select,
    )
    from harness.cohorts.tables import columns
    from harness.core.cohort import Cohort
    from harness.core.errors import HarnessError

__all__ = [
    "Cohort",
    "HarnessError",
    "Result",
    "advise",
    "algorithms",
    "assess",
    "assign",
    "bootstrap_stability",
    "columns",
    "evaluate",
    "interpret",
    "k_distances",
    "metrics",
    "rewrite_report",
    "select",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    if name in ("algorithms", "metrics"):
        return import_module(f"harness.{name}")
    module = "harness.cohorts.tables" if name == "columns" else "harness.api"
    return getattr(import_module(module), name)


def __dir__() -> list[str]:
    return __all__
