"""What the clusters are like, and what else differs between them. Nothing here feeds a fit."""

from harness.interpretation.findings import Interpretation, interpret

__all__ = ["Interpretation", "interpret"]
