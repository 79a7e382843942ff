"""How every kernel is compiled and cached."""

import re
import sys
from collections.abc import Callable
from functools import cache, partial
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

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


def kernel(function: Function) -> Function:
    """For Python to call: compiled on first use, cached where a folder is writable, without GIL.

    Numba checks its cache against the function's own file alone. It names the cache after the
    function, so a digest in that name makes it notice a change in what the function calls.
    """
    function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename))}"
    try:
        return cast(Function, _compiler(nogil=True, cache=True)(function))
    except RuntimeError:  # Both the install and the home folder are read-only.
        return cast(Function, _compiler(nogil=True)(function))


@cache
def _digest(file: Path) -> str:
    """Of a module, and of the kernel modules that it imports, however indirectly."""
    source = file.read_bytes()
    names = re.findall(rb"^from harness\.geometry\.kernels\.(\w+) import", source, re.MULTILINE)
    below = "".join(_digest(file.with_stem(name.decode())) for name in names)
    return blake2b(source + below.encode(), digest_size=6).hexdigest()


class _LinkOnly(JITCodeLibrary):
    """Code that is only ever merged into a kernel, which optimises it and makes machine code.

    Numba would do both for each part as well, and again at each level of calls.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _PartCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        context, name = self.state.targetctx, function.__qualname__
        self.state.library = _LinkOnly(context.codegen(), name)
        self.state.flags.no_compile = True
        # Callers find a part by its entry point, which must be a built-in function of its own.
        part = super().compile_extra(function)._replace(entry_point={}.update)
        context.insert_user_function(part.entry_point, part.fndesc, [part.library])
        return part


def allocating(function: Function, **options: Any) -> Function:
    """A part of kernels, merged into each that calls it. Python cannot call it."""
    options |= {"forceinline": True, "no_cpython_wrapper": True, "pipeline_class": _PartCompiler}
    return cast(Function, _compiler(**options)(function))


def inlined(function: Function) -> Function:
    """Such a part that allocates nothing.

    Hot loops belong in these: elsewhere, each view of an array counts references atomically.
    """
    return allocating(function, _nrt=False)
