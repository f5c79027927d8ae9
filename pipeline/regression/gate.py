"""The regression gate: pairing two sets of timings, and giving each benchmark a verdict."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from ...sources.timings.timing import Case, Machine, Summary, Timing
from .significance import Difference, difference

Verdict = Literal[
    "regressed",
    "failed",
    "missing",
    "incomparable",
    "inconclusive",
    "unchanged",
    "improved",
    "new",
    "skipped",
]
# The chance that noise alone makes any benchmark of a check `regressed`.
FALSE_ALARMS = 0.05
# The chance that noise lets one doubled time pass.
MISSES = 0.01
# A time that falls to 0 from at least this many rounding steps counts as a failure, not a speedup.
_STEPS_FROM_ZERO = 10


@dataclass(frozen=True)
class Line:
    """One benchmark of a check."""

    case: Case
    machine: Machine
    verdict: Verdict
    old: Summary | None = None
    new: Summary | None = None
    spread: float | None = None
    """The change that the samples' noise could explain, as a fraction. None with one sample a side."""
    reason: str | None = None
    fails: bool = False
    """It fails the check: it regressed, or it had a time and now fails or is gone."""
    baseline_machine: Machine | None = None
    """Where the baseline ran, if that makes it incomparable."""

    @property
    def change(self) -> float | None:
        """How much longer it takes, as a fraction. Half the rate is 1."""
        if not (self.old and self.new) or self.verdict == "incomparable":
            return None
        ratio = self.new.value / self.old.value
        return (1 / ratio if self.case.is_rate else ratio) - 1

    def as_dict(self) -> dict[str, Any]:
        return {
            "label": self.case.label,
            **self.case._asdict(),
            "axes": dict(self.case.axes),
            **self.machine._asdict(),
            "verdict": self.verdict,
            "fails": self.fails,
            "old": self.old and self.old.value,
            "new": self.new and self.new.value,
            "old_samples": self.old and self.old.samples,
            "new_samples": self.new and self.new.samples,
            "change": self.change,
            "spread": self.spread,
            "reason": self.reason,
        }


def compare(
    old: Sequence[Timing], new: Sequence[Timing], tolerance: float, allow_missing: bool = False
) -> list[Line]:
    """A line for each benchmark, worst first."""
    lines = [
        replace(line, fails=False) if allow_missing and line.verdict == "missing" else line
        for line in _lines(old, new, tolerance)
    ]
    order = get_args(Verdict)
    return sorted(lines, key=lambda line: (not line.fails, order.index(line.verdict), -(line.change or 0)))


def _lines(old: Sequence[Timing], new: Sequence[Timing], tolerance: float) -> Iterator[Line]:
    ours, theirs = ({_key(timing): timing for timing in side} for side in (new, old))
    unpaired = {key: timing for key, timing in theirs.items() if key not in ours}
    timed_otherwise = {(_subject(timing), timing.machine): timing for timing in unpaired.values()}
    retuned = _retuned(unpaired.values(), (timing for key, timing in ours.items() if key not in theirs))
    old_machines, new_machines = ({timing.machine for timing in side} for side in (old, new))
    # Timings from a machine that replaced another are `incomparable`. From an added one they are `new`.
    timed_elsewhere = {_subject(timing): timing for timing in old if timing.machine not in new_machines}
    level = FALSE_ALARMS / max(len(theirs) - len(unpaired) + len(retuned), 1)
    for key, timing in ours.items():
        partner = (
            theirs.get(key) or retuned.get(key) or timed_otherwise.get((_subject(timing), timing.machine))
        )
        if partner is None and timing.machine not in old_machines:
            partner = timed_elsewhere.get(_subject(timing))
        if partner:
            unpaired.pop(_key(partner), None)
        line = _line(partner, timing, tolerance, level)
        if key in retuned:
            was = f"the baseline's launch was {retuned[key].case.axes_text}"
            line = replace(line, reason="; ".join(filter(None, (line.reason, was))))
        elif line.verdict == "new" and timing.machine not in old_machines:
            line = replace(line, reason=f"the baseline has no time on {timing.machine}")
        yield line
    # If the two sides share no machine, report nothing as missing.
    if old_machines & new_machines:
        for timing in unpaired.values():
            verdict: Verdict = "skipped" if timing.skipped else "missing"
            yield Line(timing.case, timing.machine, verdict, timing.summary(), fails=_ran(timing))


def _retuned(gone: Iterable[Timing], added: Iterable[Timing]) -> dict[tuple[Case, Machine], Timing]:
    """The baseline of each launch whose grid or block changed.

    A kernel's launches pair in order, if it lost as many as it gained.
    """
    kernels: dict[tuple[Case, Machine], tuple[list[Timing], list[Timing]]] = defaultdict(lambda: ([], []))
    for side, timings in enumerate((gone, added)):
        for timing in timings:
            if timing.launch_axes:
                axes = tuple(axis for axis in timing.case.axes if axis[0] not in timing.launch_axes)
                kernels[timing.case._replace(axes=axes), timing.machine][side].append(timing)
    return {
        _key(new): old
        for olds, news in kernels.values()
        if len(olds) == len(news)
        for old, new in zip(olds, news, strict=True)
    }


