"""Rows on a plane, for pictures only. t-SNE and UMAP can draw groups that are not there."""

import warnings
from dataclasses import dataclass, field

import numpy as np
from numpy import ndarray

from harness.core.seeds import derive_seed
from harness.geometry.components import principal_axes
from harness.geometry.points import Points
from harness.preparation import Recipe

TITLES = {"tsne": "t-SNE", "umap": "UMAP"}
PERPLEXITY = 30
NEIGHBOURS = 15


@dataclass(frozen=True, eq=False)
class Projection:
    coordinates: ndarray
    axis_names: tuple[str, str]
    settings: dict[str, int] = field(default_factory=dict)


def principal_plane(points: Points, recipe: Recipe) -> Projection:
    """The first two principal components. Shares are of the variance before any reduction."""
    X = points.X - points.X.mean(axis=0)
    if X.shape[1] == 1:
        spread = np.random.default_rng(0).random(len(X))
        return Projection(np.column_stack([X, spread]), ("The only column", "Random offset"))
    axes, shares = principal_axes(X)
    shares = recipe.constants.get("pca_shares", shares)
    first, second = (f"PC{j + 1} ({shares[j]:.1%} of variance)" for j in range(2))
    return Projection(X @ axes[:2].T, (first, second))


def embed(name: str, points: Points, neighbours: int | None, seed: int) -> Projection:
    """With ``neighbours`` or the library's default, lowered for a table too short for it."""
    options = {"metric": points.metric, "random_state": derive_seed(seed, name)}
    if name == "tsne":
        from sklearn.manifold import TSNE

        settings = {"perplexity": min(neighbours or PERPLEXITY, (len(points) - 1) // 3)}
        start = "pca" if points.X.shape[1] > 1 else "random"
        plane = TSNE(init=start, **options, **settings).fit_transform(points.X)
    else:
        with warnings.catch_warnings(action="ignore"):  # Of its optional parts and its threads.
            from umap import UMAP

            settings = {"n_neighbors": min(neighbours or NEIGHBOURS, len(points) - 1)}
            plane = UMAP(n_jobs=1, **options, **settings).fit_transform(points.X)
    return Projection(np.asarray(plane), (f"{TITLES[name]} 1", f"{TITLES[name]} 2"), settings)
