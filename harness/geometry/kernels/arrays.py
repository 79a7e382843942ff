"""Making, copying and clearing arrays in kernels.

NumPy's functions are compiled anew for each shape and type. Its arrays may also start halfway along
a cache line, so that every load of ``Lanes`` straddles two.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

CACHE_LINE = 64


def _allocator(cleared: bool) -> Any:
    def typed(_: Any, shape: Any, dtype: Any = None) -> Any:
        several, element = (
            isinstance(shape, types.BaseTuple),
            getattr(dtype, "dtype", types.float64),
        )
        axes = tuple(shape) if several else (shape,)
        kind = types.Array(element, len(axes), "C")

        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            given = cgutils.unpack_tuple(builder, arguments[0]) if several else arguments[:1]
            sizes = [
                context.cast(builder, *pair, types.intp) for pair in zip(given, axes, strict=True)
            ]
            strides = [context.get_constant(types.intp, element.bitwidth // 8)]
            for size in reversed(sizes):
                strides.insert(0, builder.mul(strides[0], size))
            n_bytes, array = strides.pop(0), context.make_array(kind)(context, builder)
            owner = context.nrt.meminfo_alloc_aligned(builder, n_bytes, CACHE_LINE)
            data = context.nrt.meminfo_data(builder, owner)
            if cleared:
                cgutils.memset(builder, data, n_bytes, 0)
            populate_array(
                array, builder.bitcast(data, array.data.type), sizes, strides, strides[-1], owner
            )
            return array._getvalue()

        return kind(shape, dtype or types.none), generate

    return intrinsic(typed)


empty, zeros = _allocator(cleared=False), _allocator(cleared=True)


def _copy(_: Any, source: Any, target: Any) -> Any:
    """``target[: source.size] = source``."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        old, new = (context.make_array(source)(context, builder, array) for array in arguments)
        if context.enable_boundscheck:
            room = builder.add(new.nitems, new.nitems.type(1))
            cgutils.do_boundscheck(context, builder, old.nitems, room)
        cgutils.raw_memcpy(builder, new.data, old.data, old.nitems, old.itemsize)

    fits = source == target and source.layout == "C"
    return (types.none(source, target), generate) if fits else None


def _clear(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        fields = context.make_array(array)(context, builder, arguments[0])
        cgutils.memset(builder, fields.data, builder.mul(fields.nitems, fields.itemsize), 0)

    return (types.none(array), generate) if array.layout == "C" else None


copy_into: Any = intrinsic(_copy)
clear: Any = intrinsic(_clear)
