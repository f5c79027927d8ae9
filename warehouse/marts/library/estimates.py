"""A shape's time from the measured shapes of one file: its own, or interpolated linearly along each axis."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median
from typing import Any, NamedTuple

# Nine in ten of 300 published GEMMs were within this of their time when measured again on an H100.
_NOISE = 0.15
# A GEMM's time steps up after each multiple of a tile's rows.
_SMALLEST_TILE, _LARGEST_TILE = 16, 128

Grid = dict[int, Any]
"""By the first axis's value, the grid of the others; at the end, each row's time, finding and kernel."""


class Point(NamedTuple):
    sizes: tuple[int, ...]
    time_ns: float
    kernel: str | None
    kernels: int
    """How many were timed at these sizes. This is the fastest."""
    repeats: Sequence[int]
    """Its times. `time_ns` is their median."""


class Estimate(NamedTuple):
    time_ns: float
    points: Sequence[Point]
    """One, if the shape itself was measured."""
    bend: float = 0.0
    """How far the measured times nearby are from a straight line, as a share of the time."""

    @property
    def error(self) -> float | None:
        """The share by which about nine in ten estimates miss, at most."""
        return None if len(self.points) == 1 else math.hypot(_NOISE, self.bend)


def grid_of(rows: Iterable[Sequence[Any]]) -> Grid:
    """Each row is its sizes, and then its time, finding and kernel."""
    grid: Grid = {}
    for row in rows:
        level = grid
        for size in row[:-4]:
            level = level.setdefault(size, {})
        level.setdefault(row[-4], []).append(row[-3:])
    return grid


def estimate(
    grid: Any, sizes: Sequence[int], *, tiled: bool = False, at: tuple[int, ...] = ()
) -> Estimate | None:
    """None outside the grid, or beside a row with a finding. `tiled`: the first axis is a GEMM's m."""
    if not sizes:
        return _measured(grid, at)
    wanted, values = sizes[0], sorted(grid)

    def at_value(value: int) -> Estimate | None:
        return estimate(grid[value], sizes[1:], at=(*at, value))

    if wanted in grid:
        return at_value(wanted)
    if not 0 < (place := bisect(values, wanted)) < len(values):
        return None
    low, high = values[place - 1 : place + 1]
    if tiled and high > 2 * low:  # Several tiles' edges lie between them.
        return None
    if not ((below := at_value(low)) and (above := at_value(high))):
        return None
    if tiled and low % _SMALLEST_TILE == 0:
        # The lower one fills its last tile, so the step comes right after it.
        tile = math.gcd(low, high, _LARGEST_TILE)
        wanted = math.ceil(wanted / tile) * tile
    weight = (wanted - low) / (high - low)
    time_ns = below.time_ns + weight * (above.time_ns - below.time_ns)
    line = [(v, found.time_ns) for v in values[max(place - 2, 0) : place + 2] if (found := at_value(v))]
    # Each neighbour is estimated from its own two. With no third point, all that is known is their range.
    misses = [_miss(*line[start : start + 3]) for start in range(len(line) - 2)]
    bend = max(misses, default=abs(above.time_ns - below.time_ns) / time_ns / 2)
    inner = below.bend + weight * (above.bend - below.bend)
    return Estimate(time_ns, [*below.points, *above.points], math.hypot(bend, inner))


def _miss(low: tuple[int, float], middle: tuple[int, float], high: tuple[int, float]) -> float:
    weight = (middle[0] - low[0]) / (high[0] - low[0])
    return abs((low[1] + weight * (high[1] - low[1])) / middle[1] - 1)


def _measured(rows: Sequence[Sequence[Any]], at: tuple[int, ...]) -> Estimate | None:
    times = defaultdict(list)
    for time_ns, finding, kernel in rows:
        if not finding:
            times[kernel].append(time_ns)
    if not times:
        return None
    kernel = min(times, key=lambda kernel: (median(times[kernel]), kernel or ""))
    time_ns = median(times[kernel])
    return Estimate(time_ns, [Point(at, time_ns, kernel, len(times), times[kernel])])
