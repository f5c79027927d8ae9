"""Child processes: their environment, killing them, and describing how they ended."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

# What compilers, GPU libraries and thread pools read. Every other variable is withheld from fetched code.
_NEEDED = re.compile(
    r"PATH|LANG|LC_\w+|TZ|USER|LOGNAME|SYSTEMROOT|CC|CXX|CUDAHOSTCXX|CPATH|(LD_|DYLD_)?LIBRARY_PATH"
    r"|PYTHON(HOME|DONTWRITEBYTECODE|PYCACHEPREFIX)|KERNELHOUSE_TEST_LANDLOCK_ABI"
    r"|(CUDA|CUDNN|CUBLAS|NVCC|NVIDIA|HIP|HSA|ROCM|ROCR|PYTORCH|TORCH|TORCHINDUCTOR|TRITON|OMP|MKL)_\w+"
)
_WITHHELD = re.compile(
    r"TOKEN|KEY|SECRET|PASS|CREDENTIAL|AUTH"
    r"|TF32|COMPILE_DISABLE"  # these change what is timed, so a workload that passes one on must record it
    r"|CACHE_(DIR|PATH)|EXTENSIONS_DIR|(TORCH|TRITON)_HOME"  # the user's own programs run what is in these
)


def environment_without_secrets(home: Path) -> dict[str, str]:
    """The environment for fetched code: no setting or credential of ours. Its caches go in `home`."""
    home.mkdir(parents=True, exist_ok=True)
    kept = {
        name: value
        for name, value in os.environ.items()
        if _NEEDED.fullmatch(name) and not _WITHHELD.search(name) and "://" not in value
    }
    return kept | dict.fromkeys(("HOME", "TMPDIR"), str(home))


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    """Kill a child that was started in a new session, with its descendants, and wait for it."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def describe_exit(status: int) -> str:
    """A child's return code, in words."""
    if status < 0:
        hint = ", as happens when the machine's memory is used up" if status == -9 else ""
        return f"ended by signal {-status} ({signal.strsignal(-status)}){hint}"
    return f"exited with status {status}"
