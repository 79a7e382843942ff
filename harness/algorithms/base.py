"""What the built-in estimators have in common."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from harness.algorithms.rules import Rule
from harness.algorithms.traits import Traits
from harness.core.errors import HarnessError
from harness.geometry.points import Points


class Clusterer(ClusterMixin, BaseEstimator):
    """A scikit-learn clusterer that can also fit on shared ``Points``.

    A subclass states its ``traits``, and writes ``check_params`` and ``_fit``, which sets
    ``labels_``. It overrides ``rule_`` if it has a better rule for new rows than the nearest one.
    """

    traits: ClassVar[Traits]
    labels_: ndarray

    @property
    def rule_(self) -> Rule:
        """How the fitted estimator labels a new row, in a form that can be saved."""
        return Rule()

    def check_params(self) -> None:
        """Raise ``HarnessError`` for a parameter out of range."""
        raise NotImplementedError

    def _fit(self, points: Points) -> None:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Cluster the rows of ``X``, finite numbers that are used as given. ``y`` is ignored."""
        return self.fit_points(Points.checked(validate_data(self, X, dtype=np.float64)))

    def fit_points(self, points: Points) -> Self:
        """As ``fit``, sharing distances, graphs and trees with other fits on ``points``."""
        self.check_params()
        if (wanted := getattr(self, "n_clusters", 1)) > len(points):
            raise HarnessError(
                f"n_clusters={wanted} is more than the number of rows (n_samples={len(points)})."
            )
        if self.traits.euclidean_only and points.manhattan:
            raise HarnessError(
                f"{type(self).__name__} needs Euclidean distances. With Gower's distance use "
                "kmedoids, agglomerative, dbscan, hdbscan or spectral."
            )
        self._fit(points)
        return self

    def _new_rows(self, X: ArrayLike) -> ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)
