"""Compiled loops: arrays in, arrays out. Callers validate, so every value here is finite.

``columns`` is always the data transposed (features × rows), so that inner loops run along rows
and vectorise. Submodules load on first use, which keeps Numba out of start-up.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.kernels import (  # noqa: F401
        borders,
        dbscan,
        distances,
        fuzzy,
        kmeans,
        kmedians,
        kmedoids,
        mean_shift,
        seeding,
        silhouette,
        tree,
        valleys,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
