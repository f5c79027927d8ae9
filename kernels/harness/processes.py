"""Ending child processes, and saying how they ended."""

import os
import signal
import subprocess
import sys
from contextlib import suppress


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    """Kill a child that was started in a new session, with its descendants, and wait for it."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def describe_exit(status: int) -> str:
    """A child's return code, in words."""
    if status < 0:
        return f"ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"
