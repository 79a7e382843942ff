"""A value for kernels that holds several neighbouring floats and computes on them at once.

Numba vectorises only the innermost loop, with its sums in memory. ``Lanes`` keep them in registers
across the features, and LLVM maps them onto whatever vector unit the processor has. They take
``+ - * /``, ``abs``, ``math.sqrt``, ``<``, ``>`` and ``==``; the right side may be a number.
"""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# 16 doubles or 32 singles: enough independent sums to keep a processor's multipliers busy.
LANE_BYTES = 128

# Not fastmath's reordering: a distance must not depend on which loop computed it.
IN_ORDER = ("contract", "nsz")
INT = ir.IntType(32)

# What it decorates returns a signature and the code for it. Only kernels can call the result.
_kernel_only: Any = intrinsic


class Lanes(types.Type):
    """Of floats or, from a comparison, of booleans."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _lanes_in(array: Any) -> Lanes:
    return Lanes(array.dtype, 8 * LANE_BYTES // array.dtype.bitwidth)


def _shuffle(builder: Any, vector: Any, places: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT, len(places))(list(places)))


def _widened(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    """``value`` as ``lanes``; a number goes into every lane."""
    if isinstance(given, Lanes):
        return value
    number = context.cast(builder, value, given, lanes.dtype)
    first = builder.insert_element(context.get_value_type(lanes)(None), number, INT(0))
    return _shuffle(builder, first, [0] * lanes.count)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (kind, index_kind), (array, index) = signature.args[:2], arguments[:2]
    places = [
        context.cast(builder, place, given, types.intp)
        for place, given in zip(cgutils.unpack_tuple(builder, index), index_kind, strict=True)
    ]
    fields = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        last = builder.add(places[-1], places[-1].type(_lanes_in(kind).count - 1))
        for ends in (places, [*places[:-1], last]):
            cgutils.get_item_pointer(context, builder, kind, fields, ends, boundscheck=True)
    start = cgutils.get_item_pointer(context, builder, kind, fields, places)
    return builder.bitcast(start, context.get_value_type(_lanes_in(kind)).as_pointer())


def _can_index(array: Any, index: Any) -> bool:
    return array.layout == "C" and len(index) == array.ndim


@_kernel_only
def lane_count(_: Any, array: Any) -> Any:
    """A constant, so that dividing by it is a shift."""
    count = _lanes_in(array).count
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


@_kernel_only
def load(_: Any, array: Any, index: Any) -> Any:
    """The values from ``array[index]`` on. The last axis must be padded to whole lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_lanes_in(array)(array, index), generate) if _can_index(array, index) else None


@_kernel_only
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    fits = _can_index(array, index) and lanes == _lanes_in(array)
    return (types.none(array, index, lanes), generate) if fits else None


@_kernel_only
def filled(_: Any, like: Any, number: Any) -> Any:
    """``number`` in every lane, in the precision of the array ``like``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _widened(context, builder, arguments[1], number, signature.return_type)

    return _lanes_in(like)(like, number), generate


@_kernel_only
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """As NumPy's. One of the two choices may be a number."""
    lanes = chosen if isinstance(chosen, Lanes) else other

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        choices = (
            _widened(context, builder, arguments[i], signature.args[i], lanes) for i in (1, 2)
        )
        return builder.select(arguments[0], *choices)

    return lanes(mask, chosen, other), generate


def _chooser(sign: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(sign, *arguments), *arguments)

    return _kernel_only(lambda _, a, b: (a(a, b), generate))


minimum, maximum = _chooser("<"), _chooser(">")


def _reducer(combine: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,), half = arguments, signature.args[0].count
        while half := half // 2:
            parts = [_shuffle(builder, vector, range(at, at + half)) for at in (0, half)]
            vector = combine(builder, *parts)
        return builder.extract_element(vector, INT(0))

    return _kernel_only(lambda _, lanes: (lanes.dtype(lanes), generate))


total = _reducer(ir.IRBuilder.fadd)
smallest = _reducer(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


@_kernel_only
def bits(_: Any, mask: Any) -> Any:
    """An integer whose bit i is lane i. ``bits & (bits - 1)`` drops the first one set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(mask.count)), ir.IntType(64))

    return types.int64(mask), generate


@_kernel_only
def first_set(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(number), generate


def _define(function: Any, instruction: str) -> None:
    """``instruction`` is LLVM's, or the sign of a comparison."""
    compares = not instruction.isalpha()

    def typed(left: Any, right: Any) -> Lanes | None:
        if isinstance(left, Lanes) and (right == left or isinstance(right, types.Number)):
            return Lanes(types.boolean, left.count) if compares else left
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, given = signature.args
        sides = arguments[0], _widened(context, builder, arguments[1], given, lanes)
        if compares:
            return builder.fcmp_ordered(instruction, *sides)
        return getattr(builder, instruction)(*sides, flags=IN_ORDER)

    type_callable(function)(lambda _: typed)
    lower_builtin(function, Lanes, types.Any)(generate)


for _function, _instruction in {
    operator.add: "fadd", operator.iadd: "fadd", operator.sub: "fsub", operator.mul: "fmul",
    operator.truediv: "fdiv", operator.lt: "<", operator.gt: ">", operator.eq: "==",
}.items():  # fmt: skip
    _define(_function, _instruction)


def _define_unary(function: Any, name: str) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, vector = signature.return_type, arguments[0].type
        full_name = f"llvm.{name}.v{lanes.count}f{lanes.dtype.bitwidth}"
        kind = ir.FunctionType(vector, [vector])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, full_name), arguments
        )

    type_callable(function)(lambda _: lambda value: value if isinstance(value, Lanes) else None)
    lower_builtin(function, Lanes)(generate)


_define_unary(abs, "fabs")
_define_unary(math.sqrt, "sqrt")
