"""The formats of timing files, and which one a file or an archived import is read in."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...warehouse.errors import InputError
from ...warehouse.markup import printable
from ...warehouse.model.snapshots import Snapshot
from ..base.reading import Document, NotJsonError, UnreadableError
from . import google_benchmark, nvbench, pytest_benchmark, table, tools, triton
from .timing import MAX_LABEL, Options, TimingFile

OTHER_TABLES = "For another table of timings, add --time-column; for Triton's CSV, --as triton."


class Reader(NamedTuple):
    id: str
    title: str
    sniff: Callable[[Document], bool]
    """True if the file is surely in this format. No two readers claim one file."""
    read: Callable[[bytes, Options], TimingFile]
    """Raises ValueError if the file as a whole cannot be read."""


def _is_plain_table(document: Document) -> bool:
    return table.sniff(document) and not any(reader.sniff(document) for reader in (*_TOOLS, TRITON))


def _is_tritons(document: Document) -> bool:
    return triton.sniff(document) and not any(reader.sniff(document) for reader in _TOOLS)


_TOOLS = [Reader(t.id, t.title, partial(tools.sniff, t), partial(tools.read, t)) for t in tools.TOOLS]
TABLE = Reader("timings-table", "Timings table (CSV or JSON Lines)", _is_plain_table, table.read)
NVBENCH = Reader("nvbench", "nvbench results (--json)", nvbench.sniff, nvbench.read)
GOOGLE_BENCHMARK = Reader(
    "google-benchmark", "Google Benchmark results (JSON)", google_benchmark.sniff, google_benchmark.read
)
PYTEST_BENCHMARK = Reader(
    "pytest-benchmark", "pytest-benchmark results (JSON)", pytest_benchmark.sniff, pytest_benchmark.read
)
TRITON = Reader("triton", "Triton perf_report (CSV)", _is_tritons, triton.read)
READERS = {
    reader.id: reader for reader in (TABLE, NVBENCH, GOOGLE_BENCHMARK, PYTEST_BENCHMARK, TRITON, *_TOOLS)
}


def is_asked_for(reader: Reader, document: Document, options: Options) -> bool:
    """True if the options say to read the file with `reader`, and it can be, whatever else it looks like."""
    if reader is TRITON:
        return options.get("format") == TRITON.id and triton.fits(document)
    column = options.get("time_column")
    return bool(reader is TABLE and column and table.sniff(document, column))


def reader_of(document: Document, options: Options) -> Reader:
    """The reader that the option `format` or `time_column` asks for, or else the one that claims the file."""
    if format_id := options.get("format"):
        if format_id not in READERS:
            raise _with_formats(f"--as {format_id} is not a format of timings.")
        return READERS[format_id]
    if reader := _claiming(document, options):
        return reader
    if document.json_error and not isinstance(document.json_error, NotJsonError):
        raise InputError(f"{document.path} cannot be read: {document.json_error}.")
    if not document.start.strip():
        raise _with_formats(f"{document.path} is empty.")
    if column := options.get("time_column"):
        raise InputError(f"{document.path} has no column {column}. Check --time-column.")
    raise _with_formats(f"{document.path} is not a timing file. {OTHER_TABLES}")


def read_import(snapshot: Snapshot) -> TimingFile:
    """An archived import's timings. Raises ValueError if it cannot be read."""
    [entry] = snapshot.entries
    content, options = snapshot.read(entry), snapshot.options
    reader = READERS[options["format"]]
    # Version 0.2 archived other tools' tables under these two formats.
    if reader in (TABLE, TRITON) and not options.get("format_was_given"):
        reader = _reader_in_hindsight(Document(Path(entry.url), content), reader, options)
    return reader.read(content, options)


def benchmark_name(path: Path) -> str:
    """The name of a benchmark whose file gives none. Triton names its CSV after the plot."""
    name = path.name.removesuffix(".gz").removesuffix(".zst")
    return printable(Path(name).stem)[:MAX_LABEL].strip() or "unnamed"


def _claiming(document: Document, options: Options) -> Reader | None:
    if is_asked_for(TABLE, document, options):
        return TABLE
    reader = next((reader for reader in READERS.values() if reader.sniff(document)), None)
    if reader is None and document.head_is_partial:
        document.read_past_head()
        return _claiming(document, options)
    return reader


def _reader_in_hindsight(document: Document, stored: Reader, options: Options) -> Reader:
    reader = _claiming(document, options)
    if stored is TABLE:
        return reader if reader in _TOOLS else TABLE
    if reader and (reader is not TABLE or table.has_one_time(document)):
        return reader
    if triton.could_be(document):
        return TRITON
    if reader:
        return reader
    raise UnreadableError(
        "it was taken for Triton's CSV, but its columns are not providers. Import it again with "
        "--time-column, or with --as triton"
    )


def _with_formats(problem: str) -> InputError:
    lines = [f"{reader.id}: {reader.title}" for reader in READERS.values()]
    return InputError("\n  ".join([f"{problem} `check` reads:", *lines]))
