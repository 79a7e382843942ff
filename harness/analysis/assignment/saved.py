"""A model together with what a later cohort is compared against."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy import ndarray

from harness.analysis.assignment.examples import Examples
from harness.analysis.assignment.model import Model
from harness.analysis.outcomes.comparisons import Comparison


@dataclass(frozen=True, eq=False)
class SavedModel:
    """``kinds`` lists the features in order, and ``stayed_share`` belongs to the model's rows.

    ``seen`` has the fingerprints of the prepared training rows with gaps. ``settings`` are the
    algorithm's parameters for a fresh clustering: those that the user gave, and the number of
    clusters. ``reading`` is how the training file was read. ``verdict`` is None if not kept.
    """

    model: Model
    stayed_share: ndarray
    examples: Examples
    seen: ndarray
    outcomes: dict[str, Comparison]
    names: list[str]
    column_labels: dict[str, str]
    verdict: str | None
    kinds: dict[str, str]
    algorithm: str
    params: dict[str, Any]
    settings: dict[str, Any]
    id_column: str | None
    reading: dict[str, Any]
    sizes: list[int]
    n_rows: int
    profiles: dict[str, list[float | None]]

    @property
    def strata(self) -> bool:
        """Whether the training run failed to show separated groups."""
        return self.verdict not in (None, "clusters")


def fingerprints(X: ndarray) -> ndarray:
    """Of each row, rounded: the last digits depend on the rows that were prepared with it."""
    rows = np.ascontiguousarray(X.round(9) + 0.0, np.float32)
    return np.array([blake2b(row.tobytes(), digest_size=8).digest() for row in rows], "S8")
