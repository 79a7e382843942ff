"""Do the clusters of one cohort appear again in another?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.assignment.saved import SavedModel
from harness.analysis.outcomes.comparisons import ALPHA
from harness.analysis.profiles.disclosure import LEAST_ROWS
from harness.analysis.stability import DOUBTFUL, best_matches
from harness.core.labels import NOISE
from harness.metrics import ari

# The least correlation between a cluster's two profiles for them to count as alike.
ALIKE = 0.8
# In standard deviations. A cluster of most rows sits at the mean, where a correlation is noise.
SMALL_SHIFT = 0.25
# The null is fitted to the cohort, so its p-value is approximate and gets a strict level.
ALL_BORDERS_LEVEL = 0.01


@dataclass(frozen=True, eq=False)
class Replication:
    """``clusters`` has a row for each cluster. ``ari`` is None without a fresh clustering.

    ``profiles`` holds each cluster's mean of each feature, then and now, in original units.
    ``p_value`` is of all the borders together, against one population.
    """

    clusters: pd.DataFrame
    profiles: pd.DataFrame
    ari: float | None
    p_value: float
    summary: str

    @property
    def n_replicating(self) -> int:
        return int(np.sum(self.clusters.get("replicates", 0)))


def cluster_means(
    features: pd.DataFrame, labels: ndarray, k: int, categories: dict[str, list[str]]
) -> pd.DataFrame:
    """A row for each cluster, then the mean and the standard deviation of all rows.

    A category counts as the share of rows that have it.
    """
    shares = {
        f"{name}: {level}": (features[name] == level).astype(float).where(features[name].notna())
        for name, levels in categories.items()
        for level in levels
    }
    numeric = features.drop(columns=list(categories))
    table = pd.concat([numeric, pd.DataFrame(shares, features.index)], axis=1)
    means = table.groupby(labels).mean().reindex(range(k))
    return pd.concat([means, pd.DataFrame([table.mean(), table.std()])], ignore_index=True)


def replicate(
    saved: SavedModel,
    features: pd.DataFrame,
    labels: ndarray,
    fresh: ndarray | None,
    separation: tuple[float, ndarray],
) -> Replication:
    """Compare the assigned ``labels`` with the training run, and with a ``fresh`` clustering."""
    k, categories = len(saved.sizes), saved.examples.categories
    before = pd.DataFrame(saved.profiles, dtype=float)
    after = cluster_means(features, labels, k, categories)[before.columns]
    sizes = np.bincount(labels - NOISE, minlength=k + 1)[1:]
    clusters = pd.DataFrame(
        {
            "cluster": range(k),
            "share_before": np.array(saved.sizes) / saved.n_rows,
            "share_now": sizes / len(labels),
            "size_now": sizes,
            **dict.fromkeys(
                ["profile_correlation", "largest_shift_sd", "jaccard_with_fresh"], np.nan
            ),
            "separation_p_value": separation[1],
        }
    )
    profiles = pd.concat(
        {"mean_before": before.iloc[:k].stack(), "mean_now": after.iloc[:k].stack()}, axis=1
    ).reset_index(names=["cluster", "feature"])
    if fresh is None:
        return Replication(clusters, profiles, None, separation[0], "")
    clusters["jaccard_with_fresh"], matched = best_matches(labels, fresh, k)
    # The assigned rows' own profile would follow from the rule, so take the fresh cluster's.
    match = np.full(k + 1, NOISE)
    match[labels[matched]] = fresh[matched]
    found = cluster_means(features, fresh, fresh.max() + 1, categories)[before.columns]
    found = found.iloc[:-2].reindex(match[:k]).reset_index(drop=True)
    centre, scale = before.iloc[k], before.iloc[k + 1].replace(0, np.nan)
    then, now = ((means.iloc[:k] - centre) / scale for means in (before, found))
    then = then.where(now.notna())
    # Taken about the training mean, so that it is meaningful for two or three features too.
    likeness = (then * now).sum(axis=1) / np.sqrt((then**2).sum(axis=1) * (now**2).sum(axis=1))
    clusters["profile_correlation"] = likeness
    clusters["largest_shift_sd"] = (now - then).abs().max(axis=1)
    alike = (likeness >= ALIKE) | (clusters["largest_shift_sd"] <= SMALL_SHIFT)
    again = alike & (clusters["jaccard_with_fresh"] >= DOUBTFUL) & (sizes >= LEAST_ROWS)
    clusters["found_again"] = again
    clusters["replicates"] = again & (separation[1] <= ALPHA) & (separation[0] <= ALL_BORDERS_LEVEL)
    agreement = ari(labels, fresh)
    summary = _summary(clusters, saved.strata and not clusters["replicates"].all(), agreement)
    return Replication(clusters, profiles, agreement, separation[0], summary)


def _summary(clusters: pd.DataFrame, strata: bool, agreement: float) -> str:
    k, (n, again) = len(clusters), clusters[["replicates", "found_again"]].sum()
    text = f"{n} of {k} " + (
        "strata replicate as separate groups" if strata else "clusters replicate"
    )
    text += f". A fresh clustering of these rows finds {again} again with a like profile"
    text += f" (ARI {agreement:z.2f})"
    if not again:
        return f"{text}."
    some = "each" if n == again else n or "none"
    border = "the border was shown to be sparser than a cut through one population"
    return f"{text}. For {some} of those, {border}."
