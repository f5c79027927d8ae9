"""The structures of csrc/arguments.cuh, as the host sees them."""

import ctypes
from ctypes import c_double, c_int, c_void_p

from ..method import Status

MAX_DIAGONALS = 16
MAILBOX_SLOTS = 4096
MAILBOX_BYTES = 128 + 2 * MAILBOX_SLOTS * 16
STATUSES: tuple[Status, ...] = ("converged", "max_iterations", "non_positive_curvature", "non_finite")


class Report(ctypes.Structure):
    _fields_ = (
        ("residual_norm", c_double),
        ("status", c_int),
        ("iterations", c_int),
        ("matvecs", c_int),
        ("restarts", c_int),
    )


class Arguments(ctypes.Structure):
    _fields_ = (
        ("values", c_void_p),
        ("row_starts", c_void_p),
        ("columns", c_void_p),
        ("long_rows", c_void_p),
        ("order", c_void_p),
        ("position", c_void_p),
        ("b", c_void_p),
        ("scale", c_void_p),
        ("x", c_void_p),
        ("scratch", c_void_p),
        ("mailbox", c_void_p),
        ("report", c_void_p),
        ("rtol", c_double),
        ("atol", c_double),
        ("n", c_int),
        ("maxiter", c_int),
        ("refresh", c_int),
        ("block_rows", c_int),
        ("halo", c_int),
        ("long_row", c_int),
        ("offsets", c_int * MAX_DIAGONALS),
    )


# Every source file is compiled with these, and checks them against its own layout.
LAYOUT_MACROS = {"ARGUMENTS_BYTES": ctypes.sizeof(Arguments), "MAILBOX_BYTES": MAILBOX_BYTES}
