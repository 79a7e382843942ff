"""Python's collector of cycles, for processes that are ours alone."""

import atexit
import gc

NEW_OBJECTS = 100_000


def collect_rarely() -> None:
    """By default, walking the libraries' objects takes a tenth of a run, and a second at exit."""
    gc.set_threshold(NEW_OBJECTS)
    atexit.register(gc.freeze)
