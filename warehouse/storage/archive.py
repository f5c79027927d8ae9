"""The archive: a record of each snapshot, and the bytes that it lists. Append-only, and the only truth."""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import KernelhouseError
from ..markup import printable
from ..model.addresses import public
from ..model.snapshots import ArchivedFile, Mode, Snapshot
from .blobs import Blobs, DamagedArchiveError
from .durable import write_file

FORMAT_VERSION = 2
# A longer list of files is a blob, so that reading every record stays quick.
_MOST_FILES_IN_A_RECORD = 16
# Shorter text stays in the list, since a blob takes a whole disk block.
_LONGEST_INLINE_TEXT = 256
_HEAD = ("source", "mode", "refresh", "fetched_at", "options")


class Archive:
    """Reads need no lock; call the methods that write inside `Home.writing()`."""

    def __init__(self, root: Path) -> None:
        self.blobs, self.records, self.journals = Blobs(root / "blobs"), root / "snapshots", root / "journals"

    def snapshots(self) -> list[Snapshot]:
        """Every snapshot, oldest first."""
        return [self._load(path) for path in self._record_paths()]

    def digest(self) -> str:
        """Changes whenever a snapshot is added or lost. It reads only the records' names."""
        return _sha256(" ".join(path.name for path in self._record_paths()).encode())[:24]

    def record(self, source: str, mode: Mode, refresh: str, **options: Any) -> "ArchiveRecorder":
        """Begin a snapshot."""
        self.recover()
        now = datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")
        return ArchiveRecorder(self, Snapshot(source, mode, refresh, now, options=options, blobs=self.blobs))

    def append(self, snapshot: Snapshot) -> Snapshot:
        number = max(self._numbers(), default=0) + 1
        fields = {name: getattr(snapshot, name) for name in (*_HEAD, "errors", "notes")}
        fields["entries"] = [_file_fields(file) for file in snapshot.entries]
        if len(snapshot.entries) > _MOST_FILES_IN_A_RECORD:
            fields["entries"] = {
                "sha256": self.blobs.store(_json(fields["entries"])),
                "files": len(snapshot.entries),
                "size_bytes": size_bytes(snapshot),
            }
        content = _json({"format_version": FORMAT_VERSION, "number": number, **fields})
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
                entries = list(map(_file, lines[1:]))
                self.append(Snapshot(**lines[0], entries=entries, errors=["The fetch was interrupted."]))
            journal.unlink()
            self.blobs.remove_unfinished()

    def damage(self) -> Iterator[str]:
        """One line for each file that is missing or no longer matches its checksum."""
        numbers = self._numbers()
        for number in sorted(set(range(1, max(numbers, default=0))) - numbers):
            yield f"{self.records}/{number:06d}-*.json is missing. Restore it from a backup."
        needed: set[str] = set()
        for path in self._record_paths():
            try:
                needed.update(file.sha256 for file in self._load(path).entries if file.text is None)
            except DamagedArchiveError as error:
                yield str(error)
        yield from self.blobs.damage(needed)

    def _record_paths(self) -> list[Path]:
        return sorted(self.records.glob("[0-9]" * 6 + "-" + "?" * 32 + ".json"), key=lambda path: path.name)

    def _numbers(self) -> set[int]:
        return {int(path.name.partition("-")[0]) for path in self._record_paths()}

    def _load(self, path: Path) -> Snapshot:
        fields, snapshot_id = _read_record(path), path.stem.partition("-")[2][:12]
        if (version := fields.pop("format_version")) > FORMAT_VERSION:
            raise KernelhouseError(f"{path} has archive format {version}. Upgrade kernelhouse to read it.")
        listed = fields["entries"]
        if isinstance(listed, dict):
            blob = ArchivedFile("files", f"the list of files of {path.name}", listed["sha256"], 0)
            fields["entries"] = _FileList(
                listed["files"], listed["size_bytes"], lambda: json.loads(self.blobs.read(blob, snapshot_id))
            )
        elif len(listed) > _MOST_FILES_IN_A_RECORD:  # Format 1 kept every list in its record.
            size = sum(file["size"] for file in listed)
            fields["entries"] = _FileList(len(listed), size, lambda: _read_record(path)["entries"])
        else:
            fields["entries"] = list(map(_file, listed))
        fields |= {name: list(map(public, fields[name])) for name in ("errors", "notes")}
        return Snapshot(**fields, id=snapshot_id, blobs=self.blobs)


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
        text = content.decode() if len(content) <= _LONGEST_INLINE_TEXT and content.isascii() else None
        sha256 = self._archive.blobs.store(content) if text is None else _sha256(content)
        self.keep(ArchivedFile(printable(name), _storable(url), sha256, len(content), part, text))

    def keep(self, entry: ArchivedFile) -> None:
        if self._head.mode == "fetch":
            self._write_journal(entry)
        self.entries.append(entry)

    def draft(self) -> Snapshot:
        """The snapshot as it would be committed now."""
        errors, notes = list(map(_storable, self.errors)), list(map(_storable, self.notes))
        return replace(self._head, entries=self.entries, options=self.options, errors=errors, notes=notes)

    def commit(self) -> Snapshot:
        snapshot = self._archive.append(self.draft())
        self._journal.unlink(missing_ok=True)
        return snapshot

    def _write_journal(self, entry: ArchivedFile) -> None:
        lines = [_file_fields(entry)]
        if not self.entries:
            lines.insert(0, {name: getattr(self._head, name) for name in _HEAD} | {"options": self.options})
            self._journal.parent.mkdir(parents=True, exist_ok=True)
        with self._journal.open("a") as journal:
            journal.writelines(json.dumps(line) + "\n" for line in lines)


