"""The regression gate: pairing two sets of timings, and deciding what got slower."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, get_args

from ..sources.timings.timing import Case, Machine, Summary, Timing

Verdict = Literal["regressed", "failed", "incomparable", "noisy", "unchanged", "improved", "new", "missing"]
# The chance that noise alone passes the spread of any benchmark of a check.
FALSE_ALARMS = 0.05
_MOST_DEGREES = 100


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
    baseline_machine: Machine | None = None
    """Where the baseline ran, if that makes it incomparable."""

    @property
    def change(self) -> float | None:
        """The new value over the old, less 1."""
        return self.new.value / self.old.value - 1 if self.old and self.new else None

    @property
    def worsening(self) -> float:
        """`change`, signed so that more is worse: a time that rose, or a rate that fell."""
        return (self.change or 0) * (-1 if self.case.is_rate else 1)

    def as_dict(self) -> dict[str, Any]:
        return {
            "label": self.case.label,
            **self.case._asdict(),
            "axes": dict(self.case.axes),
            **self.machine._asdict(),
            "verdict": self.verdict,
            "old": self.old and self.old.value,
            "new": self.new and self.new.value,
            "old_samples": self.old and self.old.samples,
            "new_samples": self.new and self.new.samples,
            "change": self.change,
            "spread": self.spread,
            "reason": self.reason,
        }


def compare(old: Sequence[Timing], new: Sequence[Timing], tolerance: float) -> list[Line]:
    """A line for each benchmark, worst first. Of `old`, only the machines that `new` has can be missing."""
    order = get_args(Verdict)
    return sorted(_lines(old, new, tolerance), key=lambda line: (order.index(line.verdict), -line.worsening))


def _lines(old: Sequence[Timing], new: Sequence[Timing], tolerance: float) -> Iterator[Line]:
    unpaired = {(timing.case, timing.machine): timing for timing in old}
    old_machines, new_machines = ({timing.machine for timing in side} for side in (old, new))
    elsewhere = {timing.case: timing.machine for timing in old}
    pairs = sum((timing.case, timing.machine) in unpaired for timing in new)
    for timing in new:
        case, machine, after = timing.case, timing.machine, timing.summary()
        partner = unpaired.pop((case, machine), None)
        before = partner.summary() if partner else None
        if after is None:
            yield Line(case, machine, "failed", before, reason=timing.failure)
        elif before:
            yield _judge(
                Line(case, machine, "unchanged", before, after, spread(before, after, pairs)), tolerance
            )
        elif case in elsewhere and machine not in old_machines:
            reason = f"measured on {machine}, and the baseline on {elsewhere[case]}"
            yield Line(
                case, machine, "incomparable", new=after, reason=reason, baseline_machine=elsewhere[case]
            )
        else:
            yield Line(
                case, machine, "new", new=after, reason="it failed in the baseline" if partner else None
            )
    for timing in unpaired.values():
        if timing.machine in new_machines:
            yield Line(timing.case, timing.machine, "missing", timing.summary())


def _judge(line: Line, tolerance: float) -> Line:
    # Rounded, so that 100 to 105 is not more than 5%.
    if (size := round(abs(line.worsening), 12)) <= tolerance:
        return line
    if size <= (line.spread or 0):
        return replace(line, verdict="noisy" if line.worsening > 0 else "unchanged")
    return replace(line, verdict="regressed" if line.worsening > 0 else "improved")


def spread(old: Summary, new: Summary, benchmarks: int = 1) -> float | None:
    """The change that noise could explain, as a fraction of the old value.

    It is the samples' standard deviation or, where there are few, the margin of a one-sided Welch test
    whose level is shared between the check's benchmarks.
    """
    sides = [side for side in (old, new) if side.stdev is not None]
    if not sides:
        return None
    deviation = math.sqrt(sum((side.stdev or 0) ** 2 for side in sides) / len(sides))
    counted = [((s.standard_error or 0) ** 2, s.samples - 1) for s in sides if s.samples and s.samples > 1]
    if not (variance := sum(v for v, _ in counted)):
        return deviation / old.value
    degrees = 1 / sum((v / variance) ** 2 / d for v, d in counted)
    if len(sides) == 1:  # A lone sample is taken to be as noisy as those of the other side.
        variance += deviation**2
    margin = student_t(FALSE_ALARMS / benchmarks, min(round(degrees), _MOST_DEGREES)) * math.sqrt(variance)
    return max(deviation, margin) / old.value


@cache
def student_t(tail: float, degrees: int) -> float:
    """The value that Student's t exceeds with the chance `tail`. SciPy is too slow to load here."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _central_mass(angle, degrees) < 1 - 2 * tail else (low, angle)
    return math.sqrt(degrees) * math.tan(low)


def _central_mass(angle: float, degrees: int) -> float:
    """P(|t| < √degrees · tan(angle)), as a finite series in the angle's cosine."""
    odd, total = degrees % 2, 0.0
    term = math.cos(angle) if odd else 1.0
    for power in range(odd, degrees - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total
