"""The stated rule by which each algorithm labels a row that it was not fitted on."""

from dataclasses import dataclass, field
from typing import Any

from numpy import ndarray

from harness.algorithms import FuzzyCMeans, GaussianMixture, KMeans, KMedians, KMedoids
from harness.algorithms.em import BatchedMixture
from harness.algorithms.fuzzy import memberships
from harness.geometry.points import Points

DESCRIPTIONS = {
    "centre": "the cluster of the nearest centre",
    "fuzzy": "the cluster with the largest fuzzy membership",
    "mixture": "the mixture component with the largest posterior probability",
    "neighbour": "the cluster of the nearest training row",
}


@dataclass(frozen=True, eq=False)
class Rule:
    """Plain values and arrays only, so that a rule is saved without pickle."""

    kind: str
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, estimator: Any) -> "Rule":
        if isinstance(estimator, KMeans | KMedians | KMedoids):
            centres = {"centres": estimator.cluster_centers_}
            return cls("centre", {"metric": estimator.centre_metric}, centres)
        if isinstance(estimator, FuzzyCMeans):
            return cls("fuzzy", {"m": float(estimator.m)}, {"centres": estimator.cluster_centers_})
        if isinstance(estimator, GaussianMixture):
            names = ("weights_", "means_", "precisions_cholesky_")
            arrays = {name: getattr(estimator.model_, name) for name in names}
            settings = {"covariance_type": estimator.covariance_type}
            return cls("mixture", settings, {**arrays, "order": estimator.order_})
        return cls("neighbour")

    @property
    def n_outputs(self) -> int:
        """The centres or components, some of which may hold no row; 0 if there are none."""
        return len(self.arrays.get("centres", self.arrays.get("order", ())))

    def apply(self, X: ndarray, nearest_labels: ndarray) -> tuple[ndarray, ndarray | None]:
        """Labels, and memberships where the algorithm has them."""
        if self.kind == "neighbour":
            return nearest_labels, None
        if self.kind == "centre":
            centres = Points(self.arrays["centres"], self.settings["metric"])
            return centres.nearest_to(X)[0][:, 0], None
        if self.kind == "fuzzy":
            shares = memberships(X, self.arrays["centres"], self.settings["m"])
        else:
            model = BatchedMixture(len(self.arrays["order"]), **self.settings)
            model.__dict__.update(self.arrays)
            shares = model.predict_proba(X)[:, self.arrays["order"]]
        return shares.argmax(axis=1), shares
