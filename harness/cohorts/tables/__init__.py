"""A user's table, from a file or a DataFrame, as a cohort. The rules are in docs/tables.md."""

from harness.cohorts.tables.cells import category_key
from harness.cohorts.tables.load import (
    NEW_ROW_SETTINGS,
    cohort_from_frame,
    features_like,
    load_table,
)
from harness.cohorts.tables.preview import columns
from harness.cohorts.tables.roles import ROLES

__all__ = [
    "NEW_ROW_SETTINGS",
    "ROLES",
    "category_key",
    "cohort_from_frame",
    "columns",
    "features_like",
    "load_table",
]
