"""Latent class analysis of numeric and categorical columns together."""

import math
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.special import entr
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from harness.algorithms.base import Clusterer
from harness.algorithms.class_model import ClassModel, Coding, log_densities, posterior, summed
from harness.algorithms.kmeans import KMeans
from harness.algorithms.rules import Assigned, Rule
from harness.algorithms.traits import Traits
from harness.core.checks import require_above, require_count, require_number
from harness.core.citation import Citation
from harness.core.errors import HarnessError
from harness.core.labels import number_components
from harness.core.measured import Measured
from harness.core.protocol import QUADRATIC_ROWS
from harness.geometry.points import MATRIX_ROWS, Points

# Starts are compared once they move by less than this many times ``tol``.
ROUGH = 100
# The optima that a refit starts from.
RIVALS = 3
# Refits share their steps in batches that stay in the cache.
BATCH_CELLS = 300_000


def measured(points: Points) -> Measured:
    return points.measured or Measured(points.X, np.empty((len(points), 0), int), ())


def _model(points: Points) -> ClassModel:
    if len(points) > QUADRATIC_ROWS:  # Only the final fit takes so many, and they fill the memory.
        return ClassModel(measured(points))
    return points.remember("class model", lambda: ClassModel(measured(points)))


class LikeliestClass(Rule):
    kind = "latent class"
    description = "the latent class that is likeliest given its measured values"

    @property
    def n_outputs(self) -> int:
        return len(self.arrays["weights"])

    def apply(self, points: Points, nearest_labels: ndarray) -> Assigned:
        shares = self.posterior(measured(points))[0]
        return shares.argmax(axis=1), shares

    def posterior(self, table: Measured) -> tuple[ndarray, float]:
        """Memberships as rows × classes, and the mean log-likelihood."""
        coding = Coding(**{name: part for name, part in self.arrays.items() if name != "weights"})
        shares, likelihood = posterior(coding.statistics(table), self.arrays["weights"][None])
        return shares[0].T, float(likelihood[0])


