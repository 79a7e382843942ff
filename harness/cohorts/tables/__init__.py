"""A user's table, from a file or a DataFrame, as a cohort. The rules are in docs/tables.md."""

from harness.cohorts.tables.cells import category_key
from harness.cohorts.tables.load import cohort_from_frame, features_like, load_table

__all__ = ["category_key", "cohort_from_frame", "features_like", "load_table"]
