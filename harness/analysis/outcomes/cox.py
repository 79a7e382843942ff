"""Cox's model with Efron's rule for ties, and the test of proportional hazards.

statsmodels fits it. Its own ``PHReg`` walks the event times in Python, which takes minutes on a
million rows, so the same likelihood is given here as running sums. A test holds the two equal.
"""

import numpy as np
from numpy import ndarray
from scipy import stats
from statsmodels.base.model import LikelihoodModel


class Cox(LikelihoodModel):
    """``time`` ascends, ``event`` is boolean, and ``design`` has no constant."""

    def __init__(self, time: ndarray, design: ndarray, event: ndarray) -> None:
        super().__init__(time, design, hasconst=False)
        self.events = np.flatnonzero(event)
        moments, self.first_tied, self.moment, self.n_tied = np.unique(
            time[event], return_index=True, return_inverse=True, return_counts=True
        )
        self.first_at_risk = np.searchsorted(time, moments)
        self.moments_passed = np.searchsorted(moments, time, side="right")
        place = np.arange(len(self.events)) - self.first_tied[self.moment]
        # The share of its tied rows that has left the risk set before each event.
        self.gone = place / self.n_tied[self.moment]

    def loglike(self, params: ndarray) -> float:
        risk = self._risk(params)
        return float(np.log(risk[self.events] / self._at_risk(risk)).sum())

    def score(self, params: ndarray) -> ndarray:
        return self._derivatives(params, np.ones(len(self.events)))[0]

    def hessian(self, params: ndarray) -> ndarray:
        return -self._derivatives(params, np.ones(len(self.events)))[1]

    def proportional_hazards(self, params: ndarray, finite: ndarray, tested: ndarray) -> float:
        """The p-value against ``tested`` coefficients that stay the same over time.

        It is the score test of R's ``cox.zph`` (Grambsch and Therneau 1994), with time on the
        Kaplan–Meier scale. Both masks are over the columns; those not ``finite`` are held fixed.
        """
        surviving = np.cumprod(1 - self.n_tied / (len(self.endog) - self.first_at_risk))
        clock = 1 - np.r_[1.0, surviving][self.moment]
        clock -= clock.mean()
        (_, plain), (score, once), (_, twice) = (
            self._derivatives(params, clock**power) for power in range(3)
        )
        cross = once[np.ix_(finite, tested)]
        variance = twice[np.ix_(tested, tested)]
        variance -= cross.T @ np.linalg.solve(plain[np.ix_(finite, finite)], cross)
        statistic = score[tested] @ np.linalg.pinv(variance, hermitian=True) @ score[tested]
        return float(stats.chi2.sf(statistic, tested.sum()))

    def _risk(self, params: ndarray) -> ndarray:
        linear = self.exog @ params
        return np.exp(np.maximum(linear - linear.max(), -600))

    def _at_risk(self, values: ndarray) -> ndarray:
        """For each event, the sum over the rows at risk. Rows run along the last axis."""
        later = np.cumsum(values[..., ::-1], axis=-1)[..., ::-1][..., self.first_at_risk]
        tied = np.add.reduceat(values[..., self.events], self.first_tied, axis=-1)
        return later[..., self.moment] - self.gone * tied[..., self.moment]

    def _derivatives(self, params: ndarray, weights: ndarray) -> tuple[ndarray, ndarray]:
        """The score and the information, with a weight on each event."""
        columns, risk = self.exog.T, self._risk(params)
        total = self._at_risk(risk)
        means, steps = self._at_risk(columns * risk) / total, weights / total
        hazard = np.r_[0.0, np.add.reduceat(steps, self.first_tied).cumsum()][self.moments_passed]
        hazard[self.events] -= np.add.reduceat(steps * self.gone, self.first_tied)[self.moment]
        information = (columns * (risk * hazard)) @ columns.T - (means * weights) @ means.T
        return (columns[:, self.events] - means) @ weights, information
