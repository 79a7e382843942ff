"""exp and log in plain arithmetic. libm's are calls, which stop a loop from vectorising."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from harness.geometry.kernels.jit import inlined

LOG_2 = math.log(2.0)
ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
# Series coefficients, highest power first; enough of them for a relative error near 1e-14.
EXP_TERMS = tuple(1.0 / math.factorial(power) for power in range(11, -1, -1))
SINGLE_EXP_TERMS = tuple(map(np.float32, EXP_TERMS[-7:]))
ATANH_TERMS = tuple(2.0 / power for power in range(17, 0, -2))


def _bitcast(_: Any, value: Any) -> Any:
    """The bits of a float as an integer, or the other way round."""
    kind = "int" if isinstance(value, types.Float) else "float"
    other = getattr(types, f"{kind}{value.bitwidth}")

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(other))

    return other(value), generate


_reinterpret: Any = intrinsic(_bitcast)


@inlined
def exp(x: float) -> float:
    """e to the x for x below 700. Anything under e^-700 comes out as that."""
    x = x if x > -700.0 else -700.0
    twos = np.floor(x / LOG_2 + 0.5)
    rest = x - twos * LOG_2
    series = 0.0
    for term in EXP_TERMS:
        series = series * rest + term
    return series * _reinterpret((np.int64(np.int32(twos)) + 1023) << 52)


@inlined
def single_exp(x: Any) -> Any:
    """``exp`` in single precision, for x up to 0. Anything under e^-60 comes out as that."""
    x = max(x, np.float32(-60.0))  # Products with less would be subnormal, and slow.
    twos = np.floor(x * np.float32(1 / LOG_2) + np.float32(0.5))
    rest, series = x - twos * np.float32(LOG_2), np.float32(0.0)
    for term in SINGLE_EXP_TERMS:
        series = series * rest + term
    return series * _reinterpret(np.int32((np.int32(twos) + 127) << 23))


@inlined
def log(x: float) -> float:
    """The natural logarithm of a positive normal number."""
    bits = _reinterpret(x)
    twos = (bits - ROOT_HALF_BITS) >> 52
    near_one = _reinterpret(bits - (twos << 52))
    ratio = (near_one - 1.0) / (near_one + 1.0)
    series = 0.0
    for term in ATANH_TERMS:
        series = series * (ratio * ratio) + term
    return series * ratio + np.int32(twos) * LOG_2
