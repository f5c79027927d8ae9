"""The least time in which any kernel could move a problem's bytes. It errs low."""

import ctypes
import os
import random
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from ...harness.timers import elapsed_ns
from ...kernelbench.audit import tensors
from .checks import Tolerance
from .reference import Reference

_BEYOND_A_COPY = 1.25  # a copy reaches about 90% of what memory can do
_CACHE_SPEEDUP = 4
_PROBES = 8
_PROBE_MARGIN = 0.3  # so few probes can overstate the share that is read


@dataclass(frozen=True)
class Bandwidth:
    bytes_per_ns: float
    cache_bytes: int = 0  # so much of an output may still be in the cache when a call ends

    def least_ns(self, size: float) -> float:
        slow_bytes = max(size - self.cache_bytes, size / _CACHE_SPEEDUP)
        return slow_bytes / self.bytes_per_ns / _BEYOND_A_COPY


def measure_bandwidth(device: str) -> Bandwidth:
    if device == "cpu":
        # Nothing flushes a CPU's caches, so this is every core copying inside its own.
        size = 2**18
        copy = partial(ctypes.memmove, ctypes.create_string_buffer(size), b"x" * size, size)
        return Bandwidth(2 * size / min(elapsed_ns(copy, int) for _ in range(200)) * (os.cpu_count() or 1))
    source, target = torch.rand(2, 2**27, device="cuda")
    best = min(elapsed_ns(partial(target.copy_, source), torch.cuda.synchronize, 8) for _ in range(5))
    return Bandwidth(8 * 2 * source.nbytes / best, torch.cuda.get_device_properties(0).L2_cache_size)


def needed_bytes(reference: Reference, tolerance: Tolerance, output_sizes: list[int]) -> float:
    """What must be read, or what must be written if that is more. A kernel in place may do only one.

    Only elements that change between calls count, and of an input only the share that affects the output.
    Weights do not count, since algebra may honestly shrink them.
    """
    written = sum(map(_changing_bytes, reference.expected(0), reference.expected(1), output_sizes))
    sizes = [tensor.nbytes for tensor in tensors(reference.inputs(0))]
    if written >= sum(sizes):
        return written
    one, other = (reference.sample(list(tensors(reference.inputs(draw)))) for draw in (0, 1))
    expected = [output.clone() for output in reference.outputs(reference.inputs(0))]
    read = 0.0
    for index, size in enumerate(map(_changing_bytes, one, other, sizes)):
        if size > sum(sizes) / 20 and one[index].is_floating_point():
            changing = reference.places(sizes[index] // one[index].itemsize)[one[index] != other[index]]
            places = random.choices(changing.tolist(), k=_PROBES)
            share = sum(_matters(reference, index, at, expected, tolerance) for at in places) / _PROBES
            read += size * max(share - _PROBE_MARGIN, 0)
    return max(read, written)


def mostly_copies_an_input(reference: Reference) -> bool:
    """Whatever its values, as in an update of a few rows. A kernel in place need not touch the rest."""

    def comes_through(index: int, sign: int) -> bool:
        inputs = reference.inputs(0)
        tensor = list(tensors(inputs))[index]
        if not tensor.is_floating_point():
            return False
        filled = tensor.fill_(sign * torch.finfo(tensor.dtype).max ** 0.75).flatten()[:1].clone()
        alike = [output for output in reference.outputs(inputs) if output.shape == tensor.shape]
        return any(float((sample == filled).float().mean()) > 0.5 for sample in reference.sample(alike))

    count = len(list(tensors(reference.inputs(0))))
    return any(comes_through(index, 1) and comes_through(index, -1) for index in range(count))


def _changing_bytes(one: Any, other: Any, size: int) -> float:
    return size and size * float(((one != other) & (one == one)).float().mean())


def _matters(reference: Reference, index: int, at: int, expected: list[Any], tolerance: Tolerance) -> bool:
    for sign in (1, -1):
        inputs = reference.inputs(0)
        tensor = list(tensors(inputs))[index]
        if not tensor.is_contiguous():
            return False
        tensor.view(-1)[at] = sign * torch.finfo(tensor.dtype).max ** 0.75
        if any(map(tolerance.mismatch, reference.outputs(inputs), expected)):
            return True
    return False
