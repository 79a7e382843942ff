"""PNG with a fixed palette: half the size of ``savefig``'s, in a third of the time."""

import io
import zlib
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D
from PIL import Image

from harness.report.palette import GREY, PALETTE

# The opacity of a confidence band.
BAND = 1 / 6


class _Renderer(RendererAgg):
    """Fills a text's remembered outline. Matplotlib would render it anew, letter by letter."""

    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, *_: Any, **__: Any
    ) -> None:
        scale = self.points_to_pixels(prop.get_size_in_points()) / text_to_path.FONT_SCALE
        place = Affine2D().scale(scale).rotate_deg(angle).translate(x, self.height - y)
        gc.set_linewidth(0)
        gc.set_snap(False)
        self.draw_path(gc, _outline(s), place, gc.get_rgb())


@lru_cache(4096)
def _outline(text: str) -> Path:
    """All figures use one font."""
    vertices, codes = text_to_path.get_text_path(FontProperties(), text)
    return Path(vertices, codes)


@lru_cache(6)
def _renderer(width: int, height: int, dpi: int) -> _Renderer:
    """Kept, since Matplotlib remembers the size of each text for as long as its renderer lives."""
    return _Renderer(width, height, dpi)


def png_bytes(figure: Figure, dpi: int) -> bytes:
    figure.set_dpi(dpi)
    size = figure.canvas.get_width_height()
    renderer = _renderer(*size, dpi)
    renderer.clear()
    figure.draw(renderer)
    image = Image.frombytes("RGB", size, renderer.buffer_rgba().cast("B"), "raw", "RGBX")
    buffer = io.BytesIO()
    indexed = image.quantize(palette=_palette(), dither=Image.Dither.NONE)
    indexed.save(buffer, "png", dpi=(dpi, dpi), compress_type=zlib.Z_RLE)
    return buffer.getvalue()


@cache
def _palette() -> Image.Image:
    """Greys, each cluster's colour fading to white, and the commonest overlaps."""
    colours = np.array([to_rgb(colour) for colour in PALETTE])
    shades = [to_rgb(GREY), *([level] * 3 for level in np.linspace(0, 1, 28))]
    shades += [1 - share * (1 - colour) for colour in colours for share in np.arange(1, 13) / 12]
    shades += [0.6 * colour for colour in colours]
    for under, over in combinations(colours[:6], 2):
        band = 1 - BAND * (1 - under)
        shades += [(under + over) / 2, 0.15 * under + 0.85 * over, band + BAND * (over - band)]
    image = Image.new("P", (1, 1))
    image.putpalette(np.round(255 * np.array(shades)).astype(np.uint8).tobytes())
    return image
