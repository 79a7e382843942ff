"""A table as it was measured, for methods that need neither imputation nor a distance."""

from dataclasses import dataclass

from numpy import ndarray


@dataclass(frozen=True, eq=False)
class Measured:
    """``numbers`` is NaN where missing. ``codes`` counts each categorical column's levels from 0,
    up to its entry in ``n_levels``, and is −1 where missing. Both are rows × columns.
    """

    numbers: ndarray
    codes: ndarray
    n_levels: tuple[int, ...]

    def take(self, rows: ndarray | slice) -> "Measured":
        return Measured(self.numbers[rows], self.codes[rows], self.n_levels)
