"""A published work that a methods paragraph may cite."""

from typing import NamedTuple


class Citation(NamedTuple):
    """``cited`` as it stands in the text, and ``entry`` as in the list of references."""

    cited: str
    entry: str
