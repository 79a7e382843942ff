"""How thoroughly a method is checked, and how the data is prepared for it."""

from dataclasses import dataclass

from harness.core.checks import require_choice, require_count
from harness.core.errors import HarnessError

MIN_ROWS = 10
# The most rows that a method with quadratic memory may be given: 800 MB of distances.
QUADRATIC_ROWS = 10_000
STEPS = {
    "impute": ("median", "knn", "complete"),
    "transform": ("auto", "none", "log1p", "yeo_johnson"),
    "scale": ("auto", "standard", "robust", "none"),
    "distance": ("euclidean", "gower", "correlation"),
}


@dataclass(frozen=True)
class Protocol:
    """``n_resamples`` bootstraps for stability, and ``gap_references`` for the gap statistic.

    Either may be 0 to skip it. Past ``max_rows``, tuning and stability use a seeded sample.
    ``n_reselections`` makes the whole choice again on that many subsamples.
    """

    n_resamples: int = 100
    gap_references: int = 100
    max_rows: int = 3000
    n_reselections: int = 0

    def __post_init__(self) -> None:
        require_count("protocol.n_resamples", self.n_resamples, 0)
        require_count("protocol.gap_references", self.gap_references, 0)
        require_count("protocol.max_rows", self.max_rows, MIN_ROWS)
        require_count("protocol.n_reselections", self.n_reselections, 0)
        if self.gap_references == 1:
            raise HarnessError("protocol.gap_references must be 0, or at least 2 for an error bar.")
        if self.max_rows > QUADRATIC_ROWS:
            raise HarnessError(
                f"protocol.max_rows can be at most {QUADRATIC_ROWS:,}, not {self.max_rows:,}: "
                "the memory for distances grows with its square."
            )


@dataclass(frozen=True)
class Preparation:
    """The steps from a table to a matrix. ``pca`` is a count, or a share of variance below 1.

    Unless it is given, ``transform`` is chosen from the data only while ``scale`` and ``distance``
    are too: whoever sets those expects them to act on the values as they are.
    """

    impute: str = "median"
    transform: str | None = None
    scale: str = "auto"
    pca: int | float | None = None
    distance: str = "euclidean"

    def __post_init__(self) -> None:
        if self.transform is None:
            chosen = (self.scale, self.distance) == ("auto", "euclidean")
            object.__setattr__(self, "transform", "auto" if chosen else "none")
        for key, choices in STEPS.items():
            require_choice(f"preprocess.{key}", getattr(self, key), choices)
        if self.pca is None:
            return
        is_count = type(self.pca) is int and self.pca >= 1
        if not is_count and not (isinstance(self.pca, float) and 0 < self.pca < 1):
            raise HarnessError(
                "preprocess.pca must be a count of components, or a share of variance "
                f"between 0 and 1, not {self.pca!r}."
            )
        if self.distance == "gower":
            raise HarnessError("Gower's distance cannot follow PCA; set preprocess.pca=null.")
