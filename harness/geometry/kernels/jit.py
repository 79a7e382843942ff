"""How every kernel is compiled."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

# Stands in for infinity, which fastmath may assume away.
FAR = 1e300

Function = TypeVar("Function", bound=Callable[..., Any])

_compiler = partial(njit, fastmath=True, error_model="numpy", no_cfunc_wrapper=True)


class _Notice(event.Listener):
    """Tells a terminal why the first run is slow."""

    told = False

    def on_start(self, started: Any) -> None:
        ours = str(started.data["dispatcher"].__module__).startswith("harness.")
        if ours and not self.told and sys.stderr and sys.stderr.isatty():
            self.told = True
            print(
                "Compiling kernels as they are first needed; later runs skip this ...",
                file=sys.stderr,
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, release the GIL, and cache on disk where a folder is writable."""
    try:
        return cast(Function, _compiler(nogil=True, cache=True, **options)(function))
    except RuntimeError:  # Both the install and the home folder are read-only.
        return cast(Function, _compiler(nogil=True, **options)(function))


def inner(function: Function) -> Function:
    """A kernel that other kernels call too, merged into each of them.

    A call would reach one copy of it when freshly compiled and another when loaded from the cache,
    and the two can round differently.
    """
    return kernel(function, forceinline=True)


def leaf(function: Function) -> Function:
    """A part of kernels that allocates nothing, and that Python cannot call.

    Hot loops belong in these: elsewhere, each view of an array counts references atomically.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return cast(Function, _compiler(**options)(function))
