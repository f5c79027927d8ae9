"""Running a reader against a `Sink`, with no database. Tables come back as lists of dicts."""

import io
from collections import defaultdict
from dataclasses import replace
from hashlib import sha256
from types import SimpleNamespace

import pyarrow as pa

from kernelhouse.sources import registry
from kernelhouse.warehouse.model.sink import Sink
from kernelhouse.warehouse.model.snapshots import ArchivedFile, Snapshot
from kernelhouse.warehouse.storage.tables import COLUMNS


class InMemory:
    """Takes the place of the archive, whose files would cost more than the reading."""

    def __init__(self, **options):
        self.options, self.notes, self.entries, self.contents = options, [], [], {}

    def add(self, name, url, content, part=""):
        self.entries.append(ArchivedFile(name, url, sha256(content).hexdigest(), len(content), part))
        self.contents[self.entries[-1]] = content

    def open(self, file, _):
        return io.BytesIO(self.read(file, _))

    def read(self, file, _):
        return self.contents[file]


def normalized(reader, recorder):
    """The rows of a source's or format's own reader, without the registry's net under it."""
    snapshot = Snapshot("any", "import", "", "", recorder.entries, recorder.options, blobs=recorder)
    return _tables(reader.normalize, [snapshot])


def tables_of(snapshot):
    """The rows of an archived snapshot, read one part at a time as staging does."""
    parts = defaultdict(list)
    for entry in snapshot.entries:
        parts[entry.part].append(entry)
    return _tables(registry.normalize, [replace(snapshot, entries=entries) for entries in parts.values()])


def _tables(normalize, snapshots):
    tables = defaultdict(list)
    rows = SimpleNamespace(
        add=lambda table, *row: tables[table].append(row),
        add_manifest=tables["manifests"].append,
        has_run=lambda _: False,
        add_sighting=lambda *_: None,
        add_run=lambda row, manifests, *_: (
            tables["runs"].append(row),
            tables["manifests"].extend(manifests),
        ),
    )
    for snapshot in snapshots:
        normalize(snapshot, Sink(rows))
    # Through Arrow, so that a value that staging could not store fails here too.
    return {name: _as_stored(name, table) for name, table in tables.items() if table}


def _as_stored(name, rows):
    columns = [(column, kind) for column, kind in COLUMNS[name].items() if column not in ("owner", "record")]
    return pa.array(rows, pa.struct(columns)).to_pylist()
