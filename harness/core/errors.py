"""The one exception that stands for a user's mistake, and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class HarnessError(ValueError):
    """Bad input or settings. The message names the cause and the remedy."""


def nearest_name(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or lists them when none is close."""
    by_lower = {option.lower(): option for option in known}
    if close := get_close_matches(name.lower(), by_lower, n=1):
        return f"Did you mean '{by_lower[close[0]]}'?"
    options = list(by_lower.values())
    shown = ", ".join(options[:20]) + (", ..." if len(options) > 20 else "")
    return f"Choose from: {shown}." if options else "There are none to choose from."
