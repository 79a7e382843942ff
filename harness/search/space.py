"""Turn a method's ranges into values for the data at hand."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from harness.core.method import Dimension, Method, Range
from harness.geometry.points import Points

Params = dict[str, Any]


def grid(method: Method, points: Points) -> list[Params] | None:
    """Every combination, if all ranges are discrete and the combinations fit the trials."""
    counts = [_n_values(dimension, points) for dimension in method.space.values()]
    if not 0 < math.prod(counts) <= method.n_trials:
        return None
    sides = [np.linspace(0, 1, count).tolist() for count in counts]
    # On a logarithmic side, even steps would skip some whole numbers and repeat others.
    space = {
        name: replace(side, log=False) if isinstance(side, Range) and not side.steps else side
        for name, side in method.space.items()
    }
    even = replace(method, space=space)
    return [params_at(even, points, position) for position in product(*sides)]


def params_at(method: Method, points: Points, position: Sequence[float]) -> Params:
    """The parameters at a point of the unit cube, which has one side for each range."""
    params: Params = {}
    sides = zip(method.space.items(), position, strict=True)
    # Distances last: the scale of eps depends on min_samples.
    for (name, dimension), along in sorted(sides, key=lambda side: _is_distance(side[0][1])):
        if not isinstance(dimension, Range):
            params[name] = dimension[min(int(along * len(dimension)), len(dimension) - 1)]
            continue
        low, high = bounds(dimension, points, {**method.fixed, **params}.get("min_samples", 5))
        logarithmic = is_logarithmic(dimension)
        value = low * (high / low) ** along if logarithmic else low + (high - low) * along
        params[name] = round(value) if dimension.whole else rounded(value)
    return {name: params[name] for name in method.space}


def rounded(value: float) -> float:
    """To four digits, so that the value as printed repeats the result."""
    return float(f"{value:.4g}")


def is_logarithmic(dimension: Range) -> bool:
    return dimension.log or _is_distance(dimension)


def bounds(dimension: Range, points: Points, min_samples: int = 5) -> tuple[float, float]:
    if dimension.quantile_of is None:
        high = dimension.high
        if dimension.max_share is not None:
            high = min(high, max(2, int(dimension.max_share * len(points))))
        return min(dimension.low, high), high
    shares = (dimension.low, dimension.high)
    low, high = _distance_quantiles(dimension.quantile_of, points, shares, min_samples)
    return low / dimension.widen, high * dimension.widen


def _distance_quantiles(
    kind: str, points: Points, shares: tuple[float, float], min_samples: int
) -> list[float]:
    if kind == "distance":
        return [points.distance_quantile(share) for share in shares]
    lengths = points.neighbours(max(1, min_samples - 1))[1][:, -1]
    if not lengths.any():  # Every row has that many exact copies.
        return [points.distance_quantile(0.0), points.distance_quantile(0.1)]
    return np.quantile(lengths[lengths > 0], shares).tolist()


def _is_distance(dimension: Dimension) -> bool:
    return isinstance(dimension, Range) and dimension.quantile_of is not None


def _n_values(dimension: Dimension, points: Points) -> int:
    """0 for a continuous range."""
    if not isinstance(dimension, Range):
        return len(dimension)
    if dimension.steps or not dimension.whole:
        return dimension.steps or 0
    low, high = bounds(dimension, points)
    return int(high - low) + 1
