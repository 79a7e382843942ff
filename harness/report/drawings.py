"""Figures of boxes and text, written straight as SVG in a hundredth of Matplotlib's time."""

from collections import defaultdict
from collections.abc import Sequence
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
from markupsafe import Markup

from harness.analysis.profiles.description import Shape
from harness.report.pages import fill

PAGE_WIDTH = 720
LABEL_LETTERS = 34
# From blue through white to red, which colour-blind readers can tell apart.
LOW, HIGH = np.array([33, 102, 172]), np.array([178, 24, 43])
SHADES = 10
PANEL_WIDTH, PANEL_HEIGHT, AXIS_WIDTH, BAR_HEIGHT = 180, 104, 150, 42


def heat_map(
    table: pd.DataFrame, limit: float, legend: str, swatches: Sequence[str] = (), digits: int = 2
) -> Markup:
    """Shades run from −``limit`` to ``limit``. ``swatches`` are colours to set over the columns."""
    rows, columns = (list(map(_label, names)) for names in (table.index, table.columns))
    font = min(11.0, 0.95 * (PAGE_WIDTH - 150) / len(columns))
    left = round(font * max(map(_ems, rows))) + 8
    width = min(56.0, (PAGE_WIDTH - left - 40) / len(columns))
    height, font = min(22.0, width), min(font, width)
    reaches = font * np.array(list(map(_ems, columns)))
    angle = 0 if reaches.max() <= width else 45 if width > 1.6 * font else 90
    slant = np.radians(angle)
    ends = width * np.arange(1, len(columns) + 1) + bool(angle) * np.cos(slant) * reaches
    top = round(np.sin(slant) * reaches.max() + font) + 8 + 8 * bool(swatches)
    values = table.to_numpy(float)
    cells, numbers = defaultdict(list), []
    for i, j in np.argwhere(np.isfinite(values)).tolist():
        level = round(max(-1, min(1, values[i, j] / limit)) * SHADES)
        cells[level].append(f"M{j} {i}h1v1h-1z")
        if width >= 30:
            numbers.append((i, j, values[i, j], abs(level) > 0.7 * SHADES))
    return fill(
        "heat_map.html",
        size=(round(left + max(ends.max(), 250)) + 4, round(top + height * len(rows)) + 50),
        corner=(left, top),
        cell=(round(width, 2), round(height, 2)),
        font=round(font, 1),
        rows=rows,
        columns=columns,
        angle=angle,
        swatches=swatches,
        paths={_shade(level): "".join(squares) for level, squares in cells.items()},
        numbers=numbers,
        digits=digits,
        scale=[_shade(level) for level in range(-SHADES, SHADES + 1)],
        limit=limit,
        legend=legend,
    )


def distributions(shapes: Sequence[tuple[str, list[Shape]]]) -> Markup:
    """A histogram over a box plot for each column, with its transformed twin beside it."""
    across = PAGE_WIDTH // PANEL_WIDTH
    stages = [(name, *stage) for name, own in shapes for stage in enumerate(own)]
    panels = [
        {
            "x": place % across * PANEL_WIDTH + 10,
            "y": place // across * PANEL_HEIGHT,
            "title": "transformed and scaled" if after else _label(name, 23),
            "after": after,
            "bars": "".join(
                f"V{-height:.0f}h{AXIS_WIDTH / len(shape.counts):.2f}"
                for height in np.ceil(BAR_HEIGHT * shape.counts / shape.counts.max())
            ),
            "box": np.round(shape.box * AXIS_WIDTH).astype(int).tolist(),
            "ends": [f"{end:z,.8g}".replace("-", "−") for end in (shape.low, shape.high)],
        }
        for place, (name, after, shape) in enumerate(stages)
    ]
    size = (min(len(panels), across) * PANEL_WIDTH, -(-len(panels) // across) * PANEL_HEIGHT)
    return fill("distributions.html", size=size, panels=panels, span=AXIS_WIDTH)


def _shade(level: int) -> str:
    rgb = 247 + ((HIGH if level > 0 else LOW) - 247) * abs(level) / SHADES
    return "#" + bytes(rgb.round().astype(np.uint8)).hex()


def _label(name: object, most: int = LABEL_LETTERS) -> str:
    """On one line, and shortened in the middle, since long names often differ at the end."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    keep = most // 2
    while _ems(text) > 0.62 * most and keep > 1:
        keep -= 1
        text = f"{text[:keep]}…{text[-keep:]}"
    return text


def _ems(text: str) -> float:
    """A generous guess at the width, since the reader's font is unknown."""
    return sum(map(_letter_ems, text))


def _letter_ems(letter: str) -> float:
    if east_asian_width(letter) in ("W", "F") or letter in "MWmw%@…":
        return 1.05
    if letter.isupper() or letter in "<>=+&#":
        return 0.78
    return 0.36 if letter in "iljtf .,:()" else 0.64
