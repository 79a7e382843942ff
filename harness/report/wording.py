"""Numbers and lists as they are written in pages, and the engine that fills the pages."""

from collections.abc import Iterable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness.core.text import counted, number
from harness.report.palette import colour

DASH = "–"


def fixed(value: float | None, decimals: int = 2) -> str:
    """With thousands separators and a true minus sign. ``decimals`` may be negative."""
    if value is None or value != value:
        return DASH
    rounded = round(float(value), int(decimals))
    plain = -9 < decimals < 9
    text = f"{rounded:z,.{max(int(decimals), 0)}f}" if plain else f"{rounded:z.4g}"
    return text.replace("-", "−")


def percent(share: float) -> str:
    """Never 0% or 100% for a share that is neither."""
    if share != share:
        return DASH
    if 0.0005 < min(share, 1 - share) < 0.01:
        return f"{share:.1%}"
    return (
        "<0.1%" if 1e-9 < share < 0.01 else ">99.9%" if 0.99 < share < 1 - 1e-9 else f"{share:z.0%}"
    )


def p_text(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else number(p_value, 3)


def p_phrase(p_value: float) -> str:
    return f"p {'' if p_value < 0.001 else '= '}{p_text(p_value)}"


def simulated_p(p_value: float, at_floor: bool) -> str:
    """Where no draw reached the data, the simulation gives only a bound."""
    return f"p {'≤' if at_floor else '='} {p_value:.2g}"


def sentence_case(name: str) -> str:
    """A plug-in's import path is left as it is."""
    return name if "." in name else name[:1].upper() + name[1:]


def joined(items: Iterable[Any], most: int = 12) -> str:
    """Such as "a, b and c"; a long list is cut short."""
    words = list(map(str, items))
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def template_engine(package: str) -> Environment:
    """For the ``templates`` folder of ``package``. Everything is escaped unless marked."""
    engine = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    engine.filters |= {f.__name__: f for f in (fixed, percent, p_text, joined, counted, colour)}
    return engine
