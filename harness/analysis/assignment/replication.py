"""Do the clusters of one cohort appear again in another?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.assignment.model import Model
from harness.analysis.stability import DOUBTFUL, best_matches
from harness.core.labels import NOISE
from harness.metrics import ari

# The least correlation between a cluster's two profiles for them to count as alike.
ALIKE = 0.8


@dataclass(frozen=True, eq=False)
class Replication:
    """``clusters`` has a row for each cluster. ``ari`` is None without a fresh clustering.

    ``profiles`` holds each cluster's mean of each feature, then and now, in original units.
    """

    clusters: pd.DataFrame
    profiles: pd.DataFrame
    ari: float | None
    summary: str


def cluster_means(features: pd.DataFrame, labels: ndarray, model: Model) -> pd.DataFrame:
    """A row for each cluster, then the mean and the standard deviation of all rows.

    A category counts as the share of rows that have it.
    """
    recipe = model.recipe
    shares = {
        f"{name}: {level}": (features[name] == level).astype(float).where(features[name].notna())
        for name, levels in recipe.levels.items()
        for level in levels
    }
    table = pd.concat(
        [features[list(recipe.numeric)], pd.DataFrame(shares, features.index)], axis=1
    )
    means = table.groupby(labels).mean().reindex(range(model.n_clusters))
    return pd.concat([means, pd.DataFrame([table.mean(), table.std()])], ignore_index=True)


def replicate(
    shares: ndarray,
    before: pd.DataFrame,
    after: pd.DataFrame,
    labels: ndarray,
    fresh: ndarray | None,
) -> Replication:
    """Compare assigned ``labels`` with the training ``shares``, and with a ``fresh`` clustering.

    ``before`` and ``after`` are the two cohorts' ``cluster_means``.
    """
    k = len(shares)
    centre, scale = before.iloc[k], before.iloc[k + 1].replace(0, np.nan)
    then, now = ((means.iloc[:k] - centre) / scale for means in (before, after))
    sizes = np.bincount(labels - NOISE, minlength=k + 1)[1:]
    # Taken about the training mean, so that it is meaningful for two or three features too.
    likeness = (then * now).sum(axis=1) / np.sqrt((then**2).sum(axis=1) * (now**2).sum(axis=1))
    clusters = pd.DataFrame(
        {
            "cluster": range(k),
            "share_before": shares,
            "share_now": sizes / len(labels),
            "size_now": sizes,
            "profile_correlation": likeness,
            "largest_shift_sd": (now - then).abs().max(axis=1),
            "jaccard_with_fresh": np.nan if fresh is None else best_matches(labels, fresh, k)[0],
        }
    )
    profiles = pd.concat(
        {"mean_before": before.iloc[:k].stack(), "mean_now": after.iloc[:k].stack()}, axis=1
    ).reset_index(names=["cluster", "feature"])
    if fresh is None:
        return Replication(clusters, profiles, None, "")
    # A cluster that holds most rows sits at the mean, where a correlation is only noise.
    alike = (likeness >= ALIKE) | (clusters["largest_shift_sd"] <= 0.25)
    clusters["replicates"] = alike & (clusters["jaccard_with_fresh"] >= DOUBTFUL)
    agreement = ari(labels, fresh)
    summary = (
        f"{clusters['replicates'].sum()} of {k} clusters replicate: a fresh clustering of these "
        f"rows finds them again, with a like profile. The two agree with ARI {agreement:.2f}."
    )
    return Replication(clusters, profiles, agreement, summary)
