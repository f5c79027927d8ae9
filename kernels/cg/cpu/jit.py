"""How the solver is compiled: inner kernels without Python wrappers, and entry points cached on disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit, types
from numba.extending import intrinsic as numba_intrinsic

from ...harness.fingerprint import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_SOURCES = source_digest(Path(__file__).parent)[:12]


def kernel(function: Function) -> Function:
    """A function that only compiled code calls."""
    dispatcher = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    # Numba would compile it again for every constant that it is called with.
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, keywords: resolve(tuple(map(types.unliteral, args)), keywords)
    return cast(Function, dispatcher)


def entry_point(function: Function) -> Function:
    """A function that Python calls. It is compiled once per machine and version of this package."""
    # Numba's cache watches only the function's own file, and would miss a change to a kernel in another.
    function.__qualname__ += f"_{_SOURCES}"
    try:
        return cast(Function, njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function))
    except RuntimeError:  # there is no folder that the cache may be written to
        return cast(Function, njit(no_cfunc_wrapper=True, **_OPTIONS)(function))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """A function that emits LLVM instructions where it is called."""
    return cast(Callable[..., Any], numba_intrinsic(definition))
