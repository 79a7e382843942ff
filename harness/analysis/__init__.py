"""Cohort + method + protocol → result, without I/O."""

from harness.analysis.result import Result
from harness.analysis.run import evaluate_prepared

__all__ = ["Result", "evaluate_prepared"]
