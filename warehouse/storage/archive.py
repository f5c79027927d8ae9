"""The raw archive: bytes stored by SHA-256, and a record of each fetch. Append-only, and the only truth."""

import hashlib
import json
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..errors import KernelhouseError
from ..markup import printable
from ..model.snapshots import ArchivedFile, Mode, Snapshot
from .durable import UNFINISHED, sha256_of, write_file

FORMAT_VERSION = 1


class DamagedArchiveError(KernelhouseError):
    """A file of the archive is missing, or is not what was stored."""


class Archive:
    """Reads need no lock; call the methods that write inside `Home.writing()`."""

    def __init__(self, root: Path) -> None:
        self.blobs, self.records, self.journals = root / "blobs", root / "snapshots", root / "journals"

    def snapshots(self) -> list[Snapshot]:
        """Every snapshot, oldest first."""
        return [self._load(path) for path in self._record_paths()]

    def record(self, source: str, mode: Mode, refresh: str, **options: Any) -> "ArchiveRecorder":
        self.recover()
        now = datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")
        return ArchiveRecorder(self, Snapshot(source, mode, refresh, now, options=options, blobs=self))

    def store(self, content: bytes) -> str:
        sha256 = _sha256(content)
        path = _blob_path(self.blobs, sha256)
        # Comparing mends a damaged blob whenever upstream still serves it.
        if not path.is_file() or path.read_bytes() != content:
            write_file(path, content)
        return sha256

    def read(self, file: ArchivedFile, snapshot_id: str) -> bytes:
        path = _blob_path(self.blobs, file.sha256)
        if not path.is_file() or _sha256(content := path.read_bytes()) != file.sha256:
            raise DamagedArchiveError(
                f"{path} is missing or damaged. It holds {file.url}. Restore it from a backup, "
                f"or leave its snapshot out with `kernelhouse withdraw {snapshot_id}`."
            )
        return content

    def append(self, snapshot: Snapshot) -> Snapshot:
        number = max(self._numbers(), default=0) + 1
        fields = asdict(replace(snapshot, number=number, blobs=None))
        del fields["id"], fields["blobs"]
        content = _json({"format_version": FORMAT_VERSION, **fields})
        # The name carries the checksum, so a record needs no second file to be verified.
        path = self.records / f"{number:06d}-{_sha256(content)[:32]}.json"
        write_file(path, content)
        return self._load(path)

    def recover(self) -> None:
        """Keep what a killed fetch had got, as an incomplete snapshot."""
        for journal in sorted(self.journals.glob("*.jsonl")):
            # The last piece is empty, or the line that the kill cut short.
            lines = [json.loads(line) for line in journal.read_bytes().split(b"\n")[:-1]]
            if len(lines) > 1 and all(s.fetched_at != lines[0]["fetched_at"] for s in self.snapshots()):
                entries = [ArchivedFile(**line) for line in lines[1:]]
                self.append(Snapshot(**lines[0], entries=entries, errors=["The fetch was interrupted."]))
            journal.unlink()
            for leftover in self.blobs.glob(f"*/.*{UNFINISHED}"):
                leftover.unlink()

    def damage(self) -> Iterator[str]:
        """One line for each file that is missing or no longer matches its checksum."""
        numbers = self._numbers()
        for number in sorted(set(range(1, max(numbers, default=0))) - numbers):
            yield f"{self.records}/{number:06d}-*.json is missing. Restore it from a backup."
        needed: set[str] = set()
        for path in self._record_paths():
            try:
                needed.update(entry.sha256 for entry in self._load(path).entries)
            except DamagedArchiveError as error:
                yield str(error)
        stored = {path.name for path in self.blobs.glob("*/[!.]*")}
        for sha256 in sorted(needed | stored):
            path = _blob_path(self.blobs, sha256)
            if not path.is_file():
                yield f"{path} is missing. Restore it from a backup."
            elif sha256_of(path) != sha256:
                yield f"{path} does not match its checksum. Restore it from a backup."

    def _record_paths(self) -> list[Path]:
        return sorted(self.records.glob("[0-9]" * 6 + "-" + "?" * 32 + ".json"))

    def _numbers(self) -> set[int]:
        return {int(path.name.partition("-")[0]) for path in self._record_paths()}

    def _load(self, path: Path) -> Snapshot:
        content, checksum = path.read_bytes(), path.stem.partition("-")[2]
        if _sha256(content)[:32] != checksum:
            raise DamagedArchiveError(
                f"{path} does not match its checksum. Restore it from a backup, "
                "or move it out of the archive to go on without that snapshot."
            )
        fields = json.loads(content)
        if (version := fields.pop("format_version")) > FORMAT_VERSION:
            raise KernelhouseError(f"{path} has archive format {version}. Upgrade kernelhouse to read it.")
        fields["entries"] = [ArchivedFile(**entry) for entry in fields["entries"]]
        return Snapshot(**fields, id=checksum[:12], blobs=self)


class ArchiveRecorder:
    """A snapshot being taken. Bytes are in the archive as soon as `add` returns."""

    def __init__(self, archive: Archive, head: Snapshot) -> None:
        self._archive, self._head = archive, head
        self._journal = archive.journals / f"{uuid.uuid4().hex}.jsonl"
        self.entries: list[ArchivedFile] = []
        self.options: dict[str, Any] = dict(head.options)
        self.errors: list[str] = []
        self.notes: list[str] = []

    def add(self, name: str, url: str, content: bytes, part: str = "") -> None:
        self.keep(
            ArchivedFile(printable(name), printable(url), self._archive.store(content), len(content), part)
        )

    def keep(self, entry: ArchivedFile) -> None:
        """Add an entry whose bytes an earlier snapshot stored."""
        if self._head.mode == "fetch":
            self._write_journal(entry)
        self.entries.append(entry)

    def draft(self) -> Snapshot:
        errors, notes = list(map(printable, self.errors)), list(map(printable, self.notes))
        return replace(self._head, entries=self.entries, options=self.options, errors=errors, notes=notes)

    def commit(self) -> Snapshot:
        snapshot = self._archive.append(self.draft())
        self._journal.unlink(missing_ok=True)
        return snapshot

    def _write_journal(self, entry: ArchivedFile) -> None:
        lines = [asdict(entry)]
        if not self.entries:
            head = {name: getattr(self._head, name) for name in ("source", "mode", "refresh", "fetched_at")}
            lines.insert(0, head | {"options": self.options})
            self._journal.parent.mkdir(parents=True, exist_ok=True)
        with self._journal.open("a") as journal:
            journal.writelines(json.dumps(line) + "\n" for line in lines)


def in_force(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    """Those not withdrawn, less the samples of any source that has been fetched in full."""
    withdrawn: set[str] = set()
    for snapshot in reversed(snapshots):
        if snapshot.mode == "withdraw" and snapshot.id not in withdrawn:
            withdrawn.update(snapshot.options["snapshots"])
    kept = [s for s in snapshots if s.mode != "withdraw" and s.id not in withdrawn]
    fetched = {s.source for s in kept if s.mode == "fetch" and s.complete}
    return [s for s in kept if not (s.mode == "sample" and s.source in fetched)]


def _json(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _blob_path(blobs: Path, sha256: str) -> Path:
    return blobs / sha256[:2] / sha256
