"""y = Av over a run of rows, for each kind of storage. Each returns its share of v·Av."""

from typing import NamedTuple

import numpy as np

from .jit import kernel
from .lanes import (
    LANES,
    Pointer,
    add,
    add_halves,
    fma,
    gather,
    load,
    load_pair,
    multiply,
    shift,
    slide_down,
    slide_up,
    splat,
    store,
    total,
    transpose,
)
from .storage import BLOCK, PACKED_TRIANGLE


class Operator(NamedTuple):
    """A `Storage` as raw pointers."""

    kind: int
    size: int
    values: Pointer
    pitch: int
    last_rows: Pointer
    offsets: Pointer
    columns: Pointer
    order: Pointer
    diagonals: int


class Rows(NamedTuple):
    """Whole blocks of rows. Passes alternate in direction, so each starts on what is still in the cache."""

    start: int
    stop: int
    backward: bool


@kernel
def sweep(start: int, stop: int, step: int, backward: bool) -> range:
    return range(stop - step, start - 1, -step) if backward else range(start, stop, step)


@kernel
def triangle_product(a: Operator, rows: Rows, v: Pointer, y: Pointer) -> float:
    """Each entry left of the diagonal counts for its row and its column, so all of y[:stop] is written."""
    n, zero = a.size, splat(0.0)
    whole = n - n % LANES
    for j in range(0, rows.stop, LANES):
        store(y, j, zero)

    for i in sweep(rows.start, min(rows.stop, whole), LANES, rows.backward):
        row0 = shift(a.values, i * (i + LANES) // (2 * LANES) if a.kind == PACKED_TRIANGLE else i * n)
        row1, row2, row3 = shift(row0, a.pitch), shift(row0, 2 * a.pitch), shift(row0, 3 * a.pitch)
        v0, v1, v2, v3 = splat(v[i]), splat(v[i + 1]), splat(v[i + 2]), splat(v[i + 3])
        s0 = s1 = s2 = s3 = zero
        for j in range(0, i, LANES):
            a0, a1, a2, a3 = load(row0, j), load(row1, j), load(row2, j), load(row3, j)
            vj = load(v, j)
            s0, s1, s2, s3 = fma(a0, vj, s0), fma(a1, vj, s1), fma(a2, vj, s2), fma(a3, vj, s3)
            store(y, j, fma(a3, v3, fma(a2, v2, fma(a1, v1, fma(a0, v0, load(y, j))))))
        # The square on the diagonal is whole, so it counts for its rows only.
        vj = load(v, i)
        y[i] += total(fma(load(row0, i), vj, s0))
        y[i + 1] += total(fma(load(row1, i), vj, s1))
        y[i + 2] += total(fma(load(row2, i), vj, s2))
        y[i + 3] += total(fma(load(row3, i), vj, s3))

    for i in range(max(rows.start, whole), min(rows.stop, n)):
        row, v0, s0 = shift(a.last_rows, (i - whole) * n), splat(v[i]), zero
        for j in range(0, whole, LANES):
            s0 = fma(load(row, j), load(v, j), s0)
            store(y, j, fma(load(row, j), v0, load(y, j)))
        y[i] += total(s0)
        for j in range(whole, n):
            y[i] += row[j] * v[j]

    vy = zero
    for j in range(0, rows.stop, LANES):
        vy = fma(load(v, j), load(y, j), vy)
    return float(total(vy))


@kernel
def diagonal_product(a: Operator, rows: Rows, v: Pointer, y: Pointer) -> float:
    """Each stored diagonal also serves as its mirror image. Reads beyond either end fall on the halo."""
    vy = splat(0.0)
    adjacent = a.diagonals > 0 and a.offsets[0] == 1
    for i in sweep(rows.start, rows.stop, BLOCK, rows.backward):
        band, here = shift(a.values, a.order[i // BLOCK]), shift(v, i)
        v0, v1, v2, v3 = load(here, 0), load(here, 4), load(here, 8), load(here, 12)
        y0, y1 = multiply(load(band, 0), v0), multiply(load(band, 4), v1)
        y2, y3 = multiply(load(band, 8), v2), multiply(load(band, 12), v3)
        if adjacent:
            # Loads that are off by one cost double, and these values are in registers already.
            band = shift(band, a.pitch)
            b0, b1, b2, b3 = load(band, 0), load(band, 4), load(band, 8), load(band, 12)
            y0 = fma(b0, slide_up(v0, v1), fma(load(band, -1), load(here, -1), y0))
            y1 = fma(b1, slide_up(v1, v2), fma(slide_down(b0, b1), slide_down(v0, v1), y1))
            y2 = fma(b2, slide_up(v2, v3), fma(slide_down(b1, b2), slide_down(v1, v2), y2))
            y3 = fma(b3, load(here, 13), fma(slide_down(b2, b3), slide_down(v2, v3), y3))
        for k in range(int(adjacent), a.diagonals):
            band, d = shift(band, a.pitch), a.offsets[k]
            mirror, before, after = shift(band, -d), shift(here, -d), shift(here, d)
            y0 = fma(load(band, 0), load(after, 0), fma(load(mirror, 0), load(before, 0), y0))
            y1 = fma(load(band, 4), load(after, 4), fma(load(mirror, 4), load(before, 4), y1))
            y2 = fma(load(band, 8), load(after, 8), fma(load(mirror, 8), load(before, 8), y2))
            y3 = fma(load(band, 12), load(after, 12), fma(load(mirror, 12), load(before, 12), y3))
        store(y, i, y0)
        store(y, i + 4, y1)
        store(y, i + 8, y2)
        store(y, i + 12, y3)
        vy = add(vy, add(fma(v0, y0, multiply(v1, y1)), fma(v2, y2, multiply(v3, y3))))
    return float(total(vy))


@kernel
def square_product(a: Operator, rows: Rows, v: Pointer, y: Pointer) -> float:
    """Each 2×2 square counts for its rows and its columns, so all of y[:stop] is written."""
    vy = zero = splat(0.0)
    for j in range(0, rows.stop, LANES):
        store(y, j, zero)
    for i in sweep(rows.start, rows.stop, 2, rows.backward):
        vi, sums = transpose(load_pair(v, i)), zero
        for k in range(a.offsets[i >> 1], a.offsets[(i >> 1) + 1]):
            square, j = load(a.values, LANES * k), a.columns[k]
            sums = fma(square, load_pair(v, j), sums)
            add_halves(y, j, multiply(square, vi))
        add_halves(y, i, transpose(sums))
        vy = fma(vi, sums, vy)
    return 2 * float(total(vy))


@kernel
def sliced_product(a: Operator, rows: Rows, v: Pointer, y: Pointer) -> float:
    """Four rows of about one length at a time. A slice with fewer indices than entries needs no gather."""
    vy = splat(0.0)
    for i in sweep(rows.start, rows.stop, LANES, rows.backward):
        sums, k = splat(0.0), i // LANES
        values, count = shift(a.values, a.offsets[k]), a.offsets[k + 1] - a.offsets[k]
        columns, indices = shift(a.columns, a.order[k]), np.intp(a.order[k + 1] - a.order[k])
        if indices < count:
            for step in range(indices):
                sums = fma(load(values, LANES * step), load(v, columns[step]), sums)
        else:
            for entry in range(0, count, LANES):
                sums = fma(load(values, entry), gather(v, columns, entry), sums)
        store(y, i, sums)
        vy = fma(load(v, i), sums, vy)
    return float(total(vy))


@kernel
def csr_product(a: Operator, rows: Rows, v: Pointer, y: Pointer) -> float:
    """Two entries a step, into two sums, so that a long row is not one chain of additions."""
    vy = 0.0
    for i in range(rows.start, min(rows.stop, a.size)):
        entry, end = a.offsets[i], a.offsets[i + 1]
        even = odd = 0.0
        while entry + 1 < end:
            even += a.values[entry] * v[a.columns[entry]]
            odd += a.values[entry + 1] * v[a.columns[entry + 1]]
            entry += 2
        if entry < end:
            even += a.values[entry] * v[a.columns[entry]]
        y[i] = even + odd
        vy += v[i] * (even + odd)
    return vy
