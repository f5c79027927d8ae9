"""What the KernelBench worker process is asked to do. PyTorch is imported only there."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

from ..harness import machine
from ..harness.errors import describe
from ..harness.workload import Progress, Record
from .method import Method
from .problems import Problem


@dataclass(frozen=True)
class Request:
    problem: Problem
    method: Method
    median_ns: float | None = None  # for the audit: what the timing found


def describe_machine(device: str, _: Progress) -> Record:
    """The `environment` object of a result file, or the `reason` why nothing can run here."""
    if find_spec("torch") is None:
        return {"reason": "PyTorch is not installed; install the extra [torch]"}
    import torch

    cuda = None
    if device == "cuda":
        if not torch.cuda.is_available():
            return {"reason": f"PyTorch {torch.__version__} finds no CUDA GPU; choose cpu to time on the CPU"}
        gpu = torch.cuda.get_device_properties(0)
        cuda = {
            "name": gpu.name,
            "compute_capability": [gpu.major, gpu.minor],
            "multiprocessors": gpu.multi_processor_count,
            "memory_bytes": gpu.total_memory,
            "driver": machine.driver_release(),
            "runtime": torch.version.cuda or torch.version.hip,
            "cudnn": torch.backends.cudnn.version(),
        }
    gc.freeze()  # so that collecting after each problem does not walk all of PyTorch
    return machine.environment(("triton",)) | {"torch_threads": torch.get_num_threads(), "cuda": cuda}


def time_problem(request: Request, _: Progress) -> Record:
    """The timing's fields of a record, or the `reason` for its failure."""
    from . import timing

    return _catching_errors(lambda: timing.measure(request.problem, request.method), request.method.device)


def load_audit(_: None, __: Progress) -> Record:
    """Import what the audit needs. The first time takes seconds, which a problem's limit must not count."""
    from . import audit

    audit.load_flop_counter()
    return {}


def audit_problem(request: Request, _: Progress) -> Record:
    """The fields `work` and `audit`, or the `reason` for their failure."""
    from . import audit

    problem, method = request.problem, request.method
    return _catching_errors(lambda: audit.examine(problem, method, request.median_ns), method.device)


def _catching_errors(call: Callable[[], Record], device: str) -> Record:
    """Record a problem's exception as its result, and free its memory."""
    import torch

    try:
        with torch.no_grad():
            reply = call()
    except Exception as error:
        reply = {"reason": describe(error)}
    gc.collect()
    if device == "cuda":
        try:
            torch.cuda.synchronize()
            torch.cuda.empty_cache()
        except RuntimeError:  # after an illegal access, every CUDA call in this process fails
            reply["restart"] = True
    return reply