def _line(old: Timing | None, new: Timing, tolerance: float, level: float) -> Line:
    before = old.summary() if old and old.case.unit == new.case.unit else None
    line = Line(new.case, new.machine, "unchanged", before, new.summary())
    ran_before = old is not None and _ran(old)
    if new.skipped:
        if ran_before and new.may_have_crashed:
            why = "now skipped, which is also how this format records a crash"
            return replace(line, verdict="failed", fails=True, reason=why)
        if ran_before:
            why = (new.failure or "").removeprefix("skipped").removeprefix(": ")
            return replace(line, verdict="missing", fails=True, reason="now skipped" + (why and f" ({why})"))
        return replace(line, verdict="skipped", reason=new.failure)
    if not _ran(new):
        also = "" if ran_before else "; the baseline has no time either"
        return replace(line, verdict="failed", fails=ran_before, reason=f"{new.failure}{also}")
    if old is None or not ran_before:
        reason = f"it {'was skipped' if old.skipped else 'failed'} in the baseline" if old else None
        return replace(line, verdict="new", reason=reason)
    if _lacks_a_sample(new) and not _lacks_a_sample(old):
        return replace(line, verdict="failed", fails=True, reason=f"in one of its samples, {new.failure}")
    if new.machine != old.machine:
        reason = f"measured on {new.machine}, and the baseline on {old.machine}"
        return replace(line, verdict="incomparable", reason=reason, baseline_machine=old.machine)
    if reason := _method_changes(old, new):
        return replace(line, verdict="incomparable", reason=reason)
    if old.rounded_to_zero or new.rounded_to_zero:
        return _near_zero(line, old, new, tolerance)
    return _judged(line, difference(old, new), tolerance, level)


def _method_changes(old: Timing, new: Timing) -> str | None:
    if new.unmeasured or old.unmeasured:
        return new.failure if new.unmeasured else f"in the baseline, {old.failure}"
    before, after = (
        {"the protocol": t.case.protocol, "the unit": t.case.unit, **t.conditions} for t in (old, new)
    )
    changes = [
        f"{what} changed from {was} to {after[what]}"
        for what, was in before.items()
        if after.get(what, was) != was
    ]
    return "; ".join(changes) or None


def _judged(line: Line, found: Difference, tolerance: float, level: float) -> Line:
    margin = found.margin(level)
    line = replace(line, spread=math.expm1(min(margin, 100)) if found.standard_error else None)
    # Rounded, so that 100 to 105 is not more than 5%.
    change = round(math.expm1(found.size), 12)
    settled = round(abs(found.size) - found.rounding - margin, 12) > 0
    if (change > tolerance) != (round(line.change or 0, 12) > tolerance):
        line = replace(line, reason=f"the samples' trimmed means differ by {change:+z.1%}")
    if change > tolerance:
        if settled:
            return replace(line, verdict="regressed", fails=True)
        if round(found.size - found.rounding, 12) <= 0:
            return replace(line, verdict="inconclusive", reason="it may be rounding. Print more digits")
        advice = _more_samples(found, found.size - found.rounding)
        return replace(line, verdict="inconclusive", reason=f"noise could explain it. {advice}")
    if found.margin(MISSES) > (room := math.log1p(max(1, 2 * tolerance)) - found.size):
        advice = _more_samples(found, room)
        return replace(line, verdict="inconclusive", reason=f"noise could hide a doubling. {advice}")
    return replace(line, verdict="improved") if settled and change < -tolerance else line


def _more_samples(found: Difference, gap: float) -> str:
    """Enough samples to make `gap` five standard errors."""
    needed = max(found.samples * (5 * found.standard_error / gap) ** 2, 2 * found.samples, 10)
    return f"About {float(f'{needed:.2g}'):,.0f} samples a side would settle it"


def _near_zero(line: Line, old: Timing, new: Timing, tolerance: float) -> Line:
    """A value that the file shows as 0 is under half its step, which bounds the change on one side."""
    zero, other = (old, new) if old.rounded_to_zero else (new, old)
    if (summary := other.summary()) and (summary.value - other.rounding / 2) > zero.rounding / 2 * (
        1 + tolerance
    ):
        slower = (zero is old) != new.case.is_rate
        if zero is new and not slower and summary.value >= _STEPS_FROM_ZERO * zero.rounding:
            reason = "its time is 0. If it is really that fast, print more digits"
            return replace(line, verdict="failed", fails=True, reason=reason)
        reason = f"{'the baseline' if zero is old else 'it'} rounds to 0"
        return replace(line, verdict="regressed" if slower else "improved", fails=slower, reason=reason)
    return replace(line, verdict="inconclusive", reason="it rounds to 0. Print more digits")


def _ran(timing: Timing) -> bool:
    return bool(timing.samples or timing.reported or timing.unmeasured or timing.rounded_to_zero)


def _lacks_a_sample(timing: Timing) -> bool:
    return bool(timing.samples and timing.failure)


def _key(timing: Timing) -> tuple[Case, Machine]:
    return timing.case, timing.machine


def _subject(timing: Timing) -> Case:
    """The case without its protocol and unit."""
    return timing.case._replace(protocol="", unit="")
