"""The staged rows of one series of snapshots: Parquet files, and an index of their checksums."""

import json
import shutil
import uuid
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ..model.snapshots import Snapshot
from . import workers
from .durable import sha256_of
from .parts import Change, Normalize, Task
from .tables import COLUMNS, SCHEMAS, TableWriter

INDEX = "index.json"
# Files are merged up to about this size, so that a year of fetches is a few of them.
_LARGEST_MERGED_BYTES = 8_000_000


class StagedFile(NamedTuple):
    table: str
    name: str
    rows: int
    size: int
    sha256: str


class PartState(NamedTuple):
    content_id: str
    last_number: int
    open_spans: int
    """How many rows of the file of open spans are this part's."""


@dataclass
class _Index:
    parser_version: str
    snapshots: list[str] = field(default_factory=list)
    last_number: int = 0
    files: list[StagedFile] = field(default_factory=list)
    """If there are open spans, the last file holds them."""
    parts: dict[str, PartState] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


class Series:
    """One source's fetches, its samples, or one import. Change it only inside `Home.writing()`."""

    def __init__(self, folder: Path, parser_version: str) -> None:
        self.folder = folder
        index = _read_index(folder)
        usable = index and index.parser_version == parser_version and not _altered(folder, index)
        self._index = index if index and usable else _Index(parser_version)

    @property
    def failures(self) -> dict[str, str]:
        """Why a snapshot could not be read, by its id."""
        return self._index.failures

    def files(self, table: str) -> list[Path]:
        return [self.folder / file.name for file in self._index.files if file.table == table]

    def count(self, table: str) -> int:
        return sum(file.rows for file in self._index.files if file.table == table)

    def first_rows(
        self, snapshot: Snapshot, most: Mapping[str, int]
    ) -> dict[str, tuple[int, list[dict[str, Any]]]]:
        """How many rows a snapshot has in some tables, and the first of them, up to `most` of each."""
        held: set[int] = set()
        for path in self.files("spans"):
            for batch in pq.ParquetFile(path).iter_batches(columns=["record", "first_number", "last_number"]):
                records, first, last = (column.to_numpy() for column in batch.columns)
                held.update(records[(first <= snapshot.number) & (snapshot.number <= last)].tolist())
        found = {}
        for table, limit in most.items():
            count, rows = 0, []
            for file in map(pq.ParquetFile, self.files(table)):
                for group in range(file.num_row_groups):
                    records = file.read_row_group(group, ["record"])["record"].to_pylist()
                    places = [place for place, record in enumerate(records) if record in held]
                    if wanted := places[: max(limit - count, 0)]:
                        whole = file.read_row_group(group).drop_columns("record")
                        rows += [whole.slice(place, 1).to_pylist()[0] for place in wanted]
                    count += len(places)
            found[table] = count, rows
        return found

    def pending(self, snapshots: Sequence[Snapshot], wanted: set[str]) -> list[Snapshot]:
        """The `wanted` snapshots that are not staged yet.

        Withdrawn snapshots may stay staged. A gap in the middle makes the whole series start again.
        """
        staged = set(self._index.snapshots)
        pending = [s for s in snapshots if s.id in wanted and s.id not in staged]
        if staged <= {s.id for s in snapshots} and all(s.number > self._index.last_number for s in pending):
            return pending
        self._index = _Index(self._index.parser_version)
        return [s for s in snapshots if s.id in wanted]

    def extend(self, snapshots: Sequence[Snapshot], normalize: Normalize, scratch: Path) -> None:
        """Stage the parts of `snapshots` that differ from the snapshot before."""
        spans = self._open_spans()
        index = replace(self._index, parts=dict(self._index.parts), failures=dict(self._index.failures))
        index.snapshots = [*index.snapshots, *(snapshot.id for snapshot in snapshots)]
        index.files = index.files[: -1 if any(part.open_spans for part in index.parts.values()) else None]
        tasks: dict[str, Task] = {}
        for snapshot in snapshots:
            for part, change in _changes(snapshot, index):
                if change is None:
                    if part in tasks:
                        tasks[part].changes[-1].repeated_by.append(snapshot.id)
                    continue
                if part not in tasks:
                    columns = [column.to_pylist() for column in spans[part].columns] if part in spans else []
                    tasks[part] = Task(part, list(zip(*columns, strict=True)))
                tasks[part].changes.append(change)

        self.folder.mkdir(parents=True, exist_ok=True)
        for folder, outcome in workers.run(normalize, list(tasks.values()), scratch):
            spans |= outcome.spans
            index.failures |= outcome.failures
            for part in outcome.unread_parts:  # So that the next fetch tries again.
                index.parts[part] = index.parts[part]._replace(content_id="")
            for path in sorted(folder.glob("*.parquet")):
                shutil.move(path, moved := self._new_path(path.stem))
                index.files.append(_describe(path.stem, moved))
        if self._index.snapshots:
            index.files = [file for table in COLUMNS for file in self._merged(table, index.files)]
        self._write_open_spans(index, spans)
        self._commit(index)

    def fail(self, snapshot: Snapshot, reason: str) -> None:
        """Drop the rows of a series of one snapshot, and keep the reason."""
        self._commit(_Index(self._index.parser_version, [snapshot.id], failures={snapshot.id: reason}))

    def _open_spans(self) -> dict[str, pa.Table]:
        parts, start = self._index.parts, 0
        if not any(part.open_spans for part in parts.values()):
            return {}
        table, spans = pq.ParquetFile(self.folder / self._index.files[-1].name).read(), {}
        for name, part in parts.items():
            spans[name], start = table.slice(start, part.open_spans), start + part.open_spans
        return spans

    def _write_open_spans(self, index: _Index, spans: dict[str, pa.Table]) -> None:
        pieces = [SCHEMAS["spans"].empty_table()]
        for name, part in index.parts.items():
            if (table := spans.get(name)) is not None:
                index.parts[name] = part._replace(open_spans=table.num_rows)
                last = pa.repeat(pa.scalar(part.last_number, pa.int64()), table.num_rows)
                pieces.append(table.set_column(table.num_columns - 1, "last_number", last))
        if (whole := pa.concat_tables(pieces)).num_rows:
            index.files.append(self._write("spans", whole))

    def _merged(self, table: str, files: Sequence[StagedFile]) -> list[StagedFile]:
        """Merge the newest files while they are of like size, so each row is rewritten only a few times."""
        kept = [file for file in files if file.table == table]
        newest = kept[-1:]
        del kept[-1:]
        while kept and kept[-1].size <= 2 * (size := sum(file.size for file in newest)):
            if size + kept[-1].size > _LARGEST_MERGED_BYTES:
                break
            newest.insert(0, kept.pop())
        if len(newest) > 1:
            rows = pa.concat_tables(pq.ParquetFile(self.folder / file.name).read() for file in newest)
            # New rows are written with the quicker codec, and those that last with the tighter one.
            newest = [self._write(table, rows, "zstd")]
        return kept + newest

    def _write(self, table: str, rows: pa.Table, compression: str = "lz4") -> StagedFile:
        writer = TableWriter(table, path := self._new_path(table), compression)
        writer.add_table(rows)
        writer.close()
        return _describe(table, path)

    def _new_path(self, table: str) -> Path:
        return self.folder / f"{table}-{uuid.uuid4().hex[:12]}.parquet"

    def _commit(self, index: _Index) -> None:
        """Nothing is synced: after a crash the checksums fail, and the series is staged again."""
        content = json.dumps(asdict(index)).encode()
        self.folder.mkdir(parents=True, exist_ok=True)
        (aside := self.folder / f"{INDEX}.new").write_bytes(b"%08x %b" % (zlib.crc32(content), content))
        aside.replace(self.folder / INDEX)
        self._index = index
        listed = {INDEX, *(file.name for file in index.files)}
        for path in self.folder.iterdir():
            if path.name not in listed:
                path.unlink()


