"""Times a model as upstream does: warm-ups, then single calls on a cold L2 cache. For the worker only."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import median

import torch

from ..harness.timers import StoppingRule, collector_paused, elapsed_ns
from ..harness.workload import Record
from .method import DISCARDED_TRIALS, FLUSH_BYTES, HOST_BOUND_SHARE, WARMUPS, Method
from .model import build
from .problems import Problem


@dataclass(frozen=True)
class Samples:
    elapsed_ns: list[int]
    host_ns: list[int]  # how long each call took to return, before waiting for the GPU
    stopped_by: str


def measure(problem: Problem, method: Method) -> Record:
    """The timing's fields of a problem's record."""
    instance = build(problem, method)
    inputs, model = instance.describe_inputs(), instance.model
    if method.mode.backend:
        torch.compiler.reset()
        model = torch.compile(model, backend=method.mode.backend, mode=method.mode.setting)
    samples = sample(partial(model, *instance.inputs), method.device, method.stopping)
    host_ns = round(median(samples.host_ns)) if method.device == "cuda" else None
    return {
        "inputs_made_on": instance.made_on,
        "inputs": inputs,
        "samples_ns": samples.elapsed_ns,
        "stopped_by": samples.stopped_by,
        "host_ns": host_ns,
        "waits_on_host": host_ns and host_ns >= HOST_BOUND_SHARE * median(samples.elapsed_ns),
    }


def sample(call: Callable[[], object], device: str, rule: StoppingRule, warmups: int = WARMUPS) -> Samples:
    """Time `call` until the rule says to stop."""
    trial = _gpu_timer(call) if device == "cuda" else lambda: (elapsed_ns(call, lambda: None), 0)
    elapsed: list[int] = []
    host: list[int] = []
    for _ in range(warmups):
        call()
    with collector_paused():
        for _ in range(DISCARDED_TRIALS):
            trial()
        while not (reason := rule.reason_to_stop(elapsed)):
            trial_ns, host_ns = trial()
            elapsed.append(trial_ns)
            host.append(host_ns)
    return Samples(elapsed, host, reason)


def _gpu_timer(call: Callable[[], object]) -> Callable[[], tuple[int, int]]:
    flush = torch.empty(FLUSH_BYTES // 8, dtype=torch.int64, device="cuda")
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)

    def trial() -> tuple[int, int]:
        torch.cuda.synchronize()
        flush.fill_(42)
        start.record()
        called = time.perf_counter_ns()
        output = call()
        returned = time.perf_counter_ns()
        end.record()
        torch.cuda.synchronize()
        del output  # or the next trial would allocate a second one while it is timed
        return round(start.elapsed_time(end) * 1e6), returned - called

    return trial
