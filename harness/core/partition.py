"""What one fit returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy import ndarray

from harness.core.labels import cluster_sizes


@dataclass(frozen=True, eq=False)
class Partition:
    """Labels numbered from 0 by falling size, −1 for noise, and the estimator that made them."""

    labels: ndarray
    estimator: Any = None

    @cached_property
    def sizes(self) -> ndarray:
        return cluster_sizes(self.labels)

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    @property
    def noise_fraction(self) -> float:
        return float(len(self.labels) - self.sizes.sum()) / len(self.labels)
