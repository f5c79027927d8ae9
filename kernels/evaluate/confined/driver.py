"""The calls of CUDA's driver that PyTorch lacks."""

import ctypes
import struct
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p
from functools import cache
from typing import Any

_PINNED = _POSIX_FILE = _ON_DEVICE = 1
_READ_WRITE = 3
_DISABLE_TIMING = 2
_NOT_READY = 600
_DEVICE = 0  # each process sees one GPU
GRANULE = 2**21


@cache
def library() -> Any:
    return ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: object) -> None:
    if status := getattr(library(), name)(*arguments):
        text = c_char_p()
        library().cuGetErrorString(status, byref(text))
        raise RuntimeError(f"CUDA error: {(text.value or b'unknown').decode()}")


def has_context_events() -> bool:
    """Since CUDA 12.5, an event can wait for every stream, and every stream for an event."""
    return hasattr(library(), "cuCtxRecordEvent")


def context() -> c_void_p:
    current = c_void_p()
    call("cuCtxGetCurrent", byref(current))
    return current


def new_event(timed: bool = True) -> c_void_p:
    event = c_void_p()
    call("cuEventCreate", byref(event), 0 if timed else _DISABLE_TIMING)
    return event


def is_pending(event: c_void_p) -> bool:
    return bool(library().cuEventQuery(event) == _NOT_READY)


def elapsed_ns(start: c_void_p, end: c_void_p) -> int:
    milliseconds = c_float()
    call("cuEventElapsedTime", byref(milliseconds), start, end)
    return round(milliseconds.value * 1e6)


def new_shared_memory(size: int) -> int:
    """GPU memory, as an open file that another process can map."""
    handle, file = c_uint64(), c_int()
    properties = struct.pack("4iQ8x", _PINNED, _POSIX_FILE, _ON_DEVICE, _DEVICE, 0)
    call("cuMemCreate", byref(handle), c_size_t(size), properties, c_uint64(0))
    call("cuMemExportToShareableHandle", byref(file), handle, _POSIX_FILE, c_uint64(0))
    call("cuMemRelease", handle)
    return file.value


def map_memory(file: int, size: int) -> int:
    handle, address, length = c_uint64(), c_uint64(), c_size_t(size)
    call("cuMemImportFromShareableHandle", byref(handle), c_void_p(file), _POSIX_FILE)
    call("cuMemAddressReserve", byref(address), length, c_size_t(0), c_uint64(0), c_uint64(0))
    call("cuMemMap", address, length, c_size_t(0), handle, c_uint64(0))
    call("cuMemSetAccess", address, length, struct.pack("3i", _ON_DEVICE, _DEVICE, _READ_WRITE), c_size_t(1))
    call("cuMemRelease", handle)
    return address.value


def unmap_memory(address: int, size: int) -> None:
    call("cuCtxSynchronize")
    call("cuMemUnmap", c_uint64(address), c_size_t(size))
    call("cuMemAddressFree", c_uint64(address), c_size_t(size))
