"""What the built-in estimators have in common."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from harness.core.errors import HarnessError
from harness.geometry.points import Points


class Clusterer(ClusterMixin, BaseEstimator):
    """A scikit-learn clusterer that can also fit on shared ``Points``."""

    # Whether a fit takes time in proportion to the rows, so that it never needs a sample.
    linear_time: ClassVar[bool] = False
    euclidean_only: ClassVar[bool] = False
    # Whether a fit runs in kernels, and so releases the GIL.
    compiled: ClassVar[bool] = True

    labels_: ndarray

    def check_params(self) -> None:
        """Raise ``HarnessError`` for a parameter out of range."""
        raise NotImplementedError

    def _fit(self, points: Points) -> None:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        return self.fit_points(Points.checked(validate_data(self, X, dtype=np.float64)))

    def fit_points(self, points: Points) -> Self:
        self.check_params()
        if (wanted := getattr(self, "n_clusters", 1)) > len(points):
            raise HarnessError(
                f"n_clusters={wanted} is more than the number of rows (n_samples={len(points)})."
            )
        if self.euclidean_only and points.manhattan:
            raise HarnessError(
                f"{type(self).__name__} needs Euclidean distances. With Gower's distance use "
                "kmedoids, agglomerative, dbscan, hdbscan or spectral."
            )
        self._fit(points)
        return self

    def _new_rows(self, X: ArrayLike) -> ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)
