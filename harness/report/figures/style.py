"""The look that all figures share, and turning one into bytes."""

import io
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from harness.core.job import Figures
from harness.core.labels import NOISE
from harness.report.figures.png import png_bytes
from harness.report.palette import GREY, PALETTE, colour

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
# Figures are reused and the settings are global, so one thread draws at a time.
DRAWING = threading.Lock()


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
    """Empty panels side by side, to be rendered before the next call: it may return the same.

    Building axes and their ticks takes Matplotlib as long as drawing them.
    """
    figure = _laid_out(count, width, height, left, right, 0.45 + below)
    for text in list(figure.texts):
        text.remove()
    for axes in figure.axes:
        _empty(axes)
    return figure, figure.axes


def _empty(axes: Axes) -> None:
    """Undo whatever a figure may set. ``Axes.clear`` would discard the ticks."""
    for artist in (*axes.lines, *axes.collections, *axes.patches, *axes.texts, axes.get_legend()):
        if artist is not None:
            artist.remove()
    axes.containers.clear()
    axes.relim()
    axes.set(title="", xlabel="", ylabel="", xlim=(0, 1), ylim=(0, 1), xmargin=0.05, ymargin=0.05)
    axes.set_autoscale_on(True)
    axes.spines.left.set_visible(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(ScalarFormatter())


@lru_cache(16)
def _laid_out(
    count: int, width: float, height: float, left: float, right: float, bottom: float
) -> Figure:
    """Margins are fixed, in inches: automatic layout draws twice."""
    figure, top = Figure(figsize=(width, height)), 0.34
    pitch = (width - right) / count
    boxes = [(i * pitch + left, bottom, pitch - left, height - bottom - top) for i in range(count)]
    row = [figure.add_axes((x / width, y / height, w / width, h / height)) for x, y, w, h in boxes]
    for axes, (_, _, w, h) in zip(row, boxes, strict=True):
        axes.patch.set_visible(False)  # White on white, and a large area to fill.
        # Left to place these itself, Matplotlib measures every tick label twice more.
        axes.xaxis.set_label_coords(0.5, -0.25 / h)
        axes.yaxis.set_label_coords(-0.44 / w, 0.5)
    return figure


def render(draw: Callable[[], Figure], figures: Figures) -> bytes:
    """``draw`` runs under the shared settings, whatever the user's own matplotlibrc says."""
    with DRAWING, matplotlib.style.context(SETTINGS, after_reset=True):
        if figures.format == "png":
            return png_bytes(draw(), figures.dpi)
        buffer = io.BytesIO()
        draw().savefig(buffer, format="svg", dpi=figures.dpi, metadata={"Date": None})
        return buffer.getvalue()
