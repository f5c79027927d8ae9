"""Reading a user's Matrix Market file. An error names the line, or the entry that CG cannot take."""

# It is ours because `scipy.io.mmread` silently reads `1.0D2` and `1,5` as 1, and keeps no line numbers.

import bz2
import gzip
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..harness.errors import OptionError
from .method import Matrix

MAX_ROWS = 20_000_000
MAX_DENSE_ROWS = 16_384
MAX_ENTRIES = 200_000_000

# Mirror entries may differ by what assembly in floating point leaves; the lower one is then used for both.
SYMMETRY_TOLERANCE = 1e-14

_BANNER = "%%MatrixMarket matrix coordinate real symmetric"
_MAX_LINE = 1 << 16
_CHUNK_LINES = 1 << 16
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])[dD](?=[+-]?\d)")


@dataclass(frozen=True)
class _Header:
    dense: bool
    pattern: bool
    symmetric: bool
    size: int
    entries: int
    lines: int  # up to and including the size line

    @property
    def fields(self) -> tuple[str, ...]:
        return ("value",) if self.dense else ("row", "column") if self.pattern else ("row", "column", "value")


class _ContentError(Exception):
    """A fault in the file, at a line, at an entry (counted from 0), or in the whole."""

    def __init__(self, message: str, line: int | None = None, entry: int | None = None) -> None:
        super().__init__(message)
        self.line, self.entry = line, entry


def read_matrix(path: Path) -> Matrix:
    """A square, finite, symmetric matrix: dense from the `array` form, CSR from the `coordinate` form."""
    try:
        with _open(path) as stream:
            header = _read_header(stream)
            entries = _read_entries(stream, header)
        return _assemble_dense(header, entries) if header.dense else _assemble_sparse(header, entries)
    except _ContentError as error:
        line = error.line if error.entry is None else _line_of_entry(path, error.entry)
        problem = f"{f', line {line}' if line else ''}: {error}"
    except (OSError, EOFError, zlib.error) as error:
        if isinstance(error, OSError) and error.strerror:
            problem = f": {error.strerror}; give the path of a Matrix Market file"
        else:
            problem = f": the compressed data is damaged ({error}); fetch it again"
    raise OptionError("matrix", f"{path}{problem}")


@contextmanager
def _open(path: Path) -> Iterator[TextIO]:
    """The file as text. Compression and encoding are told from the first bytes, not from the name."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise _ContentError("every worker reads the matrix again, so a pipe will not do; save it to a file")
    with ExitStack() as stack:
        raw: Any = stack.enter_context(path.open("rb"))
        if raw.peek(2).startswith(b"\x1f\x8b"):
            raw = stack.enter_context(gzip.open(raw))
        elif raw.peek(3).startswith(b"BZh"):
            raw = stack.enter_context(bz2.open(raw))
        start = raw.peek(512)
        if start.startswith(b"PK\x03\x04") or start[257:262] == b"ustar":
            raise _ContentError("this is an archive; unpack it, and give the .mtx file inside")
        encoding = "utf-16" if start.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        yield stack.enter_context(io.TextIOWrapper(raw, encoding, errors="replace"))


def _words(line: str) -> list[str]:
    return line.partition("%")[0].split()


def _read_header(stream: TextIO) -> _Header:
    lines = (
        (n, line) for n, line in enumerate(iter(lambda: stream.readline(_MAX_LINE), ""), 1) if line.strip()
    )
    number, line = next(lines, (1, ""))
    banner = line.lower().split()
    if len(banner) != 5 or banner[0].lstrip("%") != "matrixmarket" or banner[1] != "matrix":
        raise _ContentError(
            f"a Matrix Market file starts with a line like '{_BANNER}', not {_quote(line.split())}", number
        )
    layout, field, symmetry = banner[2:]
    dense = layout == "array"
    for word, allowed in (
        (layout, ("coordinate", "array")),
        (field, ("real", "double", "integer") if dense else ("real", "double", "integer", "pattern")),
        (symmetry, ("symmetric", "general", "hermitian")),
    ):
        if word not in allowed:
            raise _ContentError(
                f"CG needs a real symmetric matrix, so '{word}' must be one of {', '.join(allowed)}", number
            )

    number, words = next(((n, words) for n, line in lines if (words := _words(line))), (number + 1, []))
    if len(words) != (2 if dense else 3) or not all(re.fullmatch(r"\d{1,30}", word) for word in words):
        expected = "rows columns" if dense else "rows columns entries"
        raise _ContentError(f"expected the size line '{expected}', found {_quote(words)}", number)
    size, columns, *stated = map(int, words)
    if size != columns or size == 0:
        raise _ContentError(
            f"the matrix is {size} × {columns}; give a square one with at least one row", number
        )
    symmetric = symmetry != "general"
    entries = stated[0] if stated else size * (size + 1) // 2 if symmetric else size * size
    for count, limit, what in (
        (size, MAX_DENSE_ROWS if dense else MAX_ROWS, "rows"),
        (0 if dense else entries, MAX_ENTRIES, "entries"),
    ):
        if count > limit:
            raise _ContentError(
                f"{count:,} {what} exceed the {layout} form's limit of {limit:,}; use a smaller matrix",
                number,
            )
    return _Header(dense, field == "pattern", symmetric, size, entries, number)


def _read_entries(stream: TextIO, header: _Header) -> NDArray[np.float64]:
    """One row of numbers per entry."""
    chunks = [np.empty((0, len(header.fields)))]
    line, count = header.lines + 1, 0
    while lines := list(islice(stream, _CHUNK_LINES)):
        chunks.append(_parse_chunk(lines, line, header.fields))
        line, count = line + len(lines), count + len(chunks[-1])
        if count > header.entries:
            raise _ContentError(
                f"more entries follow than the {header.entries:,} that the size line promises; correct it",
                entry=header.entries,
            )
    if count < header.entries:
        raise _ContentError(
            f"the size line promises {header.entries:,} entries, but {count:,} follow; is it cut short?",
            header.lines,
        )
    entries = np.concatenate(chunks)
    if (bad := _first(~np.isfinite(entries).all(axis=1))) is not None:
        raise _ContentError("this entry is not finite; replace it with a number", entry=bad)
    return entries


def _parse_chunk(lines: list[str], first_line: int, fields: tuple[str, ...]) -> NDArray[np.float64]:
    """NumPy's parser first; a line at a time only to read an unusual spelling or to find the fault."""
    try:
        with warnings.catch_warnings(action="ignore"):  # a chunk may be all comments
            chunk = np.loadtxt(lines, comments="%", ndmin=2)
        if chunk.shape[1] == len(fields):
            return chunk
    except ValueError:
        pass
    rows = []
    for number, line in enumerate(lines, first_line):
        if words := _words(line):
            try:
                rows.append(
                    [float(_FORTRAN_EXPONENT.sub("e", w)) for w, _ in zip(words, fields, strict=True)]
                )
            except ValueError:
                raise _ContentError(
                    f"expected '{' '.join(fields)}', found {_quote(words)}; "
                    "write plain numbers with a decimal point, separated by spaces",
                    number,
                ) from None
    return np.array(rows).reshape(-1, len(fields))


