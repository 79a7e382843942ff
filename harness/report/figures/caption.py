"""Put a heading above a finished image, which costs a fraction of drawing it again."""

import io
from base64 import b64encode
from html import escape
from textwrap import wrap

WIDTH = 660
LINE_HEIGHT = 24
LETTERS = 66


def captioned(image: bytes, heading: str) -> bytes:
    """A copy for the screen, PNG or SVG as ``image`` is."""
    lines = wrap(heading, LETTERS, max_lines=3)
    return (_png if image.startswith(b"\x89PNG") else _svg)(image, lines)


def _png(image: bytes, lines: list[str]) -> bytes:
    from matplotlib import get_data_path
    from PIL import Image, ImageDraw, ImageFont

    plot = Image.open(io.BytesIO(image)).convert("RGB")
    plot = plot.resize((WIDTH, WIDTH * plot.height // plot.width), Image.Resampling.BOX)
    top = LINE_HEIGHT * len(lines) + 8
    page = Image.new("RGB", (WIDTH, top + plot.height), "white")
    page.paste(plot, (0, top))
    font = ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", 18)
    ImageDraw.Draw(page).text((12, 8), "\n".join(lines), "black", font)
    page.save(buffer := io.BytesIO(), "png", compress_level=1)
    return buffer.getvalue()


def _svg(image: bytes, lines: list[str]) -> bytes:
    top, height = LINE_HEIGHT * len(lines) + 8, WIDTH * 3 // 4
    texts = "".join(
        f'<text x="12" y="{LINE_HEIGHT * number}">{escape(line)}</text>'
        for number, line in enumerate(lines, 1)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top + height}" '
        f'font-family="sans-serif" font-size="18">{texts}<image y="{top}" width="{WIDTH}" '
        f'height="{height}" href="data:image/svg+xml;base64,{b64encode(image).decode()}"/></svg>'
    ).encode()
