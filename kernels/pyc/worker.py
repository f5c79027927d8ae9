"""What a PyC worker process is asked to do: name the GPU, or run one program."""

import ctypes
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ..harness import machine
from ..harness.sandbox import Access, confine
from ..harness.workload import Progress, Record

_MAX_OUTPUT = 2**16
# The driver API's CUdevice_attribute values.
_MULTIPROCESSORS, _MAJOR, _MINOR = 16, 75, 76


def describe_machine(_: None, __: Progress) -> Record:
    """The `environment` object of a result file. Its `cuda` is None without a GPU."""
    return machine.environment(()) | {"cuda": _first_gpu()}


def _first_gpu() -> Record | None:
    """The GPU that a CUDA program gets. The driver says which, so no Python library is needed."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0):
        return None
    driver.cuDeviceGetName(name, len(name), device)

    def attribute(number: int) -> int:
        value = ctypes.c_int()
        driver.cuDeviceGetAttribute(ctypes.byref(value), number, device)
        return value.value

    return {
        "name": name.value.decode(errors="replace"),
        "compute_capability": [attribute(_MAJOR), attribute(_MINOR)],
        "multiprocessors": attribute(_MULTIPROCESSORS),
        "driver": machine.driver_release(),
    }


class Program(NamedTuple):
    command: list[str]
    cwd: Path | None = None
    access: Access | None = None


def run_program(program: Program, _: Progress) -> Record:
    """Run a program without a shell. Returns its `status`, and the start of its `stdout` and `stderr`."""
    # The program is confined and not this worker, since a confined process's children cannot start CUDA.
    # Our own files close when it starts, and those that the sandbox opens must not.
    enter = partial(confine, *program.access, keep=range(sys.maxsize)) if program.access else None
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        try:
            status = subprocess.call(
                program.command,
                cwd=program.cwd,
                stdout=stdout,
                stderr=stderr,
                preexec_fn=enter,
                close_fds=not enter,
            )
        except OSError as error:
            return {"status": 127, "stdout": "", "stderr": f"it could not be started: {error.strerror}"}
        return {"status": status, "stdout": _start_of(stdout), "stderr": _start_of(stderr)}


def _start_of(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read(_MAX_OUTPUT).decode(errors="replace")
