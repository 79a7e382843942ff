"""Fit any scikit-learn-style clusterer, built in or plugged in, without changing the original."""

import copy
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy import ndarray
from sklearn.base import clone
from threadpoolctl import ThreadpoolController

from harness.algorithms.base import Clusterer
from harness.algorithms.rules import Rule, rule_of
from harness.core.errors import HarnessError
from harness.core.labels import encode, number_by_size
from harness.core.partition import Partition
from harness.core.threads import parallel_map
from harness.geometry.points import Points

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# On fewer, a fit that is not compiled is mostly Python, and threads would only queue for the GIL.
THREADED_CELLS = 20_000


def configured(estimator: Any, params: Mapping[str, Any], seed: int | None = None) -> Any:
    """An unfitted copy with ``params``, and with ``seed`` unless they hold a random state."""
    if isinstance(estimator, Clusterer):
        duplicate = copy.copy(estimator)  # Many times cheaper than clone, and fits are short.
        duplicate.__dict__.update(params)
    else:
        duplicate = clone(estimator, safe=False)
        if params:
            duplicate.set_params(**params)
    if seed is not None and hasattr(duplicate, "random_state") and "random_state" not in params:
        duplicate.random_state = seed
    return duplicate


def fit(estimator: Any, points: Points) -> Partition:
    """Fit ``estimator`` in place; pass a ``configured`` copy."""
    if isinstance(estimator, Clusterer):
        return Partition(estimator.fit_points(points).labels_, estimator)
    name = type(estimator).__name__
    if points.manhattan and getattr(estimator, "metric", None) not in ("manhattan", "cityblock"):
        raise HarnessError(f"To use Gower's distance, give {name} metric=manhattan.")
    labels = np.asarray(estimator.fit_predict(points.X.copy()))
    if labels.shape != (len(points),):
        raise HarnessError(f"{name} gave labels of shape {labels.shape} for {len(points)} rows.")
    return Partition(number_by_size(encode(labels))[0], estimator)


def restored_rule(
    saved: Rule, estimator: Any, params: Mapping[str, Any], points: Points, labels: ndarray
) -> Rule:
    """A plug-in's ``predict`` again, if fitting the training ``points`` gives the same ``labels``.

    Any other rule was saved whole, and comes back as it is.
    """
    lost = type(saved) is Rule and "predict_seed" in saved.settings
    if not (lost and hasattr(estimator, "predict")):
        return saved
    partition = fit(configured(estimator, params, saved.settings["predict_seed"]), points)
    return rule_of(partition, points) if np.array_equal(partition.labels, labels) else saved


def map_fits(
    estimator: Any, points: Points, function: Callable[[Item], Answer], items: Iterable[Item]
) -> list[Answer]:
    """On threads for built-in estimators; in turn for others, which may not be thread-safe."""
    if isinstance(estimator, Clusterer) and (
        estimator.traits.compiled or points.X.size >= THREADED_CELLS
    ):
        return parallel_map(function, items)
    return [function(item) for item in items]


@contextmanager
def many_small_fits() -> Iterator[None]:
    """Keep BLAS to one thread, and silence warnings that would repeat for each of 1,000 fits.

    The cores are already busy with whole fits, and BLAS rounds differently by thread count.
    """
    with _thread_pools().limit(limits=1), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
