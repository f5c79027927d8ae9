"""Chooses how to hold a symmetric matrix, from its entries alone, and converts it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..method import Matrix, Vector
from .jit import entry_point
from .lanes import LANES

TRIANGLE, PACKED_TRIANGLE, DIAGONALS, CSR = range(4)
NAMES = ("triangle in place", "packed triangle", "symmetric diagonals", "csr")

# Vectors are padded with zeros to whole blocks, so that no loop has a remainder.
BLOCK = 4 * LANES
TILE = LANES * LANES

# A CSR entry costs about as much as this many values that are streamed four at a time without an index.
_CSR_ENTRY_COST = 2
# Past this many the coefficients evidently vary, and the search for repeats ends.
_MAX_DISTINCT_BLOCKS = 1024

_NO_VALUES = np.empty(0)
_NO_OFFSETS = np.empty(0, np.int64)
_NO_COLUMNS = np.empty(0, np.uint32)


class Storage(NamedTuple):
    """A matrix as the products read it. One type serves every kind, so the solver is compiled once."""

    kind: int
    size: int
    values: Vector
    last_rows: Vector = _NO_VALUES  # triangles: the rows after the last whole panel of four
    offsets: NDArray[np.int64] = _NO_OFFSETS  # diagonals: distances above the main one. CSR: row starts
    columns: NDArray[np.uint32] = _NO_COLUMNS
    twins: NDArray[np.int64] = (
        _NO_OFFSETS  # diagonals: for each block, the row whose values it may read instead
    )
    halo: int = 0  # diagonals: the zeros that must precede and follow every vector

    def cost(self) -> int:
        """About how many values one product reads."""
        return self.values.size // 2 if self.kind == TRIANGLE else self.values.size

    def split(self, parts: int) -> NDArray[np.int64]:
        """The first row of each of `parts` equally costly runs of blocks, and then the padded size."""
        if parts == 1:
            return np.array([0, padded(self.size)])
        shares = np.arange(parts) / parts
        if self.kind == CSR:
            shares = np.searchsorted(self.offsets, shares * self.values.size) / self.size
        rows = self.size * (shares if self.kind >= DIAGONALS else np.sqrt(shares))
        return np.append(rows.astype(np.int64) // BLOCK * BLOCK, padded(self.size))


def padded(size: int) -> int:
    return -(-size // BLOCK) * BLOCK


def spacing(size: int, halo: int) -> int:
    """The distance between vectors in one buffer: never whole pages, which would alias in the cache."""
    length = padded(size) + halo
    return length if length < 512 else length + (72 - length) % 512


def aligned_zeros(count: int) -> Vector:
    """Zeros that start on a cache line, so that no load of four straddles two."""
    buffer = np.zeros(count + 7)
    start = -buffer.__array_interface__["data"][0] // 8 % 8
    return buffer[start : start + count]


def choose(matrix: Matrix, reused: bool) -> Storage:
    """The fastest storage for this matrix. `reused` says that many solves will share the conversion."""
    if isinstance(matrix, np.ndarray):
        return _triangle(matrix, reused)
    n = matrix.shape[0]
    values = np.require(matrix.data, np.float64, ["C", "W"])
    starts = matrix.indptr.astype(np.int64)
    columns = np.require(matrix.indices, np.int32, ["C", "W"]).view(np.uint32)
    slots = np.zeros(n, np.int64)
    _mark_diagonals(starts, columns, slots)
    offsets = np.flatnonzero(slots[1:]) + 1

    # A diagonal is read twice, once for each side; a triangle once, for both.
    diagonals, triangle = (2 * offsets.size + 1) * n / 2, n * n / 4
    if min(diagonals, triangle) > _CSR_ENTRY_COST * values.size:
        return Storage(CSR, n, values, offsets=starts, columns=columns)
    if triangle < diagonals:
        return _triangle(matrix.toarray(), reused)
    halo = padded(int(offsets[-1])) if offsets.size else 0
    stride = spacing(n, halo)
    slots[0] = halo
    slots[offsets] = halo + stride * np.arange(1, offsets.size + 1)
    bands = aligned_zeros(halo + stride * (offsets.size + 1))
    _fill_diagonals(starts, columns, values, slots, bands)
    twins = np.arange(0, padded(n), BLOCK)
    if reused:
        runs = [slots[0], *slots[offsets], *(slots[offsets] - offsets)]
        _share_repeated_blocks([bands[start : start + padded(n)] for start in runs], twins)
    return Storage(DIAGONALS, n, bands, offsets=offsets, twins=twins, halo=halo)


def _share_repeated_blocks(coefficients: list[Vector], twins: NDArray[np.int64]) -> None:
    """Points each block of rows at the first with the same values.

    A constant-coefficient stencil has only a few distinct blocks, which then stay in the fastest cache.
    """
    first_seen: dict[bytes, int] = {}
    for block, row in enumerate(twins.tolist()):
        values = b"".join(run[row : row + BLOCK].tobytes() for run in coefficients)
        twins[block] = first_seen.setdefault(values, row)
        if len(first_seen) > _MAX_DISTINCT_BLOCKS:
            return


def _triangle(matrix: Matrix, pack: bool) -> Storage:
    """The lower triangle, in panels of four rows. Packed, a panel is one run of 4 × 4 tiles."""
    matrix = np.require(matrix, np.float64, ["C", "W"])
    n, panels = len(matrix), len(matrix) // LANES
    last_rows = matrix[panels * LANES :].ravel()
    if not pack:
        return Storage(TRIANGLE, n, matrix.ravel(), last_rows)
    packed = aligned_zeros(TILE * panels * (panels + 1) // 2)
    tiles = packed.reshape(-1, LANES, LANES)
    for k in range(panels):
        panel = matrix[k * LANES : (k + 1) * LANES, : (k + 1) * LANES]
        tiles[k * (k + 1) // 2 :][: k + 1] = panel.reshape(LANES, -1, LANES).swapaxes(0, 1)
    return Storage(PACKED_TRIANGLE, n, packed, last_rows)


@entry_point
def _mark_diagonals(starts: NDArray[np.int64], columns: NDArray[np.uint32], used: NDArray[np.int64]) -> None:
    for row in range(used.size):
        for entry in range(starts[row], starts[row + 1]):
            if columns[entry] > row:
                used[columns[entry] - row] = 1


@entry_point
def _fill_diagonals(
    starts: NDArray[np.int64],
    columns: NDArray[np.uint32],
    values: Vector,
    slots: NDArray[np.int64],
    bands: Vector,
) -> None:
    """A[i, i + d] goes to bands[slots[d] + i]."""
    for row in range(slots.size):
        for entry in range(starts[row], starts[row + 1]):
            if columns[entry] >= row:
                bands[slots[columns[entry] - row] + row] += values[entry]
