"""`Source` and `Format`, which each source declares, and the context and options that they get."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...warehouse.errors import InputError
from ...warehouse.markup import printable
from ...warehouse.model.runs import Family, Publisher
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Recorder, Snapshot
from .reading import Document, tidy
from .settings import Setting, Settings
from .sniffing import Sniffer

SAMPLE = Path(__file__).parent.parent / "sample"

Normalize = Callable[[Snapshot, Sink], None]
"""Turns a snapshot into runs. It reads that snapshot and nothing else."""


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
    earlier: Sequence[Snapshot] = ()
    """The source's fetches that are in force, oldest first."""
    scratch: Path | None = None
    """A folder that is emptied afterwards, even after a kill."""


@dataclass(frozen=True)
class ImportOptions:
    """The options of an import: what a file does not say about itself."""

    name: str | None = None
    host: str | None = None
    level: int | None = None
    revision: str | None = None
    precision: str | None = None
    commit: str | None = None
    gpu: str | None = None
    unit: str | None = None
    time_column: str | None = None
    name_column: str | None = None
    axis_columns: Sequence[str] | None = None

    def labels(self, document: Document) -> dict[str, str]:
        """Name and host default to the folder's name, so that two files in one folder pair up."""
        folder = printable(document.path.parent.resolve().name) or "unnamed"
        return {
            "name": printable(self.name or folder),
            "host": tidy(printable(self.host or folder)) or "unnamed",
        }


def flag(option: str) -> str:
    """An option as the command line spells it."""
    return "--axis-column" if option == "axis_columns" else f"--{option.replace('_', '-')}"


def annotate_result_file(document: Document, options: ImportOptions, context: FetchContext) -> None:
    """`Format.annotate` for a harness's result file: refuse any version but 1, and store `--host`."""
    head = document.head if document.has("format_version") else document.read_past_head()
    version = head.get("format_version", head.get("schema_version")) if isinstance(head, dict) else None
    if version is None:
        raise InputError(f"{document.path} has no format_version. Import the file as the harness wrote it.")
    if str(version).strip() not in ("1", "1.0"):
        raise InputError(f"{document.path} has format version {version!r:.40}. Upgrade kernelhouse.")
    if options.host:
        context.recorder.options["host"] = options.host.strip()


@dataclass(frozen=True, kw_only=True)
class Format(Sniffer):
    """A kind of file that users import."""

    normalize: Normalize
    options: Sequence[str] = ()
    """The fields of `ImportOptions` that it uses."""
    annotate: Callable[[Document, ImportOptions, FetchContext], None] = lambda *_: None
    """Adds to the import's snapshot whatever `normalize` needs besides the file. It may raise InputError."""
    pass_over: Callable[[Document], str | None] = lambda _: None
    """Why a file of this format has nothing to import, such as "it holds no results". None if it has."""
    companions: Sequence[str] = ()
    """Names of files beside it that `annotate` reads. They are not listed as passed over."""
    next_step: str | None = None
    """A command to suggest after an import. `{name}` and `{options}` stand for the import's own."""
    aliases: Sequence[str] = ()
    """The titles that archive format 1 stored in place of the id."""
    takes_over: Sequence[str] = ()
    """Other formats' aliases. A file archived under one is read in this format if `sniff` accepts it."""


@dataclass(frozen=True, kw_only=True)
class Source:
    """A publisher of results: how to fetch them, and which files of its kind can be imported."""

    publisher: Publisher
    families: Sequence[Family]
    settings: Sequence[Setting[Any]] = ()
    fetch: Callable[[FetchContext], None] | None = None
    sample: Callable[[Recorder], None] | None = None
    """Adds the bundled sample. The first complete fetch replaces it."""
    normalize: Normalize | None = None
    """Reads what `fetch` and `sample` archived. An import is read by its format."""
    offline: bool = False
    """Its fetch needs no network, so `run --sample` runs it too."""
    formats: Sequence[Format] = ()

    @property
    def name(self) -> str:
        return self.publisher.name
