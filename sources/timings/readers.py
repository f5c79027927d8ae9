"""The formats of timing files."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...warehouse.markup import printable
from ..base.reading import Document
from . import google_benchmark, nvbench, table, triton
from .timing import MAX_LABEL, Options, TimingFile


class Reader(NamedTuple):
    id: str
    title: str
    sniff: Callable[[Document], bool]
    read: Callable[[bytes, Options], TimingFile]
    """Raises ValueError if the file as a whole cannot be read."""


TABLE = Reader(
    "timings-table", "Timings table (name and time_us; CSV or JSON Lines)", table.sniff, table.read
)
NVBENCH = Reader("nvbench", "nvbench results (--json)", nvbench.sniff, nvbench.read)
GOOGLE_BENCHMARK = Reader(
    "google-benchmark", "Google Benchmark results (JSON)", google_benchmark.sniff, google_benchmark.read
)
TRITON = Reader("triton", "Triton perf_report (CSV)", triton.sniff, triton.read)
READERS = {reader.id: reader for reader in (TABLE, NVBENCH, GOOGLE_BENCHMARK, TRITON)}


def benchmark_name(path: Path) -> str:
    """Triton names its CSV after the plot, and nothing in the file repeats that."""
    name = path.name.removesuffix(".gz").removesuffix(".zst")
    return printable(Path(name).stem)[:MAX_LABEL].strip() or "unnamed"
