"""Writing notes on runs. It needs the writer's lock; `api.note` takes it, and publishes."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ...warehouse.errors import InputError
from ...warehouse.markup import printable
from ...warehouse.queries import lookup, wording
from ...warehouse.storage.archive import Archive, in_force
from ...warehouse.storage.database import Database
from ...warehouse.storage.home import Home

KINDS = ("reproduced", "not-reproduced", "comment")
FORMAT_VERSION = 1
LONGEST_TEXT = 10_000


@dataclass
class Note:
    """A note that is in the archive."""

    id: str
    """Withdraw this to remove it."""
    run_digest: str
    kind: str
    text: str
    failures: list[str] = field(default_factory=list)
    """Other snapshots that could not be published."""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def draft(db: Database, run: str, text: str, kind: str) -> dict[str, Any]:
    """The options of a note's snapshot. Raises `InputError` before anything is written."""
    if kind not in KINDS:
        raise InputError(f"A note's kind is {wording.either(KINDS)}, not {kind!r}.")
    if not (text := printable(text).strip()):
        raise InputError("The note is empty. Say what you found.")
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"The note has {len(text):,} characters. Shorten it to {LONGEST_TEXT:,}, or link to the rest."
        )
    version = lookup.run_version(db, run)
    [named] = db.sql(f"SELECT run_key, run_digest FROM core.versions WHERE version = {version:d}").rows()
    return {"note_version": FORMAT_VERSION, **named, "kind": kind, "text": text}


def record(home: Home, options: dict[str, Any], refresh_id: str) -> Note:
    """Archive a note, unless the same one is already in force."""
    archive = Archive(home.archive)
    same = (s for s in in_force(archive.snapshots()) if s.mode == "note" and s.options == options)
    snapshot = next(same, None) or archive.record("notes", "note", refresh_id, **options).commit()
    return Note(snapshot.id, options["run_digest"], options["kind"], options["text"])
