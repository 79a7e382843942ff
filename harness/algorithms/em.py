"""scikit-learn's Gaussian mixture, with its two steps taken for all components at once.

Its own steps loop over the components in Python and reduce along the short axis, which takes
several times longer. The loop, the stopping rule, the parameters and the BIC remain its own.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.linalg.lapack import dtrtri
from sklearn.mixture import GaussianMixture

# Values that are worked on at a time, so that they stay in the cache ...
CHUNK_VALUES = 1 << 16
# ... but on enough rows to be worth fetching each component's matrix.
MATRIX_CHUNK_ROWS = 256
# exp is slow where it underflows, and so is arithmetic on what it gives.
LOWEST_LOG = -300.0


class BatchedMixture(GaussianMixture):
    """Set ``start`` to a label for each row before fitting."""

    start: ndarray

    def _initialize_parameters(self, X: ndarray, *_: Any, **__: Any) -> None:
        self._maximise(X, np.equal.outer(range(self.n_components), self.start).astype(float))

    def _m_step(self, X: ndarray, log_resp: ndarray, **_: Any) -> None:
        self._maximise(X, np.exp(np.maximum(log_resp.T, LOWEST_LOG)))

    def _maximise(self, X: ndarray, shares: ndarray) -> None:
        """``shares`` is components × rows."""
        sizes = shares.sum(axis=1, keepdims=True) + 10 * np.finfo(float).eps
        self.weights_, self.means_ = sizes[:, 0] / sizes.sum(), shares @ X / sizes
        if self.covariance_type in ("diag", "spherical"):
            squares = sum(shares[:, rows] @ np.square(X[rows]) for rows in self._chunks(X))
            spreads = squares / sizes - np.square(self.means_) + self.reg_covar
            self.covariances_ = spreads if self.covariance_type == "diag" else spreads.mean(axis=1)
            if spreads.min() <= 0:
                raise ValueError("A mixture component has no spread.")
            self.precisions_cholesky_ = self.covariances_**-0.5
            return
        if self.covariance_type == "tied":
            spreads = (X.T @ X - (sizes * self.means_).T @ self.means_)[None] / sizes.sum()
        else:
            spreads, roots = np.zeros((len(sizes), X.shape[1], X.shape[1])), np.sqrt(shares / sizes)
            for rows in self._chunks(X):
                weighted = np.subtract(X[rows].T, self.means_[:, :, None], order="C")
                weighted *= roots[:, None, rows]
                spreads += weighted @ weighted.mT
        spreads += self.reg_covar * np.eye(X.shape[1])
        factors = np.array([dtrtri(lower.T)[0] for lower in np.linalg.cholesky(spreads)])
        kept = 0 if self.covariance_type == "tied" else slice(None)
        self.covariances_, self.precisions_cholesky_ = spreads[kept], factors[kept]

    def _estimate_log_prob_resp(self, X: ndarray, **_: Any) -> tuple[ndarray, ndarray]:
        logs = self._estimate_log_prob(X).T
        logs += np.log(self.weights_)[:, None]
        logs -= (highest := logs.max(axis=0))
        logs -= (rest := np.log(np.exp(np.maximum(logs, LOWEST_LOG)).sum(axis=0)))
        return highest + rest, logs.T

    def _estimate_log_prob(self, X: ndarray, **_: Any) -> ndarray:
        means, factors, (k, n_features) = self.means_, self.precisions_cholesky_, self.means_.shape
        if self.covariance_type == "full":
            scales, costs = factors.diagonal(axis1=1, axis2=2), np.empty((k, len(X)))
            stacked, offsets = factors.mT.reshape(-1, n_features), factors.mT @ means[:, :, None]
            for rows in self._chunks(X):
                whitened = (stacked @ X[rows].T).reshape(k, n_features, -1)
                whitened -= offsets
                costs[:, rows] = np.einsum("cfi,cfi->ci", whitened, whitened)
        else:
            if self.covariance_type == "tied":
                X, means, precisions = X @ factors, means @ factors, np.ones(means.shape)
                scales = factors.diagonal()[None]
            else:
                scales = factors.reshape(k, -1) * np.ones(n_features)
                precisions = np.square(scales)
            costs = -2 * precisions * means @ X.T
            for rows in self._chunks(X):
                costs[:, rows] += precisions @ np.square(X[rows]).T
            costs += (precisions * np.square(means)).sum(axis=1, keepdims=True)
        costs *= -0.5
        costs += np.log(scales).sum(axis=1, keepdims=True) - n_features * math.log(2 * math.pi) / 2
        return costs.T

    def _chunks(self, X: ndarray) -> Iterator[slice]:
        if self.covariance_type == "full":
            step = max(MATRIX_CHUNK_ROWS, CHUNK_VALUES // self.means_.size)
        else:
            step = -(-CHUNK_VALUES // X.shape[1])
        return (slice(start, start + step) for start in range(0, len(X), step))
