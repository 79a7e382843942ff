"""PNG with a fixed palette: a third of the size of full colour, in a fifth of the time."""

import io
from functools import cache
from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from harness.interpretation.palette import GREY, PALETTE

# The opacity of a confidence band.
BAND = 1 / 6


def png_bytes(figure: Figure, dpi: int) -> bytes:
    figure.set_dpi(dpi)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    buffer = io.BytesIO()
    indexed = image.quantize(palette=_palette(), dither=Image.Dither.NONE)
    indexed.save(buffer, "png", dpi=(dpi, dpi), compress_level=5)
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