def _assemble_dense(header: _Header, entries: NDArray[np.float64]) -> Matrix:
    n, values = header.size, entries[:, 0]
    # The file lists columns from the top, or from the diagonal if symmetric: the rows of the transpose.
    upper = ~np.tri(n, k=-1, dtype=bool)
    if header.symmetric:
        transpose = np.zeros((n, n))
        transpose[upper] = values
    else:
        transpose = values.reshape(n, n)
        _require_symmetry(transpose.T)
    return np.ascontiguousarray(np.where(upper, transpose, transpose.T))


def _assemble_sparse(header: _Header, entries: NDArray[np.float64]) -> Matrix:
    n, places = header.size, entries[:, :2]
    if (bad := _first(((places < 1) | (places > n) | (places % 1 != 0)).any(axis=1))) is not None:
        raise _ContentError(
            f"rows and columns are whole numbers from 1 to {n}; correct this entry", entry=bad
        )
    rows, columns = places.T.astype(np.int32) - 1
    values = np.ones(len(entries)) if header.pattern else entries[:, 2]
    matrix = sparse.csr_array((values, (rows, columns)), shape=(n, n))  # sums repeated entries
    if not np.isfinite(matrix.data).all():
        raise _ContentError("repeated entries add up to more than a double holds; scale the matrix down")
    below, above = sparse.tril(matrix, -1, format="csr"), sparse.triu(matrix, 1, format="csr").T
    if not header.symmetric:
        _require_symmetry(matrix)
    elif (twice := below.astype(bool).multiply(above.astype(bool)).nonzero())[0].size:
        i, j = twice[0][0] + 1, twice[1][0] + 1
        raise _ContentError(
            f"both ({i}, {j}) and ({j}, {i}) are listed; keep one triangle, or say 'general', not 'symmetric'"
        )
    else:
        below = below + above
    matrix = sparse.csr_array(below + below.T + sparse.diags_array(matrix.diagonal()))
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def _require_symmetry(matrix: Matrix) -> None:
    rows, columns = (matrix != matrix.T).nonzero()
    if not rows.size:
        return
    ours, mirrored = matrix[rows, columns], matrix[columns, rows]
    diagonal = np.sqrt(np.abs(matrix.diagonal()))
    scale = np.maximum(np.abs(ours), diagonal[rows] * diagonal[columns])
    if (bad := _first(np.abs(ours / 2 - mirrored / 2) > SYMMETRY_TOLERANCE / 2 * scale)) is not None:
        i, j = rows[bad] + 1, columns[bad] + 1
        raise _ContentError(
            f"the matrix is not symmetric: ({i}, {j}) is {ours[bad]} but ({j}, {i}) is {mirrored[bad]}; "
            "use (A + Aᵀ)/2, or if the file lists one triangle, change 'general' to 'symmetric'"
        )


def _line_of_entry(path: Path, entry: int) -> int:
    with _open(path) as stream:
        numbered = enumerate(stream, _read_header(stream).lines + 1)
        return next(islice((number for number, line in numbered if _words(line)), entry, None))


def _first(mask: NDArray[np.bool_] | np.bool_) -> int | None:
    return int(mask.argmax()) if mask.any() else None


def _quote(words: list[str]) -> str:
    return repr(" ".join(words)[:60]) if words else "the end of the file"
