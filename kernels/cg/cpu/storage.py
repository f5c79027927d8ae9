"""Chooses how to hold a symmetric matrix, from its entries alone, and converts it.

Well filled: a triangle. Few diagonals: diagonals. Clustered entries: 2×2 squares. Else slices of four rows.
Api scope times the conversion, so it reads triangles and irregular CSR in place.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .. import ordering
from ..method import Matrix, Vector
from .jit import entry_point
from .lanes import LANES

# The kinds before DIAGONALS hold the lower triangle, and their products also write to earlier rows.
TRIANGLE, PACKED_TRIANGLE, SQUARES, DIAGONALS, CSR, SLICES = range(6)
NAMES = (
    "triangle in place",
    "packed triangle",
    "triangle of squares",
    "symmetric diagonals",
    "csr in place",
    "sliced rows",
)

# Vectors are padded with zeros to whole blocks, so that no loop has a remainder.
BLOCK = 4 * LANES

# The time of an indexed entry, and of a triangle's for its two uses, against one use of a diagonal's.
_INDEXED_COST, _TRIANGLE_COST = 3, 1.5
# The same for a 2×2 square, with its mirror image.
_SQUARE_COST = 9
# Past this many distinct blocks the coefficients evidently vary, and the search for repeats ends.
_MAX_DISTINCT_BLOCKS = 1024
# Rows are sorted by length only this far, which keeps neighbours near each other.
_SORTING_WINDOW = 512

Offsets: TypeAlias = NDArray[np.int64]
Indices: TypeAlias = NDArray[np.uint32]

_NO_VALUES: Vector = np.empty(0)
_NO_OFFSETS: Offsets = np.empty(0, np.int64)
_NO_INDICES: Indices = np.empty(0, np.uint32)


class Storage(NamedTuple):
    """A matrix as the products read it. One type serves every kind, so the solver is compiled once."""

    kind: int
    size: int
    values: Vector
    pitch: int = 0  # from one row of a triangle's panel to the next, or from one diagonal to the next
    last_rows: Vector = _NO_VALUES  # triangles: the rows after the last whole panel
    offsets: Offsets = _NO_OFFSETS  # how far each diagonal is above the main one; where a row or slice starts
    columns: Indices = _NO_INDICES
    order: Indices = _NO_INDICES  # diagonals: the row where a block's values are; slices: their first index
    halo: int = 0  # diagonals: the zeros that must precede and follow every vector

    def cost(self) -> int:
        """The time of one product, in the time that streaming one value takes."""
        if self.kind == SQUARES:
            return _SQUARE_COST * self.columns.size
        if self.kind >= CSR:
            return self.values.size + (_INDEXED_COST - 1) * self.columns.size
        return self.values.size // 2 if self.kind == TRIANGLE else self.values.size

    def split(self, parts: int) -> Offsets:
        """The first row of each of `parts` equally costly runs of blocks, and then the padded size."""
        if parts == 1:
            return np.array([0, padded(self.size)], np.int64)
        shares = np.arange(parts) / parts
        if self.kind in (SQUARES, CSR, SLICES):
            shares = np.searchsorted(self.offsets, shares * self.offsets[-1]) / self.offsets.size
        rows = self.size * (shares if self.kind >= SQUARES else np.sqrt(shares))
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


def choose(matrix: Matrix, reused: bool, threads: int) -> tuple[Storage, ordering.Order | None]:
    """The fastest storage for this matrix, and the order of its rows if they were renumbered.

    `reused` says that many solves will share the conversion.
    """
    if isinstance(matrix, np.ndarray):
        return _triangle(matrix, reused), None
    if regular := _without_indices(matrix, reused):
        return regular, None
    if not reused:
        return _csr(matrix), None
    order = ordering.banded_order(matrix, np.mean)
    if order is not None:
        matrix = ordering.reordered(matrix, order)
        if regular := _without_indices(matrix, reused):
            return regular, order
    n = matrix.shape[0]
    by_length = np.lexsort((np.diff(matrix.indptr), np.arange(n) // _SORTING_WINDOW))
    squares, slices = _squares(matrix), _slices(_csr(ordering.reordered(matrix, by_length)))
    # One thread adds up a triangle's shares, while the others wait.
    if squares.cost() + threads * (threads - 1) * n < slices.cost():
        return squares, order
    return slices, by_length if order is None else order[by_length]


def _csr(matrix: Matrix) -> Storage:
    return Storage(
        CSR,
        matrix.shape[0],
        _plain(matrix.data, np.float64),
        offsets=matrix.indptr.astype(np.int64),
        columns=_plain(matrix.indices, np.int32).view(np.uint32),
    )


def _without_indices(matrix: Matrix, reused: bool) -> Storage | None:
    """A sparse matrix as diagonals or as a dense triangle, if either is faster than CSR."""
    csr, n = _csr(matrix), matrix.shape[0]
    used = np.zeros(n, np.bool_)
    _mark_diagonals(csr, used)
    offsets = np.flatnonzero(used)
    as_diagonals, as_triangle = (2 * offsets.size + 1) * n, _TRIANGLE_COST * n * n / 2
    if csr.cost() < min(as_diagonals, as_triangle):
        return None
    if as_triangle < as_diagonals:
        return _triangle(matrix.toarray(), reused)
    return _diagonals(csr, offsets, reused)


def _plain(array: Matrix, dtype: type) -> Matrix:
    """The array as the one type that the kernels are compiled for, copied only if it is not that already."""
    return array if array.flags.carray and array.dtype == dtype else np.array(array, dtype, order="C")


def _triangle(matrix: Matrix, pack: bool) -> Storage:
    """The lower triangle, in panels of four rows that end with their square on the diagonal.

    Packed, the panels lie side by side in four long rows, which memory delivers faster than one.
    """
    matrix = _plain(matrix, np.float64)
    n = len(matrix)
    whole = n - n % LANES
    last_rows = matrix[whole:].ravel()
    if not pack:
        return Storage(TRIANGLE, n, matrix.ravel(), n, last_rows)
    pitch = spacing(whole * (whole + LANES) // (2 * LANES), 0)
    packed = aligned_zeros(LANES * pitch)
    start = 0
    for end in range(LANES, whole + 1, LANES):
        packed.reshape(LANES, pitch)[:, start : start + end] = matrix[end - LANES : end, :end]
        start += end
    return Storage(PACKED_TRIANGLE, n, packed, pitch, last_rows)


def _diagonals(csr: Storage, offsets: Offsets, share_repeats: bool) -> Storage:
    """The main diagonal and those above it, each indexed by row and between two halos."""
    n = csr.size
    halo = padded(int(offsets[-1])) if offsets.size else 0
    pitch = spacing(n, halo)
    starts = np.full(n, halo, np.int64)
    starts[offsets] += pitch * np.arange(1, offsets.size + 1)
    bands = aligned_zeros(halo + pitch * (offsets.size + 1))
    _fill_diagonals(csr, starts, bands)
    order = np.arange(0, padded(n), BLOCK, dtype=np.uint32)
    if share_repeats:
        runs = [halo, *starts[offsets], *(starts[offsets] - offsets)]
        _share_repeated_blocks([bands[start:] for start in runs], order)
    return Storage(DIAGONALS, n, bands, pitch, offsets=offsets, order=order, halo=halo)


def _share_repeated_blocks(coefficients: list[Vector], order: Indices) -> None:
    """Points each block of rows at the first with the same values.

    A constant-coefficient stencil has only a few distinct blocks, which then stay in the fastest cache.
    """
    first_seen: dict[bytes, int] = {}
    for block, row in enumerate(order.tolist()):
        values = b"".join(run[row : row + BLOCK].tobytes() for run in coefficients)
        order[block] = first_seen.setdefault(values, row)
        if len(first_seen) > _MAX_DISTINCT_BLOCKS:
            return


def _squares(matrix: Matrix) -> Storage:
    """The lower triangle in 2×2 squares of one index each. Each is used twice, so the diagonal is halved."""
    lower = sparse.csr_array(sparse.tril(matrix, -1) + sparse.diags_array(matrix.diagonal() / 2))
    n = matrix.shape[0]
    lower.resize(padded(n), padded(n))
    squares = lower.tobsr((2, 2))
    squares.sort_indices()
    values = aligned_zeros(squares.data.size)
    values[:] = squares.data.ravel()
    columns = 2 * squares.indices.astype(np.uint32)
    return Storage(SQUARES, n, values, offsets=squares.indptr.astype(np.int64), columns=columns)


def _slices(csr: Storage) -> Storage:
    """Every four rows, interleaved and filled up with zeros, so that they share a loop.

    Where each row's columns follow those of the row above, as inside a regular mesh, one row's are kept.
    """
    rows, lengths = np.arange(csr.size), np.diff(csr.offsets)
    widths = np.pad(lengths, (0, padded(csr.size) - csr.size)).reshape(-1, LANES).max(axis=1)
    offsets = np.concatenate([[0], np.cumsum(LANES * widths)])
    count = csr.offsets[-1]
    places = np.repeat(offsets[rows // LANES] + rows % LANES - LANES * csr.offsets[:-1], lengths)
    places += LANES * np.arange(count)
    values, columns = aligned_zeros(offsets[-1]), np.zeros(offsets[-1], np.uint32)
    values[places], columns[places] = csr.values[:count], csr.columns[:count]

    steps = columns.reshape(-1, LANES)
    slice_of_step = np.repeat(np.arange(widths.size), widths)
    gathers = np.zeros(widths.size, np.bool_)
    gathers[slice_of_step[(np.diff(steps) != 1).any(axis=1)]] = True
    kept = gathers[slice_of_step, None] | (np.arange(LANES) == 0)
    starts = np.concatenate([[0], np.cumsum(np.where(gathers, LANES, 1) * widths)]).astype(np.uint32)
    return Storage(SLICES, csr.size, values, offsets=offsets, columns=steps[kept], order=starts)


@entry_point
def _mark_diagonals(csr: Storage, used: NDArray[np.bool_]) -> None:
    """used[d] is set if some A[i, i + d] is stored, for d > 0."""
    for row in range(csr.size):
        for entry in range(csr.offsets[row], csr.offsets[row + 1]):
            used[max(csr.columns[entry] - row, 0)] = True  # no branch to mispredict on irregular rows
    used[0] = False


@entry_point
def _fill_diagonals(csr: Storage, starts: Offsets, bands: Vector) -> None:
    """A[i, i + d] goes to bands[starts[d] + i]."""
    for row in range(csr.size):
        for entry in range(csr.offsets[row], csr.offsets[row + 1]):
            if csr.columns[entry] >= row:
                bands[starts[csr.columns[entry] - row] + row] += csr.values[entry]
