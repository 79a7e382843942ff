"""What an algorithm says about itself, so that nothing else asks for its class."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Literal

from harness.core.citation import Citation
from harness.core.errors import HarnessError

# What scikit-learn calls the parameters of density methods, for plug-ins without traits.
ROW_COUNTS = ("min_cluster_size", "min_samples")
RADII = ("eps", "bandwidth")


@dataclass(frozen=True)
class Traits:
    """The facts about an algorithm that the search, the bootstrap and the report rely on.

    Parameters
    ----------
    name : str
        As it stands in a sentence, after "The method was".
    citation : Citation, optional
        The work that describes what is really computed.
    linear_time : bool
        A fit takes time in proportion to the rows, so the final fit never needs a sample.
    euclidean_only : bool
        It cannot use Gower's distance.
    compiled : bool
        A fit runs in kernels, and so releases the GIL.
    makes_noise : bool
        It may leave rows in no cluster, so a new row far from every known one is noise.
    repeats : {"dropped", "kept", "spread"}
        What a resample does with a row that it draws again. An algorithm that counts rows needs
        them, or its density is thinned: as exact copies (fpc's ``multipleboot``) if it counts
        within a fixed radius, and otherwise spread among the row's neighbours, since it would
        take each heap of copies for a dense cluster.
    size_dependent : tuple of str
        Parameters whose right value depends on the number of rows. They are tuned afresh on
        another cohort.
    needs_every_row : str, optional
        A parameter that would mean something else on a sample. Unless it is tuned, the fit
        takes every row.
    max_rows : int
        The most rows that such a fit may take.
    """

    name: str
    citation: Citation | None = None
    linear_time: bool = False
    euclidean_only: bool = False
    compiled: bool = True
    makes_noise: bool = False
    repeats: Literal["dropped", "kept", "spread"] = "dropped"
    size_dependent: tuple[str, ...] = ()
    needs_every_row: str | None = None
    max_rows: int = 100_000

    def rows_to_fit(self, n_rows: int, sample_size: int, tuned: Collection[str]) -> int:
        """How many of ``n_rows`` a search works on, when it tunes the parameters ``tuned``."""
        if (given := self.needs_every_row) is None or given in tuned:
            return sample_size
        if n_rows > self.max_rows:
            raise HarnessError(
                f"{self.name} with a given {given} takes at most {self.max_rows:,} rows, not "
                f"{n_rows:,}. Leave {given} out, and it is tuned on a sample."
            )
        return n_rows


def traits_of(estimator: Any) -> Traits:
    """The estimator's own ``traits``, or what the names of a plug-in's parameters imply.

    A plug-in is named by its import path and cites nothing, since its class's name does not tell
    which variant of a method it computes.
    """
    if isinstance(own := getattr(estimator, "traits", None), Traits):
        return own
    kind = type(estimator)
    path = [part for part in kind.__module__.split(".") if not part.startswith("_")]
    traits = Traits(
        ".".join([*path, kind.__name__]), compiled=False, size_dependent=RADII + ROW_COUNTS
    )
    counts = [name for name in ROW_COUNTS if getattr(estimator, name, None) is not None]
    if not counts:
        return traits
    if getattr(estimator, "eps", None) is not None:
        return replace(traits, makes_noise=True, repeats="kept", needs_every_row="eps")
    return replace(traits, makes_noise=True, repeats="spread", needs_every_row=counts[0])
