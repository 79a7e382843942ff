"""Gaussian mixtures: scikit-learn's EM, started from the best of a few k-means fits."""

from typing import Any, Self

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike
from sklearn import config_context

from harness.algorithms.base import Clusterer
from harness.algorithms.em import BatchedMixture
from harness.algorithms.kmeans import KMeans
from harness.algorithms.rules import Assigned, Rule
from harness.algorithms.traits import Traits
from harness.core.checks import require_choice, require_count
from harness.core.citation import Citation
from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.labels import number_components
from harness.geometry.components import leading_scores
from harness.geometry.points import Points

COVARIANCE_TYPES = ("full", "diag", "tied", "spherical")
# Added to each variance, as a share of the narrowest column's, so that units do not matter.
RIDGE = 1e-6
# A full covariance matrix for more columns than this is too slow and too poorly estimated.
MATRIX_COLUMNS = 500
KMEANS_STARTS = 5
WHITENED_COMPONENTS = 10


def _whitened(points: Points) -> Points:
    def compute() -> Points:
        scores = leading_scores(points.X, WHITENED_COMPONENTS)
        return Points(scores / scores.std(axis=0).clip(1e-300))

    return points.remember("whitened", compute)


class LikeliestComponent(Rule):
    kind = "mixture"
    description = "the mixture component with the largest posterior probability"

    @property
    def n_outputs(self) -> int:
        return len(self.arrays["order"])

    def apply(self, points: Points, nearest_labels: ndarray) -> Assigned:
        model = BatchedMixture(len(self.arrays["weights_"]), **self.settings)
        model.__dict__.update(self.arrays)
        shares = model.predict_proba(points.X)[:, self.arrays["order"]]
        return shares.argmax(axis=1), shares

    @classmethod
    def from_plug_in(cls, estimator: Any, order: ndarray) -> Self:
        names = ("weights_", "means_", "precisions_cholesky_")
        arrays = {name: getattr(estimator, name) for name in names}
        return cls({"covariance_type": estimator.covariance_type}, {**arrays, "order": order})


class GaussianMixture(Clusterer):
    """A mixture of normal distributions, fitted by EM from the best of five k-means fits.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of components.
    covariance_type : {"full", "tied", "diag", "spherical"}, default="full"
        A covariance matrix for each component, or one for all; or no correlations, with a variance
        for each component and column, or for each component. Matrices take at most 500 columns.
    whiten : bool, default=False
        Run those k-means fits on the 10 leading principal components, scaled to unit variance.
        That finds long groups that lie side by side, which k-means would cut across.
    max_iter : int, default=100
        The most EM steps.
    random_state : int, Generator or None, default=None
        Seeds the k-means fits.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered by falling size.
    memberships_ : ndarray of shape (n_rows, n_clusters)
        The posterior probabilities.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The components' means.
    bic_ : float
        The Bayesian information criterion; smaller is better.
    n_iter_ : int
        The EM steps taken.
    defect_ : Flag or None
        Set if a component shrank onto a few rows or onto tied values. The likelihood is then
        unbounded, and ``bic_`` rewards it.
    """

    traits = Traits(
        "a Gaussian mixture",
        Citation(
            "Fraley and Raftery 2002",
            "Fraley C, Raftery AE. Model-based clustering, discriminant analysis, and density "
            "estimation. J Am Stat Assoc 2002;97:611–631.",
        ),
        linear_time=True,
        euclidean_only=True,
        compiled=False,
    )

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        covariance_type: str = "full",
        whiten: bool = False,
        max_iter: int = 100,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.covariance_type = covariance_type
        self.whiten = whiten
        self.max_iter = max_iter
        self.random_state = random_state

    def check_params(self) -> None:
        require_count("n_clusters", self.n_clusters)
        require_count("max_iter", self.max_iter)
        require_choice("covariance_type", self.covariance_type, COVARIANCE_TYPES)
        if self.whiten not in (True, False):
            raise HarnessError(f"whiten must be true or false, not {self.whiten!r}.")

    def _fit(self, points: Points) -> None:
        X = points.X
        if self.covariance_type in ("full", "tied") and X.shape[1] > MATRIX_COLUMNS:
            raise HarnessError(
                f"A {self.covariance_type} covariance takes at most {MATRIX_COLUMNS} columns; "
                "choose diag or spherical, or reduce the columns with PCA."
            )
        variances = points.variances
        ridge = RIDGE * (variances[variances > 0].min() if variances.any() else 1.0)
        kmeans = KMeans(self.n_clusters, n_init=KMEANS_STARTS, random_state=self.random_state)
        start = points.remember(
            ("mixture start", self.n_clusters, self.whiten, repr(self.random_state)),
            lambda: kmeans.fit_points(_whitened(points) if self.whiten else points),
        )
        self._rows = X
        self.model_ = BatchedMixture(
            len(start.cluster_centers_),
            covariance_type=self.covariance_type,
            reg_covar=ridge,
            max_iter=self.max_iter,
        )
        self.model_.start = start.labels_
        with config_context(assume_finite=True, skip_parameter_validation=True):
            components = self.model_.fit_predict(X)
        self.labels_, self.order_ = number_components(components, self.model_.n_components)
        self.cluster_centers_, self.n_iter_ = self.model_.means_[self.order_], self.model_.n_iter_

    # These three cost as much as a short fit, and a bootstrap needs none of them.
    @property
    def memberships_(self) -> ndarray:
        return self.model_.predict_proba(self._rows)[:, self.order_]

    @property
    def bic_(self) -> float:
        return float(self.model_.bic(self._rows))

    @property
    def defect_(self) -> Flag | None:
        if not self._collapsed(self._rows):
            return None
        return Flag(
            "collapsed_mixture",
            "A mixture component collapsed onto a few rows or tied values, "
            "so its likelihood means nothing.",
        )

    def _collapsed(self, X: ndarray) -> bool:
        """Whether a component is flat in a direction where the data as a whole is not."""
        floor, spreads = 10 * self.model_.reg_covar, self.model_.covariances_
        least_rows = self.model_.weights_.min() * len(X)
        if self.covariance_type == "spherical":
            return bool(least_rows < 2 or spreads.min() < floor)
        if self.covariance_type == "diag":
            return bool(least_rows < 2 or (spreads[:, X.var(axis=0) > floor] < floor).any())
        rank = np.sum(np.linalg.eigvalsh(np.atleast_2d(np.cov(X.T, bias=True))) > floor)
        return bool((np.sum(np.linalg.eigvalsh(spreads) > floor, axis=-1) < rank).any())

    @property
    def rule_(self) -> Rule:
        return LikeliestComponent.from_plug_in(self.model_, self.order_)

    def predict_proba(self, X: ArrayLike) -> ndarray:
        """The posterior probabilities of new rows."""
        rows = self._new_rows(X)
        return self.model_.predict_proba(rows)[:, self.order_]

    def predict(self, X: ArrayLike) -> ndarray:
        """The likeliest component."""
        return self.predict_proba(X).argmax(axis=1)
