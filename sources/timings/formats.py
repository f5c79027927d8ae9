"""The formats of timing files, and reading an archived import in its format."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...warehouse.markup import printable
from ...warehouse.model.snapshots import Snapshot
from ..base.reading import Document, UnreadableError
from ..base.sniffing import Sniffer, matching
from . import google_benchmark, nvbench, profiler_tables, pytest_benchmark, table, triton
from .fields import MAX_LABEL
from .timing import Options, TimingFile


@dataclass(frozen=True, kw_only=True)
class Reader(Sniffer):
    """A format of timings. No two claim one file."""

    read: Callable[[bytes, Options], TimingFile]
    """Raises ValueError if the file as a whole cannot be read."""
    options: tuple[str, ...] = ()
    """The import's options that only some formats of timings use."""


_TOOLS = [
    Reader(
        id=tool.id,
        title=tool.title,
        sniff=partial(profiler_tables.sniff, tool),
        read=partial(profiler_tables.read, tool),
    )
    for tool in profiler_tables.TOOLS
]
_HARNESSES = [
    Reader(id=module.ID, title=module.TITLE, sniff=module.sniff, read=module.read)
    for module in (nvbench, google_benchmark, pytest_benchmark)
]
TRITON = Reader(
    id="triton",
    title="Triton perf_report (CSV)",
    sniff=lambda document: triton.sniff(document) and not any(tool.sniff(document) for tool in _TOOLS),
    is_asked_for=lambda document, options: options.get("format") == "triton" and triton.fits(document),
    read=triton.read,
    options=("unit", "axis_columns"),
)
TABLE = Reader(
    id="timings-table",
    title="Timings table (CSV or JSON Lines)",
    sniff=lambda document: table.sniff(document) and not any(r.sniff(document) for r in (*_TOOLS, TRITON)),
    is_asked_for=table.has_time_column,
    is_generic=True,
    read=table.read,
    options=("unit", "time_column", "name_column", "axis_columns"),
)
READERS = {reader.id: reader for reader in (TABLE, *_HARNESSES, TRITON, *_TOOLS)}


def read_import(snapshot: Snapshot) -> TimingFile:
    """An archived import's timings. Raises ValueError if it cannot be read."""
    [entry] = snapshot.entries
    content, options = snapshot.read(entry), snapshot.options
    reader = READERS[options["format"]]
    if reader in (TABLE, TRITON) and not options.get("format_was_given"):
        reader = _corrected_format(Document(Path(entry.url), content), reader, options)
    return reader.read(content, options)


def benchmark_name(path: Path) -> str:
    """The name of a benchmark whose file gives none. Triton names its CSV after the plot."""
    name = path.name.removesuffix(".gz").removesuffix(".zst")
    return printable(Path(name).stem)[:MAX_LABEL].strip() or "unnamed"


def _corrected_format(document: Document, stored: Reader, options: Options) -> Reader:
    """Version 0.2 archived other tools' tables as a plain table or as Triton's. Find the right format."""
    reader = next(iter(matching(document, READERS, {"time_column": options.get("time_column")})), None)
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
