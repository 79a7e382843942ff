"""From a table of features to the matrix that is clustered."""

from harness.preparation.prepared import Prepared, prepare
from harness.preparation.recipe import Recipe

__all__ = ["Prepared", "Recipe", "prepare"]
