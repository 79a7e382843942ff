"""What a score says about itself, and what it is computed from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from numpy import ndarray
from numpy.typing import ArrayLike

from harness.core.citation import Citation
from harness.core.errors import HarnessError
from harness.core.labels import cluster_sizes, encode
from harness.core.partition import Partition
from harness.geometry.points import Points
from harness.metrics.blocked import blocked_separation
from harness.metrics.internal import Separation, separation, sums_of_squares


@dataclass(frozen=True, eq=False)
class Labelled:
    """Rows and their labels, which run from 0 without gaps, with the passes that scores share.

    With a ``seed``, the pairs of a long table are sampled.
    """

    points: Points
    labels: ndarray
    seed: int | None = None

    @classmethod
    def checked(cls, X: ArrayLike, labels: ArrayLike, metric: str = "euclidean") -> Self:
        points, codes = Points.checked(X, metric), encode(labels)
        if len(codes) != len(points):
            raise HarnessError(f"There are {len(codes)} labels for {len(points)} rows.")
        return cls(points, codes)

    @cached_property
    def sizes(self) -> ndarray:
        return cluster_sizes(self.labels)

    @property
    def comparable(self) -> bool:
        """Whether there are two clusters or more, and more rows than clusters."""
        return bool(2 <= len(self.sizes) < self.sizes.sum())

    @property
    def separation(self) -> Separation:
        return self.estimate[0]

    @cached_property
    def estimate(self) -> tuple[Separation, tuple[float, float] | None]:
        """The separation, and the silhouette's interval if pairs were sampled."""
        if self.seed is None:
            return separation(self.points, self.labels), None
        return blocked_separation(self.points, self.labels, self.seed)

    @cached_property
    def sums_of_squares(self) -> tuple[float, float]:
        return sums_of_squares(self.points, self.labels)


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A score of a partition.

    Parameters
    ----------
    key : str
        Its name in results, in MLflow and as an objective.
    name : str
        As it stands in a sentence, after "the".
    citation : Citation
        The work that defines it.
    undefined : str
        Why it can be NaN when its input is there, as it stands after "because".
    larger_is_better : bool
        The direction in which to rank, gate and tune by it.
    heading : str, optional
        Its column on leaderboards for reading. JSON and CSV have every score.
    """

    key: str
    name: str
    citation: Citation
    undefined: str
    larger_is_better: bool = True
    heading: str | None = None


@dataclass(frozen=True, kw_only=True)
class InternalMetric(Metric):
    """From the features and labels alone, so it can serve as an objective."""

    measure: Callable[[Labelled], float]

    def objective(self, points: Points, partition: Partition) -> float:
        """The score with the sign that makes larger better."""
        value = self.measure(Labelled(points, partition.labels))
        return value if self.larger_is_better else -value


@dataclass(frozen=True, kw_only=True)
class ExternalMetric(Metric):
    """From the truth and the labels, so it can never serve as an objective."""

    measure: Callable[[ArrayLike, ArrayLike], float]
