"""The CUDA candidates. CuPy and PyTorch are imported only when a candidate is set up."""

from importlib.util import find_spec
from typing import Any


def unavailable() -> str | None:
    """Why no CUDA candidate can run on this machine, or None if there is a usable GPU."""
    if find_spec("cupy") is None:
        return "CuPy is not installed (install the extra [cuda])"
    try:
        import cupy

        count = cupy.cuda.runtime.getDeviceCount()
    except (ImportError, RuntimeError) as error:
        return f"CuPy cannot reach a GPU: {str(error).strip().splitlines()[0]}"
    return None if count else "no CUDA GPU was found"


def environment() -> dict[str, Any]:
    """The GPU and its software, for a result file; empty without a GPU."""
    if unavailable():
        return {}
    from .device import describe

    return describe()
