"""Compiled loops: arrays in, arrays out. Callers validate, so every value here is finite.

Distances are computed on ``tiles``, a layout in which neighbouring rows share an instruction.
Submodules load on first use, which keeps Numba out of start-up.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.geometry.kernels import (  # noqa: F401
        borders,
        boxes,
        dbscan,
        distances,
        fuzzy,
        kmeans,
        kmedians,
        kmedoids,
        long_dbscan,
        mean_shift,
        seeding,
        silhouette,
        tiles,
        tree,
        valleys,
        ward,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