def damage(folder: Path) -> list[Path]:
    """The files of a staged series that are missing or altered."""
    index = _read_index(folder)
    return _altered(folder, index) if index else [folder / INDEX]


def _altered(folder: Path, index: _Index) -> list[Path]:
    expected = {folder / file.name: file.sha256 for file in index.files}
    return [path for path, sha256 in expected.items() if not path.is_file() or sha256_of(path) != sha256]


def _describe(table: str, path: Path) -> StagedFile:
    return StagedFile(table, path.name, pq.read_metadata(path).num_rows, path.stat().st_size, sha256_of(path))


def _changes(snapshot: Snapshot, index: _Index) -> Iterator[tuple[str, Change | None]]:
    """Add the snapshot's parts to the index. Yield each with its change, or None if it is the same."""
    for place, (name, files) in enumerate(snapshot.parts().items()):
        part = replace(snapshot, entries=files)
        before = index.parts.get(name, PartState("", 0, 0))
        unbroken = before.last_number == index.last_number
        is_same = unbroken and before.content_id == part.content_id
        yield name, None if is_same else Change(part, place, before.last_number, unbroken)
        index.parts[name] = PartState(part.content_id, snapshot.number, before.open_spans)
    index.last_number = snapshot.number


def _read_index(folder: Path) -> _Index | None:
    try:
        checksum, _, content = (folder / INDEX).read_bytes().partition(b" ")
        if int(checksum, 16) != zlib.crc32(content):
            return None
        fields: dict[str, Any] = json.loads(content)
        fields["files"] = [StagedFile(*file) for file in fields["files"]]
        fields["parts"] = {name: PartState(*part) for name, part in fields["parts"].items()}
        return _Index(**fields)
    except (OSError, ValueError, TypeError, KeyError):
        return None
