"""Choosing groups by the sizes of their problems."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..storage.database import Row
from .search_terms import axis_spellings


def axis_value(row: Row, name: str) -> Any:
    """An axis's value under any of its names: a number, a suite's list of them, or None."""
    axes = {axis.lower(): value for axis, value in (row["axes"] or {}).items()}
    return next((axes[spelling] for spelling in axis_spellings(name) if spelling in axes), None)


class _Distance(NamedTuple):
    row: Row
    sizes: tuple[int, ...]
    side: str
    axes_that_differ: int
    log_factor: float


def nearest(rows: Sequence[Row], axes: Mapping[str, int]) -> list[Row]:
    """The single cases at these sizes, or else those next below and above, each with its `match`.

    The nearest differ in the fewest axes, and then by the smallest factor. A kernel that was timed at
    several values of these axes has its own nearest; those with one value compete with each other.
    """
    found = [distance for row in rows if (distance := _distance(row, axes))]
    fewest = min((d.axes_that_differ for d in found), default=0)
    found = [d for d in found if d.axes_that_differ == fewest]
    timed_at = defaultdict(set)
    for d in found:
        timed_at[d.row["benchmark"]].add(d.sizes)
    contests = [(d.side, len(timed_at[name := d.row["benchmark"]]) > 1 and name) for d in found]
    least: dict[object, float] = {}
    for contest, d in zip(contests, found, strict=True):
        least[contest] = min(least.get(contest, math.inf), d.log_factor)
    return [
        d.row | {"match": d.side}
        for contest, d in zip(contests, found, strict=True)
        if d.log_factor == least[contest]
    ]


def closest(rows: Sequence[Row], axes: Mapping[str, int]) -> list[Row]:
    """The single cases of one kernel that are nearest to these sizes, on either side, with their `match`."""
    found = [distance for row in rows if (distance := _distance(row, axes))]
    least = min(((d.axes_that_differ, d.log_factor) for d in found), default=None)
    return [d.row | {"match": d.side} for d in found if (d.axes_that_differ, d.log_factor) == least]


def _distance(row: Row, axes: Mapping[str, int]) -> _Distance | None:
    sizes = tuple(axis_value(row, name) for name in axes)
    if not row["group_key"] or row["suite_cases"] or not all(isinstance(size, int) for size in sizes):
        return None
    steps = [
        math.log(max(size, 0.5) / max(wanted, 0.5))
        for size, wanted in zip(sizes, axes.values(), strict=True)
        if size != wanted
    ]
    side = "exact" if not steps else "below" if sum(steps) < 0 else "above"
    return _Distance(row, sizes, side, len(steps), sum(map(abs, steps)))
