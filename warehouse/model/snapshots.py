"""A snapshot is the record of one fetch, import, rerun, note or withdrawal. Sources write and read them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, BinaryIO, Literal, Protocol

Mode = Literal["fetch", "import", "sample", "rerun", "note", "withdraw"]


@dataclass(frozen=True)
class ArchivedFile:
    """One reply or file. Its name is a label for its reader, and never becomes a path."""

    name: str
    url: str
    sha256: str
    size: int
    part: str = ""
    """Each part is normalized alone, and only when it differs from the source's last fetch."""
    text: str | None = None
    """The content itself, if it is short enough to be kept here."""


class BlobStore(Protocol):
    """Where the bytes of archived files are kept."""

    def read(self, file: ArchivedFile, snapshot_id: str) -> bytes: ...

    def open(self, file: ArchivedFile, snapshot_id: str) -> BinaryIO: ...

    def still_has(self, file: ArchivedFile, since: float) -> bool: ...


@dataclass(frozen=True)
class Snapshot:
    """One fetch, import or rerun. It holds all that its source needs to normalize it."""

    source: str
    mode: Mode
    refresh: str
    """Shared by the snapshots that one command or Dagster run took."""
    fetched_at: str
    entries: Sequence[ArchivedFile] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    errors: Sequence[str] = ()
    notes: Sequence[str] = ()
    number: int = 0
    id: str = ""
    blobs: BlobStore | None = field(default=None, compare=False)

    @property
    def complete(self) -> bool:
        return not self.errors

    @cached_property
    def content_id(self) -> str:
        """Equal for snapshots that normalize to the same rows."""
        entries = [(entry.name, entry.url, entry.sha256, entry.part) for entry in self.entries]
        return hashlib.sha256(
            json.dumps([self.source, self.mode, self.options, entries], sort_keys=True).encode()
        ).hexdigest()[:24]

    def parts(self) -> dict[str, list[ArchivedFile]]:
        """The entries of each part, in the order in which they were added."""
        parts: dict[str, list[ArchivedFile]] = {}
        for entry in self.entries:
            parts.setdefault(entry.part, []).append(entry)
        return parts

    def read(self, entry: ArchivedFile) -> bytes:
        assert self.blobs
        return self.blobs.read(entry, self.id)

    def open(self, entry: ArchivedFile) -> BinaryIO:
        """The same bytes as a stream, for a file that may be large."""
        assert self.blobs
        return self.blobs.open(entry, self.id)


class Recorder(Protocol):
    """A snapshot being taken."""

    entries: list[ArchivedFile]
    options: dict[str, Any]
    """Whatever `normalize` needs besides the files. It must be JSON."""
    errors: list[str]
    """Why the snapshot is incomplete."""
    notes: list[str]

    def add(self, name: str, url: str, content: bytes, part: str = "") -> None:
        """Archive one reply or file. Its bytes are stored as soon as this returns."""

    def keep(self, entry: ArchivedFile) -> None:
        """Add a file whose bytes an earlier snapshot stored."""
