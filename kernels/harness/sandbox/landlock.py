"""Landlock: which files a process may open. It also hides the memory and variables of other processes."""

import errno
import os
import stat
import struct
from collections.abc import Iterable
from pathlib import Path

from .linux import call

# The versions of its ABI that added something we use. Linux 5.15 has version 1.
MOVES_FILES, _TRUNCATES, _LIMITS_DEVICES, SCOPES_SIGNALS = 2, 3, 5, 6
# With this, a test takes a newer kernel for an older one. 0 is a kernel without Landlock.
ABI_LIMIT = "KERNELHOUSE_TEST_LANDLOCK_ABI"

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_GET_VERSION = _PATH_BENEATH = 1
_SOCKET_AND_SIGNAL_SCOPES = 0b11

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICE = 1 << 6 | 1 << 11
_REFER, _TRUNCATE, _IOCTL_DEV = 1 << 13, 1 << 14, 1 << 15
_FIRST_RIGHTS = _REFER - 1
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV


def abi() -> int:
    """The kernel's version of Landlock. Raises `OSError` if it has none."""
    version = call("syscall", _CREATE_RULESET, None, 0, _GET_VERSION)
    version = min(version, int(os.environ.get(ABI_LIMIT) or version))
    if version < 1:
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
    return version


def restrict(abi: int, readable: Iterable[Path], writable: Iterable[Path], devices: Iterable[Path]) -> None:
    """Refuse this thread, and all that it starts, every other path."""
    later = {MOVES_FILES: _REFER, _TRUNCATES: _TRUNCATE, _LIMITS_DEVICES: _IOCTL_DEV}
    handled = _FIRST_RIGHTS | sum(right for since, right in later.items() if abi >= since)
    attributes = struct.pack("3Q", handled, 0, _SOCKET_AND_SIGNAL_SCOPES if abi >= SCOPES_SIGNALS else 0)
    ruleset = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    try:
        for paths, rights in (
            (readable, _EXECUTE | _READ_FILE | _READ_DIR),
            (writable, ~(_MAKE_DEVICE | _IOCTL_DEV)),
            (devices, _FILE_RIGHTS & ~_EXECUTE),
        ):
            for path in paths:
                _allow(ruleset, path, rights & handled)
        call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    try:
        opened = os.open(path, os.O_PATH)
    except OSError:  # it is not there, or this user cannot reach it anyway
        return
    if not stat.S_ISDIR(os.fstat(opened).st_mode):
        rights &= _FILE_RIGHTS
    call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, opened), 0)
    if path.is_relative_to("/proc"):
        # A rule names an inode, and /proc makes a new one for a path that has left the kernel's cache.
        os.set_inheritable(opened, True)
    else:
        os.close(opened)
