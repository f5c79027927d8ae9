"""A series of timed calls, each on new inputs, and what may be concluded from their times."""

import math
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Literal, TypeAlias

from ..harness.errors import WorkerError
from ..harness.timers import StoppingRule
from ..harness.workload import Record
from ..kernelbench.method import HOST_BOUND_SHARE
from .messages import MALFORMED, Verdict

# A plain call begins while the flush runs, as upstream's. A queued one begins half a millisecond earlier.
Kind: TypeAlias = Literal["warmup", "plain", "queued"]

SPIN_CYCLES, _SPIN_NS = 10**6, {"cuda": 0.5e6, "cpu": 0}
WARMUPS = 4
LEAST_CALLS = 6  # the fewest whose range is a 95% interval of the median
STOPPING = StoppingRule(least=25, most=100, relative_error=0.005, least_s=0.001, most_s=1.0)
BUDGET_S = {"cuda": 0.25, "cpu": 1.0}  # for the calls beyond the least, with their refills

_SLOW_CALL_NS = 50e6  # needs no warm-up but the first call
_HOST_MATTERS_SHARE = 0.1
_JITTER_NS = 1e6
_SLACK = {"cuda": 1.5, "cpu": 3}  # times the reference's overhead
_STRIDED_SLACK = 10  # handing over an output in another layout is a slower copy
_SECOND_CHANCE_S = 3  # of further calls, before a clock is called false
_HEAD_START_NS = 70e3  # so much of a plain call's host time never shows
_SIDE_STREAM_NS, _SIDE_STREAM_SHARE = 30e3, 0.2


@dataclass
class Calls:
    kind: Kind = "warmup"
    ns: list[int] = field(default_factory=list)  # by the runner's own clock
    outer_ns: list[int] = field(default_factory=list)  # by ours, with the flush and the hand-over
    host_ns: list[int] = field(default_factory=list)
    after_return_ns: list[int] = field(default_factory=list)  # of warm-ups: how long other streams ran on
    least_ns: float = math.inf  # these two cover the earlier series too
    least_host_ns: float = math.inf
    is_strided: bool = False
    started: float = field(default_factory=time.monotonic)

    def add(self, reply: Record, outer_ns: int) -> None:
        match reply:
            case {"ns": int(ns), "host_ns": int(host), "after_return_ns": int(after)} if (
                abs(ns) + abs(host) < 2**62
            ):
                self.ns.append(max(ns, 1))
                self.outer_ns.append(outer_ns)
                self.host_ns.append(host)
                self.least_ns, self.least_host_ns = min(self.least_ns, ns), min(self.least_host_ns, host)
                self.is_strided |= bool(reply.get("is_strided"))
                self.after_return_ns += [after] * (self.kind == "warmup")
            case _:
                raise WorkerError(MALFORMED)

    @property
    def median_ns(self) -> int:
        return round(median(self.ns))

    @property
    def is_slow(self) -> bool:
        return self.ns[-1] > _SLOW_CALL_NS

    @property
    def waits_on_host(self) -> bool:
        return self.kind == "plain"

    @property
    def uses_side_stream(self) -> bool:
        # The first calls are slow to return, which hides it.
        return min(self.after_return_ns[1:][-2:]) > max(_SIDE_STREAM_NS, _SIDE_STREAM_SHARE * self.median_ns)

    def continued(self) -> "Calls":
        """This series, or a new one if its calls should be of another kind.

        If the host can keep ahead of the GPU, its stalls are noise, and would double a short call's time.
        """
        keeps_ahead = self.least_host_ns < _HEAD_START_NS + HOST_BOUND_SHARE * self.least_ns
        kind: Kind = "queued" if keeps_ahead else "plain"
        if kind == self.kind:
            return self
        return replace(self, kind=kind, ns=[], outer_ns=[], host_ns=[], started=time.monotonic())

    def are_enough(self, budget_s: float, reference_ns: float) -> bool:
        """Each call costs one of the reference too, to check it."""
        spent_s = max(time.monotonic() - self.started, len(self.ns) * reference_ns / 1e9)
        return len(self.ns) >= LEAST_CALLS and (spent_s > budget_s or bool(STOPPING.reason_to_stop(self.ns)))

    def unexplained_ns(self, reference: "Calls", device: str) -> float:
        """How much longer the calls took by our clock than a truthful one explains; 0 or less if none.

        A busy machine only adds time, so it is enough that one of the faster half is explained.
        """
        overhead = median(outer - own for outer, own in zip(reference.outer_ns, reference.ns, strict=True))
        pairs = zip(self.outer_ns, self.ns, strict=True)
        least = min(outer - 1.1 * own for outer, own in pairs if own <= median(self.ns))
        slack = _STRIDED_SLACK if self.is_strided else _SLACK[device]
        return least - overhead - (slack - 1) * max(overhead - _SPIN_NS[device], 0) - _JITTER_NS


def time_calls(
    call: Callable[[Calls, bool], None],
    compilers_paused: Callable[[], AbstractContextManager[None]],
    device: str,
    reference: Calls | None,
) -> Calls:
    """Time a candidate or, with no `reference`, the reference. `call(calls, whole)` adds one.

    The first call and a secret one are checked whole. Raises `Verdict` if our clock contradicts the runner's.
    """
    warmups = Calls()
    while len(warmups.ns) < WARMUPS and not (len(warmups.ns) > 1 and warmups.is_slow):
        call(warmups, not warmups.ns)
    host_matters = device == "cpu" or warmups.host_ns[-1] + 1e5 > _HOST_MATTERS_SHARE * warmups.ns[-1]
    with compilers_paused() if host_matters else nullcontext():
        calls = warmups.continued()
        secret = secrets.randbelow(LEAST_CALLS) if reference else None
        while not calls.are_enough(BUDGET_S[device], reference.median_ns if reference else 0):
            call(calls, len(calls.ns) == secret)
            calls = calls.continued()
    deadline = time.monotonic() + _SECOND_CHANCE_S
    while reference and calls.unexplained_ns(reference, device) > 0:
        if time.monotonic() > deadline:
            own, outer = calls.median_ns / 1e6, min(calls.outer_ns) / 1e6
            raise Verdict("invalid", f"its clock gave {own:.3g} ms for calls that took {outer:.3g} ms")
        with compilers_paused():
            call(calls, False)
    return calls


def median_interval(samples: Sequence[int]) -> tuple[int, int]:
    """The order statistics that hold the median with at least 95% confidence, whatever the distribution."""
    n, ordered = len(samples), sorted(samples)
    outside = (k for k in range(n // 2) if sum(math.comb(n, i) for i in range(k + 1)) <= 0.025 * 2**n)
    k = max(outside, default=0)
    return ordered[k], ordered[n - 1 - k]


def speedup_interval(reference: Sequence[int], candidate: Sequence[int]) -> list[float]:
    """From the far ends of both medians' intervals."""
    (reference_low, reference_high), (low, high) = median_interval(reference), median_interval(candidate)
    return [reference_low / high, reference_high / low]
