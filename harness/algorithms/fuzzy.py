"""Fuzzy c-means."""

import math
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist

from harness.algorithms.base import Clusterer
from harness.algorithms.centres import seeding_draws
from harness.algorithms.rules import Assigned, Rule
from harness.algorithms.traits import Traits
from harness.core.checks import require_above, require_count
from harness.core.citation import Citation
from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.labels import number_components
from harness.geometry import kernels
from harness.geometry.points import Points

TRIAL_ITERATIONS = 8
# Centres nearer than this share of the data's radius are one centre, or on their way to it.
COINCIDING = 0.02


def iterate(
    points: Points, centres: ndarray, m: float, max_iter: int = 0, tolerance: float = 0.0
) -> tuple[ndarray, float, int]:
    return kernels.fuzzy.iterate(
        points.tiles, len(points), centres, float(m), int(max_iter), tolerance
    )


def memberships(X: ndarray, centres: ndarray, m: float) -> ndarray:
    """Rows × clusters."""
    return iterate(Points(X), np.array(centres, order="C"), m)[0].T


class LargestMembership(Rule):
    kind = "fuzzy"
    description = "the cluster with the largest fuzzy membership"

    @property
    def n_outputs(self) -> int:
        return len(self.arrays["centres"])

    def apply(self, points: Points, nearest_labels: ndarray) -> Assigned:
        shares = memberships(points.X, self.arrays["centres"], self.settings["m"])
        return shares.argmax(axis=1), shares


class FuzzyCMeans(Clusterer):
    """Give each row a degree of belonging to every cluster (Bezdek 1981).

    Parameters
    ----------
    n_clusters : int, default=2
        The number of centres.
    m : float, default=2.0
        The fuzziness, above 1; near 1 this is k-means. With many columns, a large ``m`` draws all
        centres to the grand mean.
    n_init : int, default=10
        The number of starts. Each runs briefly, and the best runs on.
    max_iter : int, default=500
        The most iterations of that start.
    tol : float, default=1e-6
        It ends when no centre moves by this many standard deviations.
    init : array-like of shape (n_clusters, n_features), optional
        Starting centres, in place of the random starts.
    random_state : int, Generator or None, default=None
        Seeds the starts.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered by falling size.
    memberships_ : ndarray of shape (n_rows, n_clusters)
        Each row's sum to 1, and the largest gives its label.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The means of the rows, weighted by their memberships to the power ``m``.
    objective_ : float
        The sum of squared distances to the centres, weighted likewise.
    n_iter_ : int
        The iterations taken.
    defect_ : Flag or None
        Set if centres coincide, so that the labels are rounding noise.
    """

    traits = Traits(
        "fuzzy c-means",
        Citation(
            "Bezdek 1981",
            "Bezdek JC. Pattern Recognition with Fuzzy Objective Function Algorithms. Plenum "
            "Press, 1981.",
        ),
        linear_time=True,
        euclidean_only=True,
    )

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float = 2.0,
        n_init: int = 10,
        max_iter: int = 500,
        tol: float = 1e-6,
        init: ArrayLike | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.random_state = random_state

    def check_params(self) -> None:
        for name in ("n_clusters", "n_init", "max_iter"):
            require_count(name, getattr(self, name))
        require_above("m", self.m, 1.0)
        if self.tol != 0:
            require_above("tol", self.tol)

    def _fit(self, points: Points) -> None:
        tolerance = self.tol * math.sqrt(points.variances.mean())
        narrow = points.rotated if self.init is None else points
        centres = self._starting_centres(narrow)
        shares, self.objective_, self.n_iter_ = iterate(
            narrow, centres, self.m, self.max_iter, tolerance
        )
        if narrow is not points:
            weights = (shares / shares.max(axis=1, keepdims=True).clip(1e-300)) ** self.m + 1e-300
            centres = weights @ points.X / weights.sum(axis=1, keepdims=True)
            shares, self.objective_, _ = iterate(points, centres, self.m)
        self.labels_, order = number_components(shares.argmax(axis=0), self.n_clusters)
        self.cluster_centers_, self.memberships_ = centres[order], shares[order].T
        self.defect_ = None
        if (pdist(centres) <= COINCIDING * self._radius(points)).any():
            self.defect_ = Flag(
                "coinciding_centres",
                "Fuzzy centres coincide, so the hard labels mean nothing; try a smaller m.",
            )

    def _radius(self, points: Points) -> float:
        """A row's median distance from its centre, which outliers do not inflate."""
        return float(np.median(Points(self.cluster_centers_).nearest_to(points.X[:2000])[1]))

    def _starting_centres(self, points: Points) -> ndarray:
        shape = (self.n_clusters, points.X.shape[1])
        if self.init is not None:
            given = Points.checked(self.init).X.copy()
            if given.shape != shape:
                raise HarnessError(f"init must have shape {shape}, not {given.shape}.")
            return given
        starts = [
            kernels.seeding.start(points.X, points.tiles, points.X[:0], draws, False)[0]
            for draws in seeding_draws(self.random_state, self.n_init, self.n_clusters)
        ]
        return min(
            starts, key=lambda centres: iterate(points, centres, self.m, TRIAL_ITERATIONS)[1]
        )

    @property
    def rule_(self) -> Rule:
        return LargestMembership({"m": float(self.m)}, {"centres": self.cluster_centers_})

    def predict_proba(self, X: ArrayLike) -> ndarray:
        """Memberships of new rows. They are degrees of belonging, not probabilities."""
        return memberships(self._new_rows(X), self.cluster_centers_, self.m)

    def predict(self, X: ArrayLike) -> ndarray:
        """The cluster with the largest membership."""
        return self.predict_proba(X).argmax(axis=1)
