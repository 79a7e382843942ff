"""Cohort + method + protocol → result, without I/O."""

from harness.evaluation.result import Result
from harness.evaluation.run import evaluate_prepared

__all__ = ["Result", "evaluate_prepared"]
