"""A model together with what a later cohort is compared against."""

from dataclasses import dataclass
from typing import Any

from numpy import ndarray

from harness.analysis.assignment.model import Model


@dataclass(frozen=True, eq=False)
class SavedModel:
    """``kinds`` lists the features in order, and ``loyalty`` belongs to the model's rows.

    ``settings`` are the algorithm's parameters for a fresh clustering: those that the user gave,
    and the number of clusters. ``reading`` is how the training file was read.
    """

    model: Model
    loyalty: ndarray
    kinds: dict[str, str]
    algorithm: str
    params: dict[str, Any]
    settings: dict[str, Any]
    id_column: str | None
    reading: dict[str, Any]
    sizes: list[int]
    n_rows: int
    profiles: dict[str, list[float | None]]
