"""A cluster for each input row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.core.cohort import Cohort
from harness.core.labels import NOISE
from harness.preparation.prepared import unmeasured


@dataclass(frozen=True, eq=False)
class Assignments:
    """One entry for each input row. ``labels`` is −1 for noise and for unassigned rows.

    ``used`` marks the rows that could be prepared, and ``unfamiliar`` those unlike any seen.
    The cluster of an ``undecided`` row depends on what was not measured.
    """

    labels: ndarray
    used: ndarray
    unfamiliar: ndarray
    silhouettes: ndarray
    confidence: ndarray
    memberships: ndarray | None
    undecided: ndarray | bool = False

    @property
    def placed(self) -> ndarray:
        """The rows that are in a cluster or are noise."""
        return self.used & ~(self.unfamiliar | self.undecided)

    def table(self, cohort: Cohort) -> pd.DataFrame:
        """The rows of ``assignments.csv``."""
        causes = {
            "no measurement": unmeasured(cohort.features),
            "incomplete": ~self.used,
            "unlike any row seen": self.unfamiliar,
            "depends on missing values": self.undecided,
            "in no dense region": self.labels == NOISE,
        }
        cause, reasons = np.select(list(causes.values()), [1, 2, 3, 4, 5], 0), ["", *causes]
        columns = {
            "cluster": self.labels,
            "status": pd.Categorical.from_codes(
                np.array([0, 1, 1, 1, 1, 2])[cause], ["assigned", "unassigned", "noise"]
            ),
            "silhouette": self.silhouettes,
            "confidence": self.confidence,
        }
        if self.memberships is not None:
            columns |= {f"membership_{c}": shares for c, shares in enumerate(self.memberships.T)}
        table = pd.DataFrame({**columns, "reason": pd.Categorical.from_codes(cause, reasons)})
        if cohort.ids is None:
            table.insert(0, "row", np.arange(1, len(table) + 1))
        else:
            name = str(cohort.ids.name)
            table.insert(0, "id" if name in table or not name.strip() else name, cohort.ids)
        return table


def spread(values: ndarray, kept: ndarray, fill: float = np.nan) -> ndarray:
    """Values of the kept rows, laid out over all rows."""
    everywhere = np.full((len(kept), *values.shape[1:]), fill, values.dtype)
    everywhere[kept] = values
    return everywhere