def in_force(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    """The snapshots that count: not withdrawn, and not a sample of a source that is fully fetched."""
    withdrawn = withdrawn_ids(snapshots)
    kept = [s for s in snapshots if s.mode != "withdraw" and s.id not in withdrawn]
    fetched = {s.source for s in kept if s.mode == "fetch" and s.complete}
    return [s for s in kept if not (s.mode == "sample" and s.source in fetched)]


def withdrawn_ids(snapshots: Sequence[Snapshot]) -> set[str]:
    """A withdrawal that was itself withdrawn does not count."""
    withdrawn: set[str] = set()
    for snapshot in reversed(snapshots):
        if snapshot.mode == "withdraw" and snapshot.id not in withdrawn:
            withdrawn.update(snapshot.options["snapshots"])
    return withdrawn


def size_bytes(snapshot: Snapshot) -> int:
    """The size of a snapshot's files, before compression."""
    files = snapshot.entries
    return files.size_bytes if isinstance(files, _FileList) else sum(file.size for file in files)


class _FileList(Sequence[ArchivedFile]):
    """A long list of files, read only when it is needed."""

    def __init__(self, length: int, size_bytes: int, read: Callable[[], list[dict[str, Any]]]) -> None:
        self._length, self.size_bytes, self._read = length, size_bytes, read

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[ArchivedFile]:
        return iter(_files(self._read))

    def __getitem__(self, index: Any) -> Any:
        return _files(self._read)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


@lru_cache(maxsize=2)
def _files(read: Callable[[], list[dict[str, Any]]]) -> list[ArchivedFile]:
    """Only the latest lists are kept: a year of them would fill hundreds of megabytes."""
    return list(map(_file, read()))


def _file(fields: dict[str, Any]) -> ArchivedFile:
    """Clean the URL on reading: earlier releases stored its query, and records are never rewritten."""
    fields["url"] = public(fields["url"])
    return ArchivedFile(**fields)


def _read_record(path: Path) -> Any:
    content = path.read_bytes()
    if _sha256(content)[:32] != path.stem.partition("-")[2]:
        raise DamagedArchiveError(
            f"{path} does not match its checksum. Restore it from a backup, "
            "or move it out of the archive to go on without that snapshot."
        )
    return json.loads(content)


def _storable(text: str) -> str:
    return public(printable(text))


def _file_fields(file: ArchivedFile) -> dict[str, Any]:
    return {name: value for name, value in vars(file).items() if value is not None}


def _json(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
