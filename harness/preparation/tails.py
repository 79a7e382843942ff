"""Tame long tails, so that a few extreme values cannot take over the distance.

Both steps keep the order of the values, so a real gap stays a gap.
"""

import numpy as np
from numpy import ndarray

from harness.preparation.ties import is_coded

# A column is long-tailed beyond either: the usual limit of skewness, and a Laplace's kurtosis.
SKEWNESS, EXCESS_KURTOSIS = 1.0, 3.0


def learn_tails(X: ndarray) -> ndarray:
    """For each column, the offset and floor of its logarithm, then the centre and unit of its
    inverse hyperbolic sine. A step that is not needed has NaN. ``X`` may have missing values.
    """
    steps = np.full((X.shape[1], 4), np.nan)
    for column, step in zip(X.T, steps, strict=True):
        values = column[~np.isnan(column)]
        skewness, kurtosis = _shape(values)
        if not _is_long(skewness, kurtosis) or is_coded(values):
            continue
        if skewness > SKEWNESS and (least := values.min()) >= 0:
            # Zeros need an offset, and so do values so small that they would become a new tail.
            plain = least > 0 and _shape(np.log(values))[0] >= -SKEWNESS
            step[:2] = 0.0 if plain else np.quantile(values[values > 0], 0.25), least
            values = _logged(values, *step[:2])
            if not _is_long(*_shape(values)):
                continue
        low, centre, high = np.quantile(values, [0.25, 0.5, 0.75])
        step[2:] = centre, (high - low) or np.abs(values - centre).mean()
    return steps


def tame(X: ndarray, steps: ndarray) -> None:
    """In place."""
    for j in np.flatnonzero(~np.isnan(steps).all(axis=1)):
        offset, floor, centre, unit = steps[j]
        if not np.isnan(offset):
            X[:, j] = _logged(X[:, j], offset, floor)
        if not np.isnan(centre):
            X[:, j] = np.arcsinh((X[:, j] - centre) / unit)


def tail_words(step: ndarray) -> list[str]:
    """The offset is not stated, since it can be one row's own value."""
    offset, _, centre, _ = step.tolist()
    logarithm = "shifted logarithm" if offset else "logarithm"
    return [logarithm] * (offset == offset) + ["inverse hyperbolic sine"] * (centre == centre)


def _logged(values: ndarray, offset: float, floor: float) -> ndarray:
    """Straight below the least value seen, so that a new row's zero still has a place."""
    below = np.minimum(values - floor, 0)
    return np.log(values - below + offset) + below / (floor + offset)


def _is_long(skewness: float, kurtosis: float) -> bool:
    return abs(skewness) > SKEWNESS or kurtosis > EXCESS_KURTOSIS


def _shape(values: ndarray) -> tuple[float, float]:
    """Skewness and excess kurtosis. SciPy's take a hundred times as long on a short column."""
    centred = values - values.mean()
    if not (reach := np.abs(centred).max()):
        return 0.0, 0.0
    centred /= reach
    squares = np.square(centred)
    variance = squares.mean()
    third, fourth = squares @ centred / len(values), squares @ squares / len(values)
    return third / variance**1.5, fourth / variance**2 - 3
