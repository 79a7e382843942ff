"""Tell a column in another unit from a cohort that is merely sicker.

A sicker cohort has more of the rows that were rare, but each is still like some training row.
Another unit puts a column outside what training rows that are otherwise alike ever had.
"""

from collections.abc import Collection

import numpy as np
from numpy import ndarray
from scipy import stats

from harness.analysis.assignment.examples import Examples
from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.seeds import generator

MOST_ROWS = 300
# Past this many columns, each half of them is judged against the other.
MOST_COLUMNS = 60
# No change of case mix moves the median and the upper quantiles alike by this factor.
GROSS = 4.0
LEAST_ROWS_GROSS = 10
# No unit adds this share of zeros, as a cohort of patients without some marker does.
MORE_ZEROS = 0.2
# Nearer to 1 than this, a factor is no unit. Up to MILD, several together are a sicker cohort.
SLIGHT, MILD = 1.15, 2.0


def check_units(examples: Examples, values: ndarray, confirmed: Collection[str]) -> list[Flag]:
    """Stop at a column that looks like another unit, and flag one that is only shifted."""
    values = values[generator(0, "units").permutation(len(values))[:MOST_ROWS]]
    ignored = np.isin(examples.columns, list(confirmed))
    judged = ~ignored & ~np.isin(examples.columns, list(examples.categories))
    factors = {
        int(j): factor
        for j in np.flatnonzero(judged)
        if (factor := _gross_factor(examples.values[:, j], values[:, j]))
    }
    shifted: dict[int, float] = {}
    for _ in range(3):  # The worst first, since it misleads the search for the others' donors.
        ignored[[*factors, *shifted]] = True
        if not (found := _displaced(examples, values, np.flatnonzero(judged & ~ignored), ignored)):
            break
        _, j, factor = max(found)
        (factors if factor else shifted)[j] = factor
    mild = [j for j, factor in factors.items() if 1 / MILD < factor < MILD]
    if len(mild) + len(shifted) > 1:
        shifted |= {j: factors.pop(j) for j in mild}
    if factors:
        raise HarnessError(_refusal({examples.columns[j]: f for j, f in sorted(factors.items())}))
    names = ", ".join(f"'{examples.columns[j]}'" for j in sorted(shifted))
    message = (
        f"Many values of {names} lie outside the range of training rows that are otherwise alike. "
        "Check that they were measured in the same way."
    )
    return [Flag("shifted_column", message)] if shifted else []


def out_of_scale(examples: Examples, values: ndarray, confirmed: Collection[str]) -> ndarray:
    """Rows with a value far below any in training, as in a file of mixed units or of few rows.

    Unlike one far above, such a value is not far away in standard deviations.
    """
    least = examples.bounds[0]
    judged = (least > examples.values.std(axis=0)) & ~np.isin(
        examples.columns, [*confirmed, *examples.categories]
    )
    return (values[:, judged] < least[judged] / GROSS).any(axis=1)


def _gross_factor(usual: ndarray, values: ndarray) -> float | None:
    n_usual, n = len(usual), np.sum(~np.isnan(values))
    usual, values = (np.abs(v[(v != 0) & ~np.isnan(v)]) for v in (usual, values))
    if min(len(usual), len(values)) < LEAST_ROWS_GROSS:
        return None
    if len(usual) / n_usual - len(values) / n > MORE_ZEROS:
        return None
    ratios = np.quantile(values, [0.5, 0.75, 0.9]) / np.quantile(usual, [0.5, 0.75, 0.9])
    return float(np.median(ratios)) if ratios.min() > GROSS or ratios.max() < 1 / GROSS else None


def _displaced(
    examples: Examples, values: ndarray, columns: ndarray, ignored: ndarray
) -> list[tuple[float, int, float]]:
    """For each column with many rows outside their donors' range: that share, the column, and the
    factor that brings most of them back, or else 0.
    """
    found = []
    for group in columns[:, None] if len(columns) <= MOST_COLUMNS else np.array_split(columns, 2):
        donors = examples.donors(values, ignored | np.isin(np.arange(len(ignored)), group))
        for j in group:
            known = ~np.isnan(values[:, j])
            own, usual = values[known, j], examples.values[donors[known], j]
            outside, n = _outside(own, usual), len(own)
            # Twice the share that chance puts outside, to leave room for another site.
            if stats.binom.sf(outside - 1, n, min(1, 4 / (usual.shape[1] + 1))) > 1e-3:
                continue
            factor = np.median(np.abs(own)) / (np.median(np.abs(usual)) or np.inf)
            is_unit = outside > n / 2 and (factor > SLIGHT or 0 < factor < 1 / SLIGHT)
            mended = is_unit and _outside(own / factor, usual) <= outside / 2
            found.append((outside / n, int(j), float(factor) * mended))
    return found


def _outside(own: ndarray, usual: ndarray) -> int:
    return int(np.sum((own < usual.min(axis=1)) | (own > usual.max(axis=1))))


def _refusal(factors: dict[str, float]) -> str:
    def share(factor: float) -> str:
        return f"1/{1 / factor:,.0f} of" if factor < 0.2 else f"{float(f'{factor:.2g}'):,g} times"

    told = [
        f"Column '{name}' looks like another unit: its values are about {share(factor)} those of "
        "the training rows."
        for name, factor in list(factors.items())[:5]
    ]
    return (
        f"{' '.join(told)} Convert the values or, if the unit is the same, confirm that with "
        f"'dataset.same_units=[{','.join(factors)}]' (in Python, same_units={list(factors)})."
    )
