"""Times one call, with all the work that it started on any stream or Python thread."""

import _thread
import threading
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_void_p
from time import clock_gettime_ns, perf_counter_ns, sleep  # bound now, before a candidate can replace them
from typing import Any, TypeAlias

import torch

from ...harness.workload import Record
from ...kernelbench.method import FLUSH_BYTES
from ..messages import Verdict
from ..timing import SPIN_CYCLES, Kind
from . import driver

Call: TypeAlias = Callable[[], list[Any]]
HandOver: TypeAlias = Callable[[list[Any]], None]

_fill = torch._C.TensorBase.fill_
_spin: Any = getattr(torch._C, "_cuda_sleep", None)  # a build for the CPU has none
_QUIET_S = 50e-6
_LONGEST_WAIT_NS = 10**9


def timer_name(device: str) -> str:
    if device == "cpu":
        return "wall_clock"
    return "context_events" if driver.has_context_events() else "synchronized_events"


class WallClock:
    def time(self, call: Call, hand_over: HandOver, kind: Kind, gpu_limit_s: float) -> Record:
        start = perf_counter_ns()
        outputs = call()
        _wait_for_threads()
        elapsed = perf_counter_ns() - start
        hand_over(outputs)
        return {"ns": elapsed, "host_ns": 0, "after_return_ns": 0}


class DeviceClock:
    """Events on the GPU, as upstream's, on a cold L2 cache. No stream may start before or end after them.

    Waiting on the host would do the same, but adds 47 µs, which flattens the speed-ups of short kernels.
    """

    def __init__(self) -> None:
        self._flush = torch.empty(FLUSH_BYTES // 8, dtype=torch.int64, device="cuda")
        _fill(self._flush, 42)
        self._context, self._fenced = driver.context(), driver.has_context_events()
        self._start, self._returned, self._end = (driver.new_event() for _ in range(3))
        self._all_streams = driver.new_event(timed=False)
        self._current_stream = torch._C._cuda_getCurrentRawStream

    def time(self, call: Call, hand_over: HandOver, kind: Kind, gpu_limit_s: float) -> Record:
        """A warm-up also tells how long other streams ran on. That event would add 1 µs to a sample."""
        is_warmup = kind == "warmup"
        self._open(kind == "queued")
        called = perf_counter_ns()
        outputs = call()
        _wait_for_threads()
        host_ns = perf_counter_ns() - called
        self._close(is_warmup)
        hand_over(outputs)  # queued right behind the closing event, so that nothing can finish late
        while driver.is_pending(self._end):
            if perf_counter_ns() > called + host_ns + gpu_limit_s * 1e9:
                raise Verdict("timeout", f"one call kept the GPU busy for over {gpu_limit_s:.3g} s")
        driver.call("cuCtxSynchronize")
        return {
            "ns": driver.elapsed_ns(self._start, self._end),
            "host_ns": host_ns,
            "after_return_ns": driver.elapsed_ns(self._returned, self._end) if is_warmup else 0,
        }

    def _open(self, is_queued: bool) -> None:
        with suppress(RuntimeError):  # an older GPU has no persisting lines
            driver.call("cuCtxResetPersistingL2Cache")
        stream = c_void_p(self._current_stream(0))
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            # The first takes the GPU back from the judge's process. While the second runs, the call begins.
            _fill(self._flush, 41)
            if is_queued:
                driver.call("cuCtxSynchronize")
            _spin(SPIN_CYCLES)  # in every kind of call, so that all cost the same by the parent's clock
            if not is_queued:
                driver.call("cuCtxSynchronize")
            _fill(self._flush, 42)
        driver.call("cuEventRecord", self._start, stream)
        if self._fenced:
            driver.call("cuCtxWaitEvent", self._context, self._start)
        else:
            driver.call("cuCtxSynchronize")

    def _close(self, is_warmup: bool) -> None:
        stream = c_void_p(self._current_stream(0))
        if is_warmup:
            driver.call("cuEventRecord", self._returned, stream)
        if self._fenced:
            driver.call("cuCtxRecordEvent", self._context, self._all_streams)
            driver.call("cuStreamWaitEvent", stream, self._all_streams, 0)
        else:
            driver.call("cuCtxSynchronize")
        driver.call("cuEventRecord", self._end, stream)


def _wait_for_threads() -> None:
    """Return when the other Python threads have stopped using the CPU."""
    if not _thread._count():
        return
    deadline, before = perf_counter_ns() + _LONGEST_WAIT_NS, None
    while before != (before := _cpu_time_of_other_threads()) and perf_counter_ns() < deadline:
        sleep(_QUIET_S)


def _cpu_time_of_other_threads() -> dict[int, int]:
    times = {}
    for thread in threading.enumerate():
        if thread.native_id and thread is not threading.main_thread():
            with suppress(OSError):  # it has ended
                # Linux's clock of a thread, by its number. `pthread_getcpuclockid` can crash on an ended one.
                times[thread.native_id] = clock_gettime_ns(~thread.native_id << 3 | 6)
    return times
