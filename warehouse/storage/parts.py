"""Normalizing one part of a series of snapshots, and writing only the rows that it did not have before.

Each distinct row is written once, with a `record` number. A *span* says from which snapshot to which a record
was there. A part's spans stay open until a snapshot lacks them.
"""

import gc
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa

from ..errors import KernelhouseError
from ..model.sink import ManifestRow, Sink
from ..model.snapshots import Snapshot
from .tables import COLUMNS, TableWriter, to_arrow

Normalize = Callable[[Snapshot, Sink], None]
Span = tuple[bytes, str | None, str | None, int | None]
"""A record's checksum, with the endpoint and URL where it was seen, or its rank on a board."""

# A record is its snapshot's number, its part's place there and its own place, so records sort as they
# were read, however the work was divided.
_ROW_BITS, _PART_BITS = 25, 16


@dataclass
class Change:
    """A snapshot in which a part is new, different, or back after an absence."""

    snapshot: Snapshot
    """Cut down to the part's files."""
    place: int
    previous: int
    """The last snapshot that had the part; 0 if none did."""
    unbroken: bool
    """Whether `previous` is the snapshot just before this one."""
    repeated_by: list[str] = field(default_factory=list)
    """The ids of the snapshots after it in which the part stayed the same."""


@dataclass
class Task:
    """The changes of one part, oldest first."""

    part: str
    spans: list[tuple[Any, ...]]
    """Its open spans before the first change."""
    changes: list[Change] = field(default_factory=list)

    @property
    def size_bytes(self) -> int:
        return sum(file.size for change in self.changes for file in change.snapshot.entries)


@dataclass
class Outcome:
    spans: dict[str, pa.Table] = field(default_factory=dict)
    """Each part's open spans. Their `last_number` is left to the caller."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why a snapshot could not be read, by its id."""
    unread_parts: set[str] = field(default_factory=set)
    """The parts whose last change could not be read."""


def run_tasks(
    normalize: Normalize,
    tasks: Iterable[Task],
    folder: Path,
    given_up: Mapping[tuple[str, int], str],
    announce: Callable[[str, int], object] = lambda *_: None,
) -> Outcome:
    """Write the tasks' new rows into `folder`. `given_up` maps changes to skip to the reason."""
    writers = {table: TableWriter(table, folder / f"{table}.parquet") for table in COLUMNS}
    outcome = Outcome()
    # Rows make no cycles, and the collector would walk every waiting batch again and again.
    gc.disable()
    try:
        for task in tasks:
            spans = {span[:4]: span[4:6] for span in task.spans}
            for change in task.changes:
                announce(task.part, change.snapshot.number)
                rows = _PartRows(writers, change, spans)
                reason = given_up.get((task.part, change.snapshot.number)) or _read(normalize, change, rows)
                if reason:
                    rows.start_again()  # Half a file would mislead.
                    Sink(rows).reject(url := change.snapshot.entries[0].url, reason)
                    with_rest = f" and the rest of the part {task.part}" if task.part else ""
                    for snapshot_id in (change.snapshot.id, *change.repeated_by):
                        outcome.failures[snapshot_id] = f"{url}{with_rest} could not be read: {reason}."
                    if change is task.changes[-1]:
                        outcome.unread_parts.add(task.part)
                spans = rows.close_spans()
                rows.convert()
            outcome.spans[task.part] = to_arrow("spans", [(*s, *value, 0) for s, value in spans.items()])
        for writer in writers.values():
            writer.close()
    finally:
        gc.enable()
    return outcome


def _read(normalize: Normalize, change: Change, rows: "_PartRows") -> str | None:
    """Normalize a part. Returns why its files could not be read, or None. Other errors are raised."""
    try:
        normalize(change.snapshot, Sink(rows))
        rows.convert()
    except MemoryError:
        return "it needs more memory than there is"
    except (KernelhouseError, OSError):
        raise
    except Exception as error:
        return f"the reader failed with {error!r}"
    return None


def _checksum(content: Any) -> bytes:
    return sha256(orjson.dumps(content)).digest()[:16]


class _PartRows:
    """What `Sink` writes to, for one part of one snapshot."""

    def __init__(self, writers: Mapping[str, TableWriter], change: Change, spans: dict[Any, Any]) -> None:
        self._writers, self._change, self._before = writers, change, spans
        self._last = ((change.snapshot.number << _PART_BITS) + change.place) << _ROW_BITS
        self.start_again()

    def start_again(self) -> None:
        """Forget what was added. A row that was already written has no span, and so does not count."""
        self._records: dict[bytes, int] = {span[0]: value[0] for span, value in self._before.items()}
        self._seen: dict[Span, int] = {}
        for writer in self._writers.values():
            writer.discard_unconverted()

    def convert(self) -> None:
        """Raises if a row holds a value that its table cannot."""
        for writer in self._writers.values():
            writer.convert()

    def add(self, table: str, *row: Any) -> None:
        checksum = _checksum((table, row))
        if (record := self._records.get(checksum)) is None:
            record = self._records[checksum] = self._write(table, row)
        self._seen[checksum, None, None, None] = record

    def add_manifest(self, manifest: ManifestRow) -> None:
        digest, _, _, metadata = manifest
        checksum = _checksum((digest, metadata))
        if (record := self._records.get(checksum)) is None:
            record = self._records[checksum] = self._write("manifests", (*manifest, self._last + 1))
        self._seen[checksum, None, None, None] = record

    def add_run(
        self, row: tuple[Any, ...], manifests: Sequence[ManifestRow], checksum: bytes | None
    ) -> bytes:
        # The run's digest covers its manifests, all but their metadata.
        checksum = checksum or _checksum((row, manifests[0][3], manifests[-1][3]))
        if checksum not in self._records:
            self._records[checksum] = record = self._write("runs", row)
            writer = self._writers["manifests"]
            for manifest in manifests:
                self._last += 1
                writer.add((*manifest, record, self._last))
        return checksum

    def has_run(self, checksum: bytes) -> bool:
        return checksum in self._records

    def add_sighting(self, checksum: bytes, endpoint: str, url: str, board_rank: int | None) -> None:
        self._seen[checksum, endpoint, url, None] = record = self._records[checksum]
        if board_rank is not None:
            self._seen[checksum, None, None, board_rank] = record

    def close_spans(self) -> dict[Span, tuple[int, int]]:
        """Write the spans that have ended. Returns the record and first snapshot of each open one."""
        change, before = self._change, self._before
        for span, value in before.items():
            if not change.unbroken or span not in self._seen:
                self._writers["spans"].add((None, *span[1:], *value, change.previous))
        kept, number = before if change.unbroken else {}, change.snapshot.number
        return {span: kept.get(span) or (record, number) for span, record in self._seen.items()}

    def _write(self, table: str, row: tuple[Any, ...]) -> int:
        self._last += 1
        self._writers[table].add((*row, self._last))
        return self._last
