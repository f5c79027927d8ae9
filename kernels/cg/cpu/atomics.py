"""The atomic operations on 64-bit integers that threads hand work over with."""

import sys
from typing import Any

from numba import types

from .jit import intrinsic

# Found by name when the code is loaded, so unlike a ctypes function it can be cached.
yield_core = types.ExternalFunction(
    "SwitchToThread" if sys.platform == "win32" else "sched_yield", types.int32()
)


@intrinsic
def observe(_: Any, address: Any) -> Any:
    """Reads a value, and everything that was written before it was published."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load_atomic(args[0], "acquire", 8, typ=context.get_value_type(types.int64))

    return types.int64(address), emit


@intrinsic
def publish(_: Any, address: Any, value: Any) -> Any:
    """Writes a value after everything written so far."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        builder.store_atomic(args[1], args[0], "release", 8)

    return types.void(address, types.int64), emit


@intrinsic
def exchange(_: Any, address: Any, expected: Any, value: Any) -> Any:
    """Replaces `expected` with `value`. True for the one thread that did."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.extract_value(builder.cmpxchg(*args, "acq_rel", "acquire"), 1)

    return types.boolean(address, types.int64, types.int64), emit
