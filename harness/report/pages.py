"""Fill a template, with images embedded so that the page needs no other file."""

from base64 import b64encode
from typing import Any

from markupsafe import Markup

from harness.report.wording import template_engine

ENGINE = template_engine("harness.report")


def fill(template: str, **values: Any) -> Markup:
    return Markup(ENGINE.get_template(template).render(values))


def data_uri(image: bytes) -> Markup:
    kind = "png" if image.startswith(b"\x89PNG") else "svg+xml"
    return Markup(f"data:image/{kind};base64,{b64encode(image).decode()}")
