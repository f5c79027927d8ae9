"""The paths that PyTorch, compilers and the GPU need.

Each is named narrowly, because the folders above them hold secrets: /etc, /opt and /usr/src do for root, a
project's folder has its .env, and /proc has other processes' command lines.
"""

import glob
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

# What holds software in an installation: /usr, a virtual or conda environment, or a toolkit.
_IN_A_PREFIX = "bin sbin lib lib32 lib64 libexec include *-linux-gnu nvvm targets extras compat pyvenv.cfg"
_SYSTEM = """
    usr/share usr/local/cuda* usr/local/nvidia opt/nvidia opt/rocm* opt/rh opt/intel opt/hpcx nix/store
    etc/ld.so.* etc/localtime etc/passwd etc/group etc/nsswitch.conf etc/os-release
    etc/mime.types etc/python3*"""
_MACHINE_FACTS = """
    proc/self proc/cpuinfo proc/meminfo proc/stat proc/loadavg proc/version proc/devices proc/modules
    proc/filesystems proc/driver proc/sys/vm proc/sys/kernel/osrelease dev/nvidia-caps
    sys/devices sys/bus sys/class sys/module sys/fs/cgroup sys/kernel/mm"""
# CUDA names its threads in /proc/self/task, and does not start if it cannot.
_DEVICES = "dev/null dev/zero dev/random dev/urandom proc/self/task"
_GPUS = " dev/nvidia* dev/dxg dev/kfd dev/dri/render*"
_TOOLS = ("nvcc", "ptxas", "gcc", "g++", "cc", "c++", "as", "ld", "ninja")
_LINKING_MODULES = """
    _bz2.* _ctypes.* _curses.* _decimal.* _lzma.* _sqlite3.* _ssl.* _uuid.* pyexpat.* readline.* zlib.*
    torch/_C.*.so numpy/*core/_multiarray_umath.*.so"""
# These may be editable installs, which lie outside the environment.
_PACKAGES = ("torch", "torchgen", "functorch", "triton", "transformers", "einops")


def machine_facts() -> Iterator[Path]:
    return _matching(Path("/"), _MACHINE_FACTS)


def devices(gpu: bool) -> Iterator[Path]:
    return (path for path in _matching(Path("/"), _DEVICES + _GPUS * gpu) if path.name != "nvidia-caps")


def create_gpu_devices() -> None:
    """After a boot, CUDA's first start makes its device files with a setuid helper, which a sandbox stops."""
    if Path("/proc/driver/nvidia").exists() and not Path("/dev/nvidia-uvm").exists():
        script = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)"
        subprocess.run([sys.executable, "-I", "-c", script], capture_output=True)


def installed_software() -> list[Path]:
    """The system's programs and libraries, this Python and its packages, compilers, and this package."""
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111  (`Path.home` can raise)
    prefixes = {Path(name) for name in ("/", "/usr", "/usr/local", sys.prefix, sys.base_prefix)}
    tools = list(_tools())
    prefixes |= {tool.parents[1] for tool in tools if tool.parent.name == "bin"} - {home}
    prefixes |= {*_listed("CUDA_HOME", "CUDA_PATH", "ROCM_PATH")}
    found = [
        *(path for prefix in prefixes for path in _matching(prefix, _IN_A_PREFIX)),
        *_matching(Path("/"), _SYSTEM),
        *tools,
        *_python_packages(),
        *_linked_libraries(frozenset([*tools, *_compiled_parts(prefixes)])),
        *(path for folder in _listed("CPATH") for path in _matching(folder, "*.h *.hpp *.cuh */*.h")),
    ]
    for folder in _listed("LD_LIBRARY_PATH", "LIBRARY_PATH"):
        found += _matching(folder, "*.so *.so.* lib*.a")
    private = [home, Path(tempfile.gettempdir()).resolve()]
    if warehouse := os.environ.get("KERNELHOUSE_HOME"):
        private.append(Path(os.path.expanduser(warehouse)).resolve())  # noqa: PTH111
    resolved = {Path(os.path.realpath(path)) for path in found}
    outermost = sorted(path for path in resolved if resolved.isdisjoint(path.parents))
    return [part for path in outermost for part in _without(path, private)]


def _tools() -> Iterator[Path]:
    named = [os.environ.get(variable) for variable in ("CC", "CXX", "CUDAHOSTCXX", "TRITON_PTXAS_PATH")]
    for name in (*_TOOLS, *filter(None, named), sys.executable):
        if found := shutil.which(name):
            yield Path(found).resolve()


def _compiled_parts(prefixes: Iterable[Path]) -> Iterator[Path]:
    for prefix in prefixes:
        yield from _matching(prefix, "libexec/gcc/*/*/cc1plus")
    for entry in (Path(entry).absolute() for entry in sys.path):
        if entry.name in ("lib-dynload", "site-packages", "dist-packages"):
            yield from _matching(entry, _LINKING_MODULES)


@cache
def _linked_libraries(binaries: frozenset[Path]) -> list[Path]:
    """Spack and Homebrew keep each library in a folder of its own, which only the binaries name."""
    if not (ldd := shutil.which("ldd")):
        return []
    listing = subprocess.run([ldd, *binaries], capture_output=True).stdout
    return [Path(os.fsdecode(path)) for path in set(re.findall(rb"\s(/.+) \(0x", listing))]


def _python_packages() -> Iterator[Path]:
    yield Path(__file__).resolve().parents[2]
    for entry in (Path(entry).absolute() for entry in sys.path):
        if entry.name in ("site-packages", "dist-packages"):
            yield entry
        else:  # it may be a project's folder, so take only what pip installed there
            for record in _matching(entry, "*.dist-info"):
                files = metadata.Distribution.at(record).files or ()
                yield from {entry / file.parts[0] for file in files if file.parts[0] not in ("..", "/")}
    for name in _PACKAGES:
        if (spec := find_spec(name)) and spec.origin and spec.submodule_search_locations:
            yield Path(spec.origin).resolve().parent


def _listed(*variables: str) -> list[Path]:
    entries = (entry for name in variables for entry in os.environ.get(name, "").split(os.pathsep))
    return [path for path in map(Path, entries) if path.is_absolute()]


def _matching(folder: Path, patterns: str) -> Iterator[Path]:
    for pattern in patterns.split():
        # Unlike `Path.glob`, this passes over a folder that the user may not enter.
        yield from (folder / name for name in glob.glob(pattern, root_dir=folder))  # noqa: PTH207


def _without(path: Path, private: Iterable[Path]) -> Iterator[Path]:
    """The path, or if a private folder lies in it, everything else in it."""
    if not any(folder.is_relative_to(path) for folder in private):
        yield path
    elif path not in private and path.is_dir():
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _without(child, private)
