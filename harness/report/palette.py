"""One colour for each cluster, in figures and pages alike."""

from harness.core.labels import NOISE

# Okabe and Ito's colours, then Paul Tol's muted ones: both are safe for colour-blind readers.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#332288", "#999933", "#882255", "#44AA99", "#DDCC77", "#661100",
)  # fmt: skip
GREY = "#A0A0A0"
# The most clusters that are named, or drawn one by one.
SHOWN = 15


def colour(cluster: int) -> str:
    return GREY if cluster == NOISE else PALETTE[cluster % len(PALETTE)]
