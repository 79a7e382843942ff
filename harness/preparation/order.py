"""An order of the rows that depends on their content alone, so that shuffling changes nothing."""

import numpy as np
import pandas as pd
from numpy import ndarray


def content_order(features: pd.DataFrame) -> ndarray:
    """The rows sorted by their values, then dealt out evenly so that any stretch is a sample."""
    n = len(features)
    order, run_starts = np.arange(n), np.zeros(n, np.int64)
    tied = np.arange(n)  # Places in the order whose row equals another so far.
    for _, column in features.items():
        values = _sortable(column)[order[tied]]
        within = np.lexsort((values, run_starts[tied]))
        order[tied], values = order[tied[within]], values[within]
        new = np.r_[True, (values[1:] != values[:-1]) | (np.diff(run_starts[tied]) != 0)]
        run_starts[tied] = np.maximum.accumulate(tied * new)
        tied = tied[~(new & np.r_[new[1:], True])]
        if not len(tied):
            break
    return order[np.random.default_rng(0).permutation(n)]


def _sortable(column: pd.Series) -> ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        by_name = np.argsort(np.argsort(column.cat.categories.astype(str)))
        return np.append(by_name, -1)[column.cat.codes]
    return column.fillna(np.inf).to_numpy()
