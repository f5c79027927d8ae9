"""Memory that the judge shares with a runner, on the device. Inputs go one way, and outputs the other.

So no seed or expected value is ever in a candidate's process, and no tensor crosses the PCIe bus.
"""

import base64
import fcntl
import io
import mmap
import os
import pickle
import sys
import tempfile
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch

from . import driver

_ALIGNMENT = 4096


class Slot(NamedTuple):
    """Where one tensor lies."""

    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Any

    @property
    def size(self) -> int:
        return int(torch.Size(self.shape).numel() * self.dtype.itemsize)


def lay_out(tensors: Iterable[Any]) -> tuple[list[Slot], int]:
    """A slot for each tensor, with its order of dimensions, and the bytes that they all take."""
    slots, end = [], 0
    for tensor in tensors:
        strides = torch.empty_like(tensor, device="meta").stride()
        slots.append(Slot(end, tuple(tensor.shape), strides, tensor.dtype))
        end += slots[-1].size // _ALIGNMENT * _ALIGNMENT + _ALIGNMENT
    return slots, end // driver.GRANULE * driver.GRANULE + driver.GRANULE


def new_memory(size: int, device: str) -> int:
    """An open file for `Exchange`."""
    if device == "cuda":
        return driver.new_shared_memory(size)
    if sys.platform == "linux":
        file = os.memfd_create("exchange", os.MFD_ALLOW_SEALING | os.MFD_CLOEXEC)
        os.ftruncate(file, size)
        # Or a candidate could shrink it to crash the judge, or seal it against the next candidate.
        fcntl.fcntl(file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SEAL)
        return file
    with tempfile.TemporaryFile() as stream:
        stream.truncate(size)
        return os.dup(stream.fileno())


class Exchange:
    def __init__(self, file: int, size: int, device: str) -> None:
        self._file, self._size, self._device = file, size, device
        self._memory: Any = driver.map_memory(file, size) if device == "cuda" else mmap.mmap(file, size)
        self._bytes: dict[Slot, Any] = {}

    def tensor(self, slot: Slot) -> Any:
        """A new tensor at the slot's address. It looks changed in place, as it has been."""
        if not slot.size:
            return torch.empty(slot.shape, dtype=slot.dtype, device=self._device)
        if slot not in self._bytes:
            self._bytes[slot] = self._wrap(slot)
        torch.autograd.graph.increment_version(self._bytes[slot])
        return self._bytes[slot].as_strided(slot.shape, slot.strides).detach()

    def clear(self) -> None:
        self.tensor(Slot(0, (self._size,), (1,), torch.uint8)).zero_()

    def close(self) -> None:
        self._bytes.clear()
        if self._device == "cuda":
            driver.unmap_memory(self._memory, self._size)
        os.close(self._file)

    def _wrap(self, slot: Slot) -> Any:
        if self._device == "cpu":
            raw = torch.frombuffer(self._memory, dtype=torch.uint8, count=slot.size, offset=slot.offset)
        else:
            data = (self._memory + slot.offset, False)
            interface = {"shape": (slot.size,), "typestr": "|u1", "data": data, "version": 2}
            raw = torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device="cuda")
        return raw.view(slot.dtype)


def pack(value: object, slots: dict[int, Slot] | None = None) -> str:
    """A value as text, which the parent passes on unopened. `slots` stand for tensors, by their `id`."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, item: object) -> Slot | None:
            return slots.get(id(item)) if slots else None

    stream = io.BytesIO()
    Pickler(stream).dump(value)
    return base64.b64encode(stream.getvalue()).decode()


def unpack(text: str, exchange: Exchange | None = None) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, slot: Slot) -> Any:
            assert exchange
            return exchange.tensor(slot)

    return Unpickler(io.BytesIO(base64.b64decode(text))).load()
