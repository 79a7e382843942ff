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
    """

    labels: ndarray
    used: ndarray
    unfamiliar: ndarray
    silhouettes: ndarray
    confidence: ndarray
    memberships: ndarray | None

    def table(self, cohort: Cohort) -> pd.DataFrame:
        """The rows of ``assignments.csv``."""
        causes = [unmeasured(cohort.features), ~self.used, self.unfamiliar, self.labels == NOISE]
        cause = np.select(causes, [1, 2, 3, 4], 0)
        reasons = ["", "no measurement", "incomplete", "unlike any row seen", "in no dense region"]
        columns = {
            "cluster": self.labels,
            "status": pd.Categorical.from_codes(
                np.array([0, 1, 1, 1, 2])[cause], ["assigned", "unassigned", "noise"]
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
