"""The look that all figures share, and turning one into bytes."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from harness.interpretation.palette import GREY, PALETTE, colour
from harness.labels import NOISE
from harness.plots.png import png_bytes
from harness.types.job import Figures

__all__ = ["ACCENT", "GREY", "INK", "PALETTE", "colour", "marker", "panels", "render"]

MARKERS = "os^Dv"
INK = "#222222"
ACCENT = "#D55E00"

SETTINGS: dict[Any, Any] = {
    "font.size": 7.5,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.02,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.limits": (-3, 4),  # Longer tick labels would reach the axis label.
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "text.parse_math": False,  # A column may be called $a_b$.
    "svg.hashsalt": "harness",
}


def marker(cluster: int) -> str:
    """The shape changes each time the colours run out."""
    return "x" if cluster == NOISE else MARKERS[cluster // len(PALETTE) % len(MARKERS)]


def drawable(text: str) -> bool:
    """Whether the font has every letter; it would draw a box for any other."""
    font = get_font(findfont(FontProperties()))
    return all(font.get_char_index(ord(letter)) for letter in text)


def panels(
    count: int = 1,
    *,
    width: float = 4.4,
    height: float = 3.2,
    left: float = 0.62,
    right: float = 0.15,
    below: float = 0.0,
) -> tuple[Figure, list[Axes]]:
    """Panels side by side. Margins are fixed, in inches: automatic layout draws twice."""
    figure = Figure(figsize=(width, height))
    bottom, top = 0.45 + below, 0.34
    pitch = (width - right) / count
    boxes = [(i * pitch + left, bottom, pitch - left, height - bottom - top) for i in range(count)]
    row = [figure.add_axes((x / width, y / height, w / width, h / height)) for x, y, w, h in boxes]
    for axes, (_, _, w, h) in zip(row, boxes, strict=True):
        # Left to place these itself, Matplotlib measures every tick label twice more.
        axes.xaxis.set_label_coords(0.5, -0.25 / h)
        axes.yaxis.set_label_coords(-0.44 / w, 0.5)
        axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    return figure, row


def render(draw: Callable[[], Figure], figures: Figures) -> bytes:
    """``draw`` runs under the shared settings, whatever the user's own matplotlibrc says."""
    with matplotlib.rc_context({**matplotlib.rcParamsDefault, **SETTINGS, "backend": "agg"}):
        if figures.format == "png":
            return png_bytes(draw(), figures.dpi)
        buffer = io.BytesIO()
        draw().savefig(buffer, format="svg", dpi=figures.dpi, metadata={"Date": None})
        return buffer.getvalue()
