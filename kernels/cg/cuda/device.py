"""The GPU, and a system of equations in its memory."""

import subprocess
from dataclasses import dataclass
from functools import cache
from statistics import median
from typing import Any, TypeAlias

import cupy
import numpy as np

from ..method import Task
from .plan import MAX_BLOCKS, Gpu

Array: TypeAlias = Any  # a CuPy array
fence = cupy.cuda.runtime.deviceSynchronize


@dataclass(frozen=True)
class System:
    """A task's matrix and right-hand side, uploaded in the format they came in."""

    b: Array
    values: Array
    row_starts: Array = None
    columns: Array = None

    @property
    def n(self) -> int:
        return len(self.b)

    @property
    def dense(self) -> bool:
        return self.row_starts is None


def upload(task: Task) -> System:
    b = cupy.asarray(task.b, np.float64, order="C")
    if isinstance(task.matrix, np.ndarray):
        return System(b, cupy.asarray(task.matrix, np.float64, order="C"))
    return System(
        b,
        cupy.asarray(task.matrix.data, np.float64),
        cupy.asarray(task.matrix.indptr, np.int64),
        cupy.asarray(task.matrix.indices, np.int32),
    )


def cupy_matrix(task: Task) -> Array:
    """The matrix as CuPy's own libraries take it."""
    if isinstance(task.matrix, np.ndarray):
        return cupy.asarray(task.matrix, np.float64, order="C")
    from cupyx.scipy.sparse import csr_matrix  # loads cuSPARSE, which our own solver does not need

    return csr_matrix(task.matrix)


@cache
def current_gpu() -> Gpu:
    properties = _properties()
    return Gpu(
        processors=min(properties["multiProcessorCount"], MAX_BLOCKS),
        shared_bytes=properties["sharedMemPerBlockOptin"],
        hopper=properties["major"] == 9,
    )


def describe() -> dict[str, Any]:
    properties = _properties()
    return {
        "name": properties["name"].decode(),
        "compute_capability": [properties["major"], properties["minor"]],
        "multiprocessors": properties["multiProcessorCount"],
        "memory_bytes": properties["totalGlobalMem"],
        "l2_bytes": properties["l2CacheSize"],
        "copy_gb_per_s": round(_copy_bandwidth() / 1e9),
        "driver": _driver_release(),
        "driver_cuda": _dotted(cupy.cuda.runtime.driverGetVersion()),
        "runtime": _dotted(cupy.cuda.runtime.runtimeGetVersion()),
        "nvrtc": ".".join(map(str, cupy.cuda.nvrtc.getVersion())),
        "cupy": cupy.__version__,
    }


def _copy_bandwidth() -> float:
    """Bytes read plus bytes written in a second of copying, which bounds the solves of large systems."""
    free_bytes, _ = cupy.cuda.runtime.memGetInfo()
    size = min(2**31, free_bytes // 4)
    source, target = cupy.empty(size, np.uint8), cupy.empty(size, np.uint8)
    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    seconds: list[float] = []
    for _ in range(9):
        start.record()
        target.data.copy_from_device_async(source.data, size)
        end.record()
        end.synchronize()
        seconds.append(cupy.cuda.get_elapsed_time(start, end) / 1e3)
    return 2 * int(size) / median(seconds)


def _properties() -> Any:
    return cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())


def _dotted(version: int) -> str:
    return f"{version // 1000}.{version % 1000 // 10}"


def _driver_release() -> str | None:
    """CUDA's own interface gives only the CUDA version that the driver supports."""
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    try:
        lines = subprocess.run(query, capture_output=True, text=True, check=True, timeout=30).stdout.split()
    except (OSError, subprocess.SubprocessError):
        return None
    return lines[0] if lines else None
