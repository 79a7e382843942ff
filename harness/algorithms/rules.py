"""How a fitted algorithm labels a row that it has not seen."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy import ndarray

from harness.core.errors import HarnessError
from harness.core.labels import NOISE
from harness.core.partition import Partition
from harness.geometry.points import Points

Assigned = tuple[ndarray, ndarray | None]


@dataclass(frozen=True, eq=False)
class Rule:
    """Plain values and arrays only, so that a rule is saved without pickle.

    This one follows the nearest training row. An algorithm with a better rule defines a subclass
    in its own module. Saved models name their rule by its ``kind``, so that never changes.
    """

    kind: ClassVar[str] = "neighbour"
    description: ClassVar[str] = "the cluster of the nearest training row"

    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, ndarray] = field(default_factory=dict)

    @property
    def n_outputs(self) -> int:
        """The centres or components, some of which may hold no row; 0 if there are none."""
        return 0

    def apply(self, points: Points, nearest_labels: ndarray) -> Assigned:
        """Labels, and memberships (rows × outputs) where the algorithm has them.

        ``nearest_labels`` are those of each row's nearest training row.
        """
        return nearest_labels, None

    @classmethod
    def from_plug_in(cls, estimator: Any, order: ndarray) -> Self | None:
        """This rule, if a plug-in has the fitted attributes for it; its ``order[c]`` is our c."""
        return None


class NearestCentre(Rule):
    kind = "centre"
    description = "the cluster of the nearest centre"

    @property
    def n_outputs(self) -> int:
        return len(self.arrays["centres"])

    def apply(self, points: Points, nearest_labels: ndarray) -> Assigned:
        centres = Points(self.arrays["centres"], self.settings["metric"])
        return centres.nearest_to(points.X)[0][:, 0], None

    @classmethod
    def from_plug_in(cls, estimator: Any, order: ndarray) -> Self:
        centres = np.asarray(estimator.cluster_centers_, float)[order]
        return cls({"metric": "euclidean"}, {"centres": centres})


@dataclass(frozen=True, eq=False)
class OwnPrediction(Rule):
    """A plug-in's ``predict``.

    A saved model holds no code, so this is read back as the base rule. Its ``settings`` hold the
    seed of the fit, from which ``fitting.restored_rule`` can make it again.
    """

    description = "the estimator's own predict method"

    estimator: Any = None
    numbers: dict[Any, int] = field(default_factory=dict)

    def apply(self, points: Points, nearest_labels: ndarray) -> Assigned:
        predicted = np.asarray(self.estimator.predict(points.X.copy())).tolist()
        return np.array([self.numbers.get(label, NOISE) for label in predicted], np.int64), None


def rule_of(partition: Partition, points: Points) -> Rule:
    """The rule of the estimator that made this partition of ``points``.

    A plug-in's ``predict`` is followed, as a rule that can be saved if one agrees with it.
    """
    estimator, labels = partition.estimator, partition.labels
    if isinstance(own := getattr(estimator, "rule_", None), Rule):
        return own
    if not hasattr(estimator, "predict") or not partition.n_clusters:
        return Rule()
    names, predicted = np.unique(estimator.predict(points.X.copy()), return_inverse=True)
    numbers = {
        name: int(np.bincount(labels[predicted == code] - NOISE).argmax()) + NOISE
        for code, name in enumerate(names.tolist())
    }
    seed = getattr(estimator, "random_state", None)
    settings = {"predict_seed": seed if isinstance(seed, int) else None}
    live = OwnPrediction(settings, estimator=estimator, numbers=numbers)
    order = np.array(sorted(numbers, key=numbers.__getitem__))
    # Rows between the clusters too, since any rule agrees on rows that lie well inside them.
    probes = Points(np.vstack([points.X, (points.X + points.X[::-1]) / 2]), points.metric)
    expected = live.apply(probes, labels)[0]
    for kind in Rule.__subclasses__():
        try:
            rule = kind.from_plug_in(estimator, order)
        except (AttributeError, IndexError):  # It is not built that way.
            continue
        if rule and np.mean(rule.apply(probes, labels)[0] == expected) > 0.999:
            return rule
    return live


def saved_rule(kind: str, settings: dict[str, Any], arrays: dict[str, ndarray]) -> Rule:
    """The rule that a saved model names."""
    rules: list[type[Rule]] = [Rule, *Rule.__subclasses__()]
    for rule in rules:
        if rule.kind == kind:
            return rule(settings, arrays)
    raise HarnessError(f"This release has no rule '{kind}' for new rows; upgrade cluster-harness.")