class LatentClass(Clusterer):
    """A mixture in which the columns are independent within each class.

    Numeric columns are normal. Text, categorical and two-valued columns are multinomial. A
    missing value is left out of the likelihood, which is right if it is missing at random.

    Parameters
    ----------
    n_clusters : int
        The number of classes.
    shrinkage : float
        How far each class's variances are drawn to the pooled ones: 1 makes them equal. They are
        also kept above the variance of rounding. Without both, a class can collapse onto a tied
        value; 0 turns both off, which is plain maximum likelihood.
    n_init : int
        Starts, in turn from k-means and from random memberships. The likeliest is kept.
    max_iter : int
        The most EM steps of a start.
    tol : float
        EM ends when the mean log-likelihood moves by less.
    random_state : int, optional
        Seeds the starts.

    Attributes
    ----------
    memberships_ : ndarray
        Posterior probabilities, rows × classes.
    log_likelihood_, bic_ : float
        Of the training rows. A smaller BIC is better.
    entropy_ : float
        Relative entropy, from 0 to 1 where every row's class is certain. NaN for one class.
    """

    traits = Traits(
        "latent class analysis",
        Citation(
            "Hunt and Jorgensen 2003",
            "Hunt L, Jorgensen M. Mixture model clustering for mixed data with missing "
            "information. Comput Stat Data Anal 2003;41:429–440.",
        ),
        linear_time=True,
        compiled=False,
    )

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        shrinkage: float = 0.2,
        n_init: int = 20,
        max_iter: int = 1000,
        tol: float = 1e-7,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.shrinkage = shrinkage
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def check_params(self) -> None:
        for name in ("n_clusters", "n_init", "max_iter"):
            require_count(name, getattr(self, name))
        require_above("tol", self.tol)
        require_number("shrinkage", self.shrinkage)
        if not 0 <= self.shrinkage <= 1:
            raise HarnessError(f"shrinkage must be from 0 to 1, not {self.shrinkage!r}.")

    def fit(self, X: Any, y: Any = None) -> Self:
        """``X`` may have missing values and, as a DataFrame, text or categorical columns."""
        table = self._table(X, reset=True)
        coding = Coding.of(table.numbers)
        scores = np.nan_to_num((table.numbers - coding.centres) / coding.spreads)
        levels = [
            c[:, None] == range(n) for c, n in zip(table.codes.T, table.n_levels, strict=True)
        ]
        return self.fit_points(Points(np.hstack([scores, *levels]), measured=table))

    def _fit(self, points: Points) -> None:
        model = _model(points)
        statistics, k, n = model.statistics, self.n_clusters, len(points)
        # Starts are compared on a sample, and the best runs on with every row.
        rows = points.sample_rows(MATRIX_ROWS, 0)
        few = statistics if len(rows) == n else statistics[:, rows]
        starts = self._starts(points.sample(MATRIX_ROWS, 0))
        weights = model.maximise(summed(few, starts), self.shrinkage)
        reached, _ = model.climb(few, weights, self.shrinkage, ROUGH * self.tol, self.max_iter)
        best = weights[[reached.argmax()]]
        self._optima = weights[np.unique(-(reached * len(rows)).round(), return_index=True)[1]]
        _, self.n_iter_ = model.climb(statistics, best, self.shrinkage, self.tol, self.max_iter)
        (shares,), (likelihood,) = posterior(statistics, best)
        self.labels_, order = number_components(shares.argmax(axis=0), k)
        self.memberships_ = shares[order].T
        self.log_likelihood_ = float(likelihood * n)
        self.bic_ = model.n_parameters(k) * math.log(n) - 2 * self.log_likelihood_
        self.entropy_ = 1 - float(entr(shares).sum()) / (n * math.log(k)) if k > 1 else math.nan
        self._rule = LikeliestClass({}, {"weights": best[0, order], **asdict(model.coding)})

    def refitted_labels(self, points: Points, n_refits: int, share: float) -> ndarray:
        """Refits × rows: the classes of the fitted ``points`` by a refit on a random ``share``.

        A refit starts from the best few optima of this fit, so that it shows what sampling
        changes, and not what a start misses.
        """
        model, rng = _model(points), np.random.default_rng(self.random_state)
        rivals, n = self._optima[:RIVALS], len(points)
        drawn = np.zeros((n_refits, n))
        for own in drawn:
            own[rng.permutation(n)[: round(share * n)]] = 1.0

        def refit(masks: ndarray) -> ndarray:
            weights = np.tile(rivals, (len(masks), 1, 1))
            settings = self.shrinkage, ROUGH * self.tol, self.max_iter
            reached, _ = model.climb(
                model.statistics, weights, *settings, masks.repeat(len(rivals), axis=0)
            )
            best = reached.reshape(len(masks), -1).argmax(axis=1)
            best += len(rivals) * np.arange(len(masks))
            return log_densities(model.statistics, weights[best]).argmax(axis=1)

        cells = n_refits * len(rivals) * self.n_clusters * (n + len(model.statistics))
        batches = np.array_split(drawn, min(n_refits, -(-cells // BATCH_CELLS)))
        return np.vstack([refit(masks) for masks in batches])

    def _starts(self, points: Points) -> ndarray:
        """Memberships as starts × classes × rows."""
        k, rng = self.n_clusters, np.random.default_rng(self.random_state)
        euclidean = (Points(points.X) if points.manhattan else points).rotated
        starts = rng.exponential(size=(self.n_init if k > 1 else 1, k, len(points)))
        for start in starts[::2]:
            labels = KMeans(k, n_init=1, random_state=rng).fit_points(euclidean).labels_
            # Not quite certain, so that no level starts with a probability of 0 in any class.
            start[:] = (labels == np.arange(k)[:, None]) + 0.01
        return starts / starts.sum(axis=1, keepdims=True)

    @property
    def rule_(self) -> LikeliestClass:
        return self._rule

    def _table(self, X: Any, reset: bool) -> Measured:
        is_frame = isinstance(X, pd.DataFrame)
        if reset:
            text = X.select_dtypes(exclude="number") if is_frame else {}
            self._levels = {name: pd.Categorical(text[name]).categories for name in text}
        else:
            check_is_fitted(self)
        if not self._levels:
            numbers = validate_data(
                self, X, dtype=float, ensure_all_finite="allow-nan", reset=reset
            )
            return Measured(numbers, np.empty((len(numbers), 0), int), ())
        validate_data(self, X, skip_check_array=True, reset=reset)
        codes = [levels.get_indexer(X[name]) for name, levels in self._levels.items()]
        numbers = X.drop(columns=list(self._levels)).to_numpy(float, na_value=np.nan)
        return Measured(numbers, np.column_stack(codes), tuple(map(len, self._levels.values())))

    def predict_proba(self, X: Any) -> ndarray:
        """Memberships of new rows. A level that the fit never met counts as missing."""
        table = self._table(X, reset=False)
        return self._rule.posterior(table)[0]

    def predict(self, X: Any) -> ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of the rows."""
        table = self._table(X, reset=False)
        return self._rule.posterior(table)[1]
