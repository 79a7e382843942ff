"""How every kernel is compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from numba import njit

# Stands in for infinity, which fastmath may assume away.
FAR = 1e300

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, release the GIL, and cache on disk where a folder is writable."""
    compiler = partial(
        njit, nogil=True, fastmath=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )
    try:
        return cast(Function, compiler(cache=True)(function))
    except RuntimeError:  # Both the install and the home folder are read-only.
        return cast(Function, compiler()(function))


def inner(function: Function, **options: Any) -> Function:
    """A kernel that other kernels call, merged into each of them.

    A call would reach one copy of it when freshly compiled and another when loaded from the cache,
    and the two can round differently.
    """
    return kernel(function, forceinline=True, **options)


def leaf(function: Function) -> Function:
    """An inner kernel that allocates nothing, so it can skip reference counting."""
    return inner(function, _nrt=False)
