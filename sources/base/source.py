"""What a source is, and what it is handed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...warehouse.markup import printable
from ...warehouse.model.runs import Family, Publisher
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Recorder, Snapshot
from .reading import Document
from .rows import tidy
from .settings import Settings

SAMPLE = Path(__file__).parent.parent / "sample"


class FetchError(Exception):
    """An upstream could not be read. What was fetched before it is kept."""


class NotConfiguredError(Exception):
    """The source is skipped; the message says how to turn it on."""


@dataclass(frozen=True)
class FetchContext:
    """One fetch or import in progress."""

    settings: Settings
    recorder: Recorder
    cache: Path
    """A folder for what only saves time, such as a git mirror."""
    interrupted: Snapshot | None = None
    """The source's last fetch, if it was recent and did not finish."""
    track: Callable[[Sequence[Any]], Iterable[Any]] = iter
    """Wraps a long loop in a progress bar."""


@dataclass(frozen=True)
class ImportOptions:
    """What a file does not say about itself."""

    name: str | None = None
    host: str | None = None
    level: int | None = None
    revision: str | None = None
    precision: str | None = None

    def labels(self, document: Document) -> dict[str, str]:
        """Name and host default to the folder's name, so that two files in one folder pair up."""
        folder = printable(document.path.parent.resolve().name) or "unnamed"
        return {
            "name": printable(self.name or folder),
            "host": tidy(printable(self.host or folder)) or "unnamed",
        }


@dataclass(frozen=True, kw_only=True)
class Source:
    publisher: Publisher
    families: Sequence[Family]
    normalize: Callable[[Snapshot, Sink], None]
    """Pure: it reads its snapshot and nothing else."""
    fetch: Callable[[FetchContext], None] | None = None
    sample: Callable[[Recorder], None] | None = None
    """Adds the bundled sample, which gives way to the first complete fetch."""
    offline: bool = False
    """Its fetch needs no network, so it runs beside the samples."""
    formats: Sequence[str] = ()
    """The kinds of file that it imports, in words."""
    sniff: Callable[[Document], str | None] = lambda _: None
    """Which of `formats` a file is in, if any."""
    annotate: Callable[[Document, ImportOptions, FetchContext], None] = lambda *_: None
    """Adds to an import's snapshot whatever `normalize` needs besides the file."""

    @property
    def name(self) -> str:
        return self.publisher.name
