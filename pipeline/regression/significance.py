"""The difference between two timings, with its uncertainty from noise and from rounding.

It works on the logarithm of time. A rate's sign is flipped, so half the rate counts as twice the time.
"""

import math
import statistics
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ...sources.timings.timing import Timing

# The share of samples cut from each end, which removes warm-ups and heavy tails.
_TRIM = 0.2
_COARSEST_TICK = 0.15


class _Side(NamedTuple):
    centre: float
    variance: float
    """Scaled so that the centre's own variance is this over `samples`. 0 if unknown."""
    samples: int
    degrees: int
    kept: Sequence[float] = ()
    """The samples that were not trimmed."""
    ties: bool = False


@dataclass(frozen=True)
class Difference:
    """The logarithm of the new time over the old."""

    size: float
    standard_error: float
    """0 with one sample a side."""
    degrees: float
    samples: int
    """The sample count of the side that has fewer."""
    rounding: float
    """How much nearer to zero the size may be, given the files' rounding."""

    def margin(self, tail: float) -> float:
        """The difference that noise alone exceeds with probability `tail`."""
        if not self.standard_error:
            return 0.0
        # This is `scipy.stats.t.ppf`, without the second that importing `scipy.stats` takes.
        from scipy.special import stdtrit

        return -float(stdtrit(self.degrees, tail)) * self.standard_error


def difference(old: Timing, new: Timing) -> Difference:
    """Yuen's test of trimmed means, or Welch's where a harness reports only a mean and a deviation.

    Unlike a median, a trimmed mean moves smoothly when samples tie on a timer's ticks.
    """
    sides = before, after = _side(old), _side(new)
    size = after.centre - before.centre
    # Samples that tie are still uncertain by the timer's tick, which is at most the smallest gap.
    floor = _smallest_gap([*before.kept, *after.kept]) ** 2 / 12 if before.ties or after.ties else 0
    # That floor is not estimated from the samples, so give it many degrees of freedom.
    measured = [
        s if s.variance >= floor else s._replace(variance=floor, degrees=1000) for s in sides if s.degrees
    ]
    terms = [(side.variance / side.samples, side.degrees) for side in measured]
    if len(measured) == 1:  # A lone sample is taken to be as noisy as those of the other side.
        terms = [(terms[0][0] + measured[0].variance, terms[0][1])]
    total = sum(term for term, _ in terms)
    degrees = 1 / sum((term / total) ** 2 / count for term, count in terms) if total else 1

    # One program wrote both files, and may drop trailing zeros. Rounding averages out of samples that vary.
    half_step = min(old.rounding, new.rounding) / 2
    rounding = 0.0
    for side, towards in ((before, size), (after, -size)):
        if len(set(side.kept)) < 2:
            shift = math.copysign(min(half_step / math.exp(side.centre), 0.5), towards)
            rounding += abs(math.log1p(shift))
    sign = -1 if new.case.is_rate else 1
    return Difference(sign * size, math.sqrt(total), degrees, min(s.samples for s in sides), rounding)


def _smallest_gap(values: Iterable[float]) -> float:
    return min((b - a for a, b in pairwise(sorted(set(values)))), default=0.0)


def _side(timing: Timing) -> _Side:
    if not timing.samples:
        assert timing.reported
        value, _, samples, _ = timing.reported
        if not samples or samples < 2 or (error := timing.reported.standard_error) is None:
            return _Side(math.log(value), 0, 1, 0)
        return _Side(math.log(value), samples * (error / value) ** 2, samples, samples - 1)
    logs = sorted(map(math.log, timing.samples))
    count, ties = len(logs), len(set(logs)) < len(logs)
    if not (cut := int(_TRIM * count)):
        # Too few to trim: the median, with the deviation that the median absolute one implies.
        middle = statistics.median(logs)
        deviation = 1.4826 * count / (count - 0.8) * statistics.median(abs(x - middle) for x in logs)
        return _Side(middle, deviation**2, count, count - 1, logs[1:-1] or logs, ties)
    # With a coarse timer, the share of samples on the next tick carries the signal. Do not trim them.
    reach = 1.5 * min(_smallest_gap(logs), _COARSEST_TICK) if ties else 0
    first, end = bisect_left(logs, logs[cut] - reach), bisect_right(logs, logs[~cut] + reach)
    kept = logs[first:end]
    winsorized = [kept[0]] * first + kept + [kept[-1]] * (count - end)
    mean = statistics.fmean(winsorized)
    squares = math.fsum((x - mean) ** 2 for x in winsorized)
    variance = count * squares / (len(kept) * (len(kept) - 1))
    return _Side(statistics.fmean(kept), variance, count, len(kept) - 1, kept, ties)
