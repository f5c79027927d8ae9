"""Choosing groups by the sizes of their problems."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..storage.database import Row
from .axes import Compared, Size, as_list, axis_value, compare


class Match(NamedTuple):
    """A group, and how near it is to the size that was asked for."""

    row: Row
    kind: str
    """exact, below, above, largest or suite."""
    compared: Sequence[Compared] = ()

    @property
    def steps(self) -> list[float]:
        return _steps(self.compared)

    @property
    def distance(self) -> tuple[int, float]:
        """How many axes differ, and then by what factor."""
        return len(self.steps), _total(map(abs, self.steps))


def has_size(row: Row, size: Size) -> bool:
    """Whether a case has exactly this size, or a suite lists each of its values."""
    if row["suite_cases"] and all(value in as_list(axis_value(row, name)) for name, value in size.items()):
        return True
    return all(axis.wanted in as_list(axis.has) for axis in compare(row, size))


def spans(axis: Compared) -> bool:
    """Whether a suite has this value, or cases on both sides of it."""
    return axis.has is not None and min(as_list(axis.has)) <= axis.wanted <= max(as_list(axis.has))


def nearest(rows: Sequence[Row], size: Size) -> list[Match]:
    """The single cases at this size, or else those next below and above.

    The nearest differ in the fewest axes, and then by the smallest factor. A kernel that was timed at
    several sizes gives its own nearest. Of all the kernels timed at one size, only the nearest are kept.
    """
    found = _cases(rows, size)
    fewest = min((len(match.steps) for match in found), default=0)
    found = [match for match in found if len(match.steps) == fewest]
    timed_at = defaultdict(set)
    for match in found:
        timed_at[match.row["benchmark"]].add(tuple(match.compared))
    contests = [(match.kind, len(timed_at[name := match.row["benchmark"]]) > 1 and name) for match in found]
    least: dict[object, tuple[int, float]] = {}
    for contest, match in zip(contests, found, strict=True):
        least[contest] = min(least.get(contest, match.distance), match.distance)
    return [match for contest, match in zip(contests, found, strict=True) if match.distance == least[contest]]


def closest(rows: Sequence[Row], size: Size) -> list[Match]:
    """The single cases of one kernel that are nearest to this size, on either side."""
    found = _cases(rows, size)
    least = min((match.distance for match in found), default=None)
    return [match for match in found if match.distance == least]


def once_each(matches: Iterable[Match], rows: Sequence[Row]) -> list[Match]:
    """In the order of `rows`. A group that matches several sizes is kept once, for the nearest."""
    kept: dict[str, Match] = {}
    for match in sorted(matches, key=lambda match: match.distance):
        kept.setdefault(match.row["group_key"], match)
    return [kept[row["group_key"]] for row in rows if row["group_key"] in kept]


def _cases(rows: Sequence[Row], size: Size) -> list[Match]:
    found = []
    for row in rows:
        if row["group_key"] and not row["suite_cases"]:
            compared = compare(row, size)
            if all(isinstance(axis.has, int) for axis in compared):
                steps = _steps(compared)
                kind = "exact" if not steps else "below" if _total(steps) < 0 else "above"
                found.append(Match(row, kind, compared))
    return found


def _total(steps: Iterable[float]) -> float:
    """Rounded, so that equal factors tie however they were reached."""
    return round(sum(steps), 9)


def _steps(compared: Sequence[Compared]) -> list[float]:
    """The logarithm of the factor by which each axis of a single case differs."""
    return [
        math.log(max(axis.has, 0.5) / max(axis.wanted, 0.5))
        for axis in compared
        if isinstance(axis.has, int) and axis.has != axis.wanted
    ]
