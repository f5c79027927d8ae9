"""Compiles the files of csrc/ with NVRTC, and launches their kernels."""

import ctypes
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cupy
from cupy.cuda import driver

from .arguments import LAYOUT_MACROS, Arguments
from .device import Array
from .plan import Macros, Plan

SOURCES = Path(__file__).parent / "csrc"
# Values of CUfunction_attribute.
MAX_DYNAMIC_SHARED_BYTES = 8
ALLOW_LARGE_CLUSTER = 14
DEFAULT_STREAM = 0


def solve_launcher(plan: Plan, macros: Macros, arguments: Arguments) -> Callable[[], None]:
    """A call that runs the solve and waits for it.

    It goes straight to the driver with its arguments already packed, because CuPy's own launch path
    would be a good part of a small solve.
    """
    kernel = _kernel(plan.storage, "solve", tuple(macros.items()))
    _allow(kernel, plan)
    shape = (kernel.ptr, plan.blocks, 1, 1, plan.threads, 1, 1, plan.shared_bytes, DEFAULT_STREAM)
    parameters = ctypes.pointer(arguments)

    def launch() -> None:
        if plan.team == "Grid":
            driver.launchCooperativeKernel(*shape, ctypes.addressof(parameters))
        else:
            driver.launchKernel(*shape, ctypes.addressof(parameters), 0)
        cupy.cuda.runtime.streamSynchronize(DEFAULT_STREAM)

    return launch


def run_setup(name: str, arguments: Arguments, out: Array) -> Array:
    """Queues a kernel of setup.cu, and returns the array that it fills."""
    threads = 256
    blocks = min(-(-arguments.n // threads), 1024)
    out_pointer = ctypes.c_void_p(out.data.ptr)
    parameters = (ctypes.c_void_p * 2)(ctypes.addressof(arguments), ctypes.addressof(out_pointer))
    shape = (_kernel("setup", name, ()).ptr, blocks, 1, 1, threads, 1, 1, 0, DEFAULT_STREAM)
    driver.launchKernel(*shape, ctypes.addressof(parameters), 0)
    return out


def _allow(kernel: Any, plan: Plan) -> None:
    # Plans of different sizes share a kernel, so its limit only ever rises.
    if plan.shared_bytes > driver.funcGetAttribute(MAX_DYNAMIC_SHARED_BYTES, kernel.ptr):
        driver.funcSetAttribute(kernel.ptr, MAX_DYNAMIC_SHARED_BYTES, plan.shared_bytes)
    if plan.team == "Cluster":
        driver.funcSetAttribute(kernel.ptr, ALLOW_LARGE_CLUSTER, 1)


@cache
def _kernel(source: str, name: str, macros: tuple[tuple[str, int | str], ...]) -> Any:
    definitions = [f"-D{macro}={value}" for macro, value in (*LAYOUT_MACROS.items(), *macros)]
    # CuPy keeps compiled code on disk by its text, but does not look inside included files.
    code = f'// {_sources_digest()}\n#include "{source}.cu"\n'
    return cupy.RawKernel(code, name, options=("--std=c++17", f"-I{SOURCES}", *definitions)).kernel


@cache
def _sources_digest() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(SOURCES.glob("*.cu*")))).hexdigest()
