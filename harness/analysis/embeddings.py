"""t-SNE and UMAP. They make pictures only, and can draw groups that are not there."""

import warnings

import numpy as np
from numpy import ndarray

from harness.core.seeds import derive_seed
from harness.geometry.points import Points

TITLES = {"tsne": "t-SNE", "umap": "UMAP"}
PERPLEXITY = 30
NEIGHBOURS = 15


def embedding_settings(name: str, n_rows: int, neighbours: int | None) -> dict[str, int]:
    """``neighbours`` or the library's default, lowered for a table too short for it."""
    if name == "tsne":
        return {"perplexity": min(neighbours or PERPLEXITY, (n_rows - 1) // 3)}
    return {"n_neighbors": min(neighbours or NEIGHBOURS, n_rows - 1)}


def embed(name: str, points: Points, neighbours: int | None, seed: int) -> ndarray:
    """Two coordinates for each row."""
    shared = embedding_settings(name, len(points), neighbours)
    options = {"metric": points.metric, "random_state": derive_seed(seed, name), **shared}
    if name == "tsne":
        from sklearn.manifold import TSNE

        start = "pca" if points.X.shape[1] > 1 else "random"
        return TSNE(init=start, **options).fit_transform(points.X)
    with warnings.catch_warnings(action="ignore"):  # Of its optional parts and its threads.
        from umap import UMAP

        return np.asarray(UMAP(n_jobs=1, **options).fit_transform(points.X))
