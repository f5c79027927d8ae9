"""The system calls that Python lacks."""

import ctypes
import os
import struct

_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION = 0x20080522
# CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH. Root may need them to reach another user's Python, and Landlock
# limits them like any other access.
_KEPT_CAPABILITIES = 0b110


def call(function: str, *arguments: object) -> int:
    """Call the C library. Raises `OSError`."""
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def drop_privileges() -> None:
    """Give up root's capabilities, and any that running a program could give."""
    call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    header, sets = struct.pack("Ii", _CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    call("capget", header, sets)
    kept = sets[0] & _KEPT_CAPABILITIES
    call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
