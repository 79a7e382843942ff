"""One outcome regressed on columns: Cox's model, a logistic one or a linear one."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy import ndarray
from scipy import linalg, stats

Measure = Literal["hazard ratio", "odds ratio", "mean difference"]

LEAST_EVENTS = 10
EVENTS_PER_TERM = 3
MOST_TERMS = 200
# Under separation a coefficient runs off to infinity, and its standard error passes any bound.
LARGEST_ERROR = 10.0


class Unfit(Exception):
    """The model cannot be fitted. The message is the reason."""


@dataclass(frozen=True, eq=False)
class Response:
    """``values`` are times, 0 and 1, or measurements. ``event`` belongs to times."""

    measure: Measure
    values: ndarray
    event: ndarray

    def of(self, rows: ndarray) -> "Response":
        return replace(self, values=self.values[rows], event=self.event[rows])

    @property
    def n_informative(self) -> int:
        """What a model has to go on: the events, the rarer of two answers, or else the rows."""
        if self.measure == "odds ratio":
            return int(min(self.values.sum(), (1 - self.values).sum()))
        return int(self.event.sum())


@dataclass(frozen=True, eq=False)
class Fit:
    """``estimates`` has each column's effect, its 95% limits and its p-value.

    They mean nothing where a column is ``confounded`` with others, or ``separated``.
    """

    response: Response
    estimates: ndarray
    confounded: ndarray
    separated: ndarray
    kept: ndarray
    fitted: Any

    def proportional_hazards(self, columns: slice) -> float | None:
        """The p-value for those of ``columns`` that have an estimate."""
        tested = np.zeros(len(self.separated), bool)
        tested[columns] = True
        tested &= ~self.confounded & ~self.separated
        if self.response.measure != "hazard ratio" or not tested.any():
            return None
        finite = ~self.separated[self.kept]
        return self.fitted.model.proportional_hazards(self.fitted.params, finite, tested[self.kept])

    def against(self, smaller: "Fit") -> float:
        """The likelihood-ratio test's p-value; for a linear model in its exact form, the F test."""
        if (freedom := len(self.kept) - len(smaller.kept)) < 1:
            raise Unfit("the columns of the smaller model already determine the others")
        if self.response.measure == "mean difference":
            return float(self.fitted.compare_f_test(smaller.fitted)[1])
        return float(stats.chi2.sf(2 * (self.fitted.llf - smaller.fitted.llf), freedom))

    def concordance(self) -> float:
        """Harrell's C; for two answers, the area under the ROC curve."""
        response = self.response
        # Rounded, so that rows with the same columns stay tied.
        predicted = np.round(self.fitted.model.exog @ self.fitted.params / self._scale, 10)
        sign = 1 if response.measure == "hazard ratio" else -1
        return concordance(sign * response.values, response.event, predicted)

    @property
    def _scale(self) -> float:
        return float(np.abs(self.fitted.params).max()) or 1.0


def fit(response: Response, design: ndarray) -> Fit:
    """Times must ascend. Columns that others determine are left out, as R does."""
    kept, confounded = _independent(design)
    if not len(kept):
        raise Unfit("its columns do not vary")
    if response.n_informative < max(LEAST_EVENTS, EVENTS_PER_TERM * len(kept)):
        what = "rows" if response.measure == "mean difference" else "events"
        raise Unfit(f"too few {what} for the terms of the model")
    import statsmodels.tools.sm_exceptions  # noqa: F401  First, since it turns its warnings on.

    with warnings.catch_warnings(action="ignore"):  # Their causes are looked for below.
        fitted = _maximise(response, design[:, kept])
        estimates, errors = np.full((design.shape[1], 4), np.nan), np.zeros(design.shape[1])
        own = slice(len(kept))
        estimates[kept] = np.column_stack([fitted.params, fitted.conf_int(), fitted.pvalues])[own]
        if response.measure != "mean difference":
            errors[kept] = fitted.bse[own]
            estimates[:, :3] = np.exp(estimates[:, :3])
    return Fit(response, estimates, confounded, ~(errors < LARGEST_ERROR), kept, fitted)


def _maximise(response: Response, design: ndarray) -> Any:
    if response.measure == "hazard ratio":
        from harness.analysis.outcomes.cox import Cox

        model = Cox(response.values, design, response.event)
        fitted = model.fit(method="minimize", min_method="trust-exact", gtol=1e-10, disp=False)
        score, covariance = model.score(fitted.params), fitted.normalized_cov_params
        # The search may stop at the limit of precision, so judge by what a further step would gain.
        if covariance is None or not score @ covariance @ score < 1e-3:
            raise Unfit("the fit does not converge")
        return fitted
    design = np.column_stack([design, np.ones(len(design))])
    if response.measure == "odds ratio":
        from statsmodels.genmod.families import Binomial
        from statsmodels.genmod.generalized_linear_model import GLM

        fitted = GLM(response.values, design, Binomial(), hasconst=True).fit(tol=1e-7)
        if not fitted.converged:
            raise Unfit("the fit does not converge")
        return fitted
    from statsmodels.regression.linear_model import OLS

    fitted = OLS(response.values, design, hasconst=True).fit()
    if not np.ptp(response.values) or fitted.rsquared > 1 - 1e-12:
        raise Unfit("the model leaves no variation in the outcome")
    return fitted


def _independent(design: ndarray) -> tuple[ndarray, ndarray]:
    """Columns that span the design, and which columns a constant and the others determine."""
    covariance = np.atleast_2d(np.cov(design.T)) if len(design) > 1 else design.T @ design * 0
    spread = np.sqrt(np.diag(covariance))
    spread[spread < 1e-9] = np.inf
    correlation = covariance / np.outer(spread, spread)
    null = linalg.null_space(correlation, rcond=1e-10)
    order = linalg.qr(correlation, pivoting=True, mode="r")[1]
    return np.sort(order[: len(order) - null.shape[1]]), (np.abs(null) > 1e-6).any(axis=1)


def concordance(time: ndarray, event: ndarray, risk: ndarray) -> float:
    """Of the pairs in which one row is known to come first, the share in which its risk is higher.

    Each pair is counted at the highest bit in which the two places differ: n log² n in all.
    """
    place = 2 * np.unique(time, return_inverse=True)[1] + ~event
    rank, n = np.unique(risk, return_inverse=True)[1], len(risk)
    agreeing, pairs = 0.0, 0
    for bit in range(int(place.max()).bit_length()):
        keys, later = (place >> bit + 1) * n + rank, (place >> bit) % 2 == 1
        others, own = np.sort(keys[later]), np.sort(keys[event & ~later])
        first, below, up_to, last = (
            int(others.searchsorted(at).sum())
            for at in (own // n * n, own, own + 1, own // n * n + n)
        )
        agreeing += (below + up_to) / 2 - first
        pairs += last - first
    return agreeing / pairs if pairs else 0.5
