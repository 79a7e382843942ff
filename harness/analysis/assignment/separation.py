"""Are the trained borders valleys in a new cohort, or cuts through one cloud?

Any rule divides a cloud into parts with the trained profiles, and a fresh clustering may well cut
it in the same places. So each border is also compared with the same border in a single population.
"""

import numpy as np
from numpy import ndarray

from harness.analysis.assignment.model import Model
from harness.analysis.verdict.population import MAX_COLUMNS, WIDE_COMPONENTS, Population
from harness.core.labels import NOISE
from harness.core.seeds import generator
from harness.core.threads import parallel_map
from harness.geometry.components import principal_axes
from harness.geometry.points import Points

DRAWS = 99
LEAST_P = 1 / (DRAWS + 1)
MOST_ROWS = 1_500
VOTERS = 7
NEIGHBOURS = 10


def separation_p_values(model: Model, points: Points, seed: int) -> tuple[float, ndarray]:
    """For all the borders together, and for each cluster's; at least ``LEAST_P``.

    The statistic is the share of links between neighbours that cross a border, over the share that
    would by chance. The null is the verdict's, fitted to the new rows.
    """
    k, trained = model.n_clusters, Points(model.rows, points.metric)
    kept = trained.sample_rows(MOST_ROWS, seed)
    known, classes = model.rows[kept], np.append(model.numbering, NOISE)[model.row_labels[kept]]
    X = points.sample(MOST_ROWS, seed).X
    if X.shape[1] > MAX_COLUMNS:
        axes = principal_axes(known - known.mean(axis=0))[0][:WIDE_COMPONENTS]
        X, known = X @ axes.T, known @ axes.T
    if (population := Population.like(X, generator(seed, "separation"))) is None:
        return 1.0, np.ones(k)
    varying = np.ptp(X, axis=0) > 0
    voters, centre = Points(known[:, varying], points.metric), X[:, varying].mean(axis=0)

    def crossing(columns: ndarray) -> ndarray:
        rows = Points(columns.T * population.scales + centre, points.metric)
        votes = classes[voters.nearest_to(rows.X, VOTERS)[0]]
        support = (votes[:, :, None] == votes[:, None]).sum(axis=2)
        labels = votes[np.arange(len(votes)), support.argmax(axis=1)] - NOISE
        leaving = (labels[rows.neighbours(NEIGHBOURS)[0]] != labels[:, None]).mean(axis=1)
        sizes = np.bincount(labels, minlength=k + 1)[1:]
        found, chance = np.bincount(labels, leaving, k + 1)[1:], sizes * (1 - sizes / len(labels))
        found, chance = np.r_[found.sum(), found], np.r_[chance.sum(), chance]
        return np.divide(found, chance, out=np.ones(k + 1), where=chance > 0)

    observed = crossing(population.observed)
    null = parallel_map(
        lambda number: crossing(population.draw(generator(seed, "cloud", number))), range(DRAWS)
    )
    p_values = (np.sum(np.array(null) <= observed, axis=0) + 1) / (DRAWS + 1)
    return float(p_values[0]), p_values[1:]
