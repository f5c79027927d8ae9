"""Pins a worker to its cores and thread pools, and describes the machine that it runs on."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

_POOL_SIZES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# Recorded only if the worker loaded them.
_OPTIONAL_PACKAGES = ("torch", "cupy")


def thread_environment(threads: int) -> dict[str, str]:
    """The variables that size every library's pool. They are read once, when the library loads."""
    return dict.fromkeys(_POOL_SIZES, str(threads)) | {
        "OMP_DYNAMIC": "FALSE",
        "MKL_DYNAMIC": "FALSE",
        # Idle OpenBLAS threads spin for 2^22 cycles: across the calls of one solve, not into the next sample.
        "OPENBLAS_THREAD_TIMEOUT": "22",
    }


def pin(threads: int) -> None:
    """Confines this process to its first `threads` allowed CPUs, on separate cores where there are enough."""
    if sys.platform == "linux":
        allowed = sorted(os.sched_getaffinity(0))
        cores = [_siblings(cpu) for cpu in allowed]
        by_turn = sorted(range(len(allowed)), key=lambda i: cores[:i].count(cores[i]))
        chosen = {allowed[i] for i in by_turn[:threads]}
        # Affinity is per thread, and BLAS has started its own by now. A sandbox may refuse; the record tells.
        with suppress(OSError):
            for thread in Path("/proc/self/task").iterdir():
                os.sched_setaffinity(int(thread.name), chosen)


def _siblings(cpu: int) -> str:
    try:
        return Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()
    except OSError:
        return str(cpu)


def cpu_model() -> str:
    """The processor's name."""
    with suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def driver_release() -> str | None:
    """The version of NVIDIA's kernel driver, where Linux tells it."""
    with suppress(OSError):
        if match := re.search(r"\b\d+\.\d+(\.\d+)?\b", Path("/proc/driver/nvidia/version").read_text()):
            return match[0]
    return None


def environment(packages: Iterable[str]) -> dict[str, Any]:
    """The `environment` object of a result file. Call it after the timing, when every library is loaded."""
    variables = (*thread_environment(1), "OPENBLAS_CORETYPE")
    return {
        "platform": platform.platform(),
        "machine": platform.machine(),
        "cpu": cpu_model(),
        "logical_cpus": os.cpu_count(),
        "affinity": sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else None,
        "load_average": round(os.getloadavg()[0], 2),
        "python": platform.python_version(),
        "packages": {name: _installed_version(name) for name in ("kernelhouse", *packages)}
        | {name: str(sys.modules[name].__version__) for name in _OPTIONAL_PACKAGES if name in sys.modules},
        "thread_environment": {name: os.environ[name] for name in variables if name in os.environ},
        "threadpools": _thread_pools(),
    }


def _installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _thread_pools() -> list[dict[str, Any]] | None:
    try:
        from threadpoolctl import threadpool_info
    except ImportError:
        return None
    keys = ("internal_api", "version", "architecture", "num_threads")
    return [{key: pool.get(key) for key in keys} for pool in threadpool_info()]
