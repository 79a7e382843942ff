"""Let people type paths and column names as they are, where Hydra's grammar would trip."""

import re
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from harness.core.errors import HarnessError

PATH_KEYS = ("dataset.path", "output")
# With a slash or an extension, Hydra cannot take it for a number or a truth value.
PLAIN_PATH = r"(?a)[\w./-]*(/|\.[a-df-z])[\w./-]*"


def as_override(argument: str, multirun: bool) -> str:
    """``argument`` itself if Hydra reads it as meant, and otherwise with its text quoted."""
    key, equals, value = argument.partition("=")
    if not equals and not argument.startswith("~"):
        raise HarnessError(f"Cannot read '{argument}': a setting is written NAME=VALUE.")
    quoted = f"{key}={quote(value)}"
    if key.lstrip("+") in PATH_KEYS and not value.startswith(("'", '"')) and value != "null":
        if re.fullmatch(PLAIN_PATH, value):
            return argument
        exists = Path(value).expanduser().exists() if len(value) < 255 else False
        if exists or not (multirun or "${" in value):
            return quoted
    readings = [argument]
    if value.startswith("[") and value.endswith("]"):
        readings.append(f"{key}=[{_quote_each(value[1:-1])}]")
    elif multirun:
        readings.append(f"{key}={_quote_each(value)}")
    elif not value.startswith(("[", "{")):
        readings.append(quoted)
    for reading in readings:
        try:
            OverridesParser.create().parse_override(reading)
        except HydraException:
            continue
        return reading
    raise HarnessError(
        f"Cannot read '{argument}'. Close each bracket, and put text with unusual characters in "
        f"quotes inside the argument: \"{key}=['first name','second name']\"."
    )


def quote(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _quote_each(texts: str) -> str:
    parts = (part.strip() for part in texts.split(","))
    return ",".join(part if part.startswith(("'", '"')) else quote(part) for part in parts)
