"""One run as the command line asks for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from harness.core.checks import require_choice, require_count
from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.method import Method
from harness.core.protocol import Preparation, Protocol


@dataclass(frozen=True)
class Figures:
    """``projections`` are drawn besides PCA, each row looking at about ``neighbours`` others."""

    format: str = "png"
    dpi: int = 300
    projections: tuple[str, ...] = ()
    neighbours: int | None = None

    def __post_init__(self) -> None:
        require_choice("figures.format", self.format, ("png", "svg"))
        require_count("figures.dpi", self.dpi, 30)
        if self.dpi > 1200:
            raise HarnessError(f"figures.dpi can be at most 1200, not {self.dpi}.")
        if self.neighbours is not None:
            require_count("figures.neighbours", self.neighbours, 2)
        given: Any = self.projections or ()
        names = given if isinstance(given, list | tuple) else [given]
        for name in names:
            require_choice("figures.projections", name, ("tsne", "umap"))
        if "umap" in names and find_spec("umap") is None:
            raise HarnessError(
                "UMAP is an extra; install it from the checkout: pip install '.[umap]'"
            )
        object.__setattr__(self, "projections", tuple(dict.fromkeys(names)))


@dataclass(frozen=True, eq=False)
class Job:
    """``config`` is the record of everything that decides the result; nothing is read from it.

    ``variant`` tells the run from others of its data set, algorithm and seed, such as ``eps=1.5``.
    ``given`` reads each column of ready-made labels.
    """

    dataset: str
    load: Callable[..., Cohort]
    preparation: Preparation
    method: Method
    protocol: Protocol
    figures: Figures
    seed: int
    output: Path | None
    experiment: str
    force: bool
    config: Mapping[str, Any]
    command: str
    variant: str = ""
    given: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
