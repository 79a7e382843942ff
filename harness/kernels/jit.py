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


def leaf(function: Function) -> Function:
    """A helper for other kernels that allocates nothing, so it can skip reference counting."""
    return kernel(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A leaf that is merged into its caller, so that a loop around it still vectorises."""
    return kernel(function, _nrt=False, forceinline=True)
