"""An algorithm with the parameters that are fixed and the ranges of those to tune."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from harness.core.checks import require_above, require_choice, require_count, require_number
from harness.core.errors import HarnessError

# The algorithm that stands for the ready-made labels under `dataset.given`.
GIVEN = "given"


@dataclass(frozen=True)
class Range:
    """Values from ``low`` to ``high``; whole numbers if both are.

    With ``quantile_of``, the bounds are quantiles of the data's distances, widened both ways by
    the factor ``widen``. ``max_share`` caps ``high`` at that share of the rows. ``steps`` makes
    the range discrete: that many evenly spaced values.
    """

    low: float
    high: float
    log: bool = False
    quantile_of: Literal["distance", "k_distance"] | None = None
    widen: float = 1.0
    max_share: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        for name in ("low", "high"):
            require_number(name, getattr(self, name))
        if self.log:
            require_above("low", self.low)
        require_above("widen", self.widen)
        if self.low > self.high:
            raise HarnessError(f"low ({self.low}) must not be above high ({self.high}).")
        if self.max_share is not None:
            require_above("max_share", self.max_share)
        if self.steps is not None:
            require_count("steps", self.steps, 2)
        if self.quantile_of is not None:
            require_choice("quantile_of", self.quantile_of, ("distance", "k_distance"))
            if self.low < 0 or self.high > 1:
                raise HarnessError("low and high are quantiles here, so they lie from 0 to 1.")

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int) and not self.quantile_of


Dimension = Range | tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Method:
    """``estimator`` is an unfitted scikit-learn-style clusterer, which is never changed.

    A method with ``candidates`` has no estimator of its own, and chooses among theirs. As a
    candidate, a method sits out past ``max_columns``, or without the distance ``only_with``.
    """

    name: str
    estimator: Any
    fixed: Mapping[str, Any] = field(default_factory=dict)
    space: Mapping[str, Dimension] = field(default_factory=dict)
    objective: str = "silhouette"
    n_trials: int = 60
    candidates: tuple["Method", ...] = ()
    max_columns: int | None = None
    only_with: str | None = None
    # Takes a seed and gives an Optuna sampler. None is an even opening, then TPE.
    sampler: Any = None
    # Ready-made labels, one for each input row, in place of an estimator.
    labels: Any = None

    def __post_init__(self) -> None:
        if self.max_columns is not None:
            require_count("max_columns", self.max_columns)
        if self.only_with is not None:
            require_choice("only_with", self.only_with, ("euclidean", "gower"))
        require_count("algorithm.n_trials", self.n_trials)
