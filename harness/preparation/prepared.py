"""Choose the rows that can be clustered and prepare them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.measured import Measured
from harness.core.protocol import MIN_ROWS, Preparation
from harness.geometry.points import Points
from harness.preparation.order import content_order
from harness.preparation.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Prepared:
    """``points`` are the input rows marked in ``used``, in the input's order.

    ``order`` arranges them by content. Whatever draws or fits does so on ``ordered``, so that the
    input's order cannot change a result. ``measured`` is in that order too.
    """

    points: Points
    used: ndarray
    recipe: Recipe
    flags: tuple[Flag, ...]
    order: ndarray
    measured: Measured

    @cached_property
    def ordered(self) -> Points:
        return self.points.take(self.order)

    def sample(self, limit: int, seed: int) -> tuple[Points, ndarray]:
        """At most ``limit`` of the ordered rows, and their places among ``points``."""
        return self.ordered.sample(limit, seed), self.order[self.ordered.sample_rows(limit, seed)]


def unmeasured(features: pd.DataFrame) -> ndarray:
    """Rows with no value at all or, in a mainly numeric table, with no numeric value."""
    numeric = features.select_dtypes(exclude="category")
    telling = numeric if 2 * numeric.shape[1] > features.shape[1] else features
    return telling.isna().all(axis=1).to_numpy()


def usable(features: pd.DataFrame, settings: Preparation) -> ndarray:
    if settings.impute == "complete":
        return features.notna().all(axis=1).to_numpy()
    return ~unmeasured(features)


def prepare(features: pd.DataFrame, settings: Preparation) -> Prepared:
    used = usable(features, settings)
    n, left_out = int(used.sum()), int((~used).sum())
    why = "are incomplete" if settings.impute == "complete" else "have no measurement"
    if n < MIN_ROWS:
        others = f" {left_out} more {why}." if left_out else ""
        raise HarnessError(
            f"{n} rows are too few to cluster; at least {MIN_ROWS} are needed.{others}"
        )
    kept = features[used] if left_out else features
    if (empty := kept.isna().all()).any():
        raise HarnessError(
            f"Column '{empty.idxmax()}' has no value in the measured rows; "
            "list it under dataset.exclude."
        )
    order, recipe = content_order(kept), Recipe.learn(kept, settings)
    ordered, measured = recipe.with_measured(kept.iloc[order])
    if not np.ptp(ordered.X, axis=0).any():
        raise HarnessError("All rows are identical, so there is nothing to cluster.")
    flags = []
    if left_out:
        flags.append(Flag("rows_left_out", f"{left_out} rows {why} and are left unassigned."))
    if features.shape[1] > n:
        message = (
            f"The {features.shape[1]} features outnumber the {n} rows, so chance patterns are "
            "easy to find."
        )
        flags.append(Flag("more_features_than_rows", message))
    return Prepared(ordered.take(np.argsort(order)), used, recipe, tuple(flags), order, measured)
