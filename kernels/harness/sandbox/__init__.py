"""Confines a process, and all that it starts, with Landlock and seccomp. It needs no root and no install.

confine(readable=[*installed_software(), source], writable=[scratch])
"""

import errno
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Container, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from . import landlock, linux, paths, seccomp
from .paths import create_gpu_devices, installed_software

__all__ = ["Access", "confine", "create_gpu_devices", "installed_software", "landlock_abi", "unavailable"]


class Access(NamedTuple):
    """The first two arguments of `confine`, to send to a child process."""

    readable: list[Path]
    writable: list[Path]


def unavailable() -> str | None:
    """Why this machine cannot confine a process, or None if it can."""
    if sys.platform != "linux" or not seccomp.knows_this_processor():
        return "the sandbox needs Linux on x86-64 or 64-bit Arm"
    try:
        landlock.abi()
    except OSError as error:
        if error.errno == errno.EOPNOTSUPP:
            return "Landlock is turned off (add it to the kernel's lsm= boot parameter)"
        return "there is no Landlock (it needs Linux 5.13 or newer, and a container must allow its calls)"
    return None if seccomp.is_available() else "this kernel or container allows no seccomp filter"


def landlock_abi() -> int:
    """The version of Landlock that is used. Raises `OSError` if there is none."""
    return landlock.abi()


def confine(
    readable: Iterable[Path], writable: Iterable[Path], *, keep: Container[int] = (0, 1, 2), gpu: bool = True
) -> None:
    """From now on, this process can open only these files and folders, the `gpu` and a little of /proc.

    It can connect to nothing, and signal nothing outside. Links in the two lists are followed, so name
    no path that confined code could have replaced. A path that does not exist is skipped.

    Terminals, and open files other than `keep`, become /dev/null. Memory and variables stay, so start
    from `environment_without_secrets`. It must have one thread, as after a fork, and must not have
    started CUDA. It can start CUDA afterwards, also after an exec, but its children cannot. They cannot leave
    its process group, so killing that ends them all.

    Raises `OSError`, after which the process must exit.
    """
    if reason := unavailable():
        raise OSError(reason)
    if len(list(Path("/proc/self/task").iterdir())) > 1:
        raise OSError("a process with several threads cannot be confined")
    abi = landlock.abi()
    _close_inherited_files(keep)
    linux.drop_privileges()
    landlock.restrict(abi, [*readable, *paths.machine_facts()], writable, paths.devices(gpu))
    seccomp.restrict(signals_are_scoped=abi >= landlock.SCOPES_SIGNALS)
    if abi < landlock.MOVES_FILES:
        os.rename, os.replace = partial(_move, os.rename), partial(_move, os.replace)


def _close_inherited_files(keep: Container[int]) -> None:
    """Their numbers stay taken, since Python objects may still hold them."""
    null = os.open(os.devnull, os.O_RDWR)
    for number in [int(path.name) for path in Path("/proc/self/fd").iterdir()]:
        is_open = os.path.lexists(f"/proc/self/fd/{number}")  # the listing's own is not
        if is_open and number != null and (number not in keep or os.isatty(number)):
            os.dup2(null, number, inheritable=number <= 2)
    os.close(null)


def _move(rename: Callable[..., None], source: Any, target: Any, **folders: Any) -> None:
    """Landlock's first version refuses to move a file to another folder, as Triton's cache does."""
    try:
        rename(source, target, **folders)
    except OSError as error:
        if error.errno != errno.EXDEV or folders or not Path(os.fsdecode(source)).is_file():
            raise
        beside = Path(os.fsdecode(target)).with_name(uuid.uuid4().hex)
        shutil.copyfile(source, beside)
        rename(beside, target)
        Path(os.fsdecode(source)).unlink()
