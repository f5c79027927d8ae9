"""Building the warehouse from staged snapshots. The logic is in `sql/`, `views/` and the marts."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa

from .. import schema
from ..errors import KernelhouseError
from ..markup import printable
from ..marts import MARTS
from ..model.snapshots import Snapshot
from ..storage import staging, tables
from ..storage.database import SCHEMA_VERSION, connect, literal
from ..storage.home import Home
from .publishing import publish

_HERE = Path(__file__).parent
_SETTINGS = {
    # DuckDB 1.x clients cannot read the default storage format.
    "storage_compatibility_version": "v1.0.0",
    "preserve_insertion_order": False,
    "threads": 2,
    # Else the last checkpoint may write a whole table again, only to merge two row groups.
    "max_vacuum_tasks": 0,
}
# DuckDB would fill most of the machine with pages it has finished with. Past this it spills to disk.
_BASE_MEMORY_BYTES, _BYTES_PER_RECORD = 300_000_000, 800


def build(home: Home, snapshots: Sequence[Snapshot], staged: Mapping[str, Path]) -> None:
    """Build aside and publish. `staged` maps the id of each snapshot in force to its tables."""
    path = home.scratch / home.database.name
    records = sum(staging.count(folder, "runs") for folder in set(staged.values()))
    memory = {
        "memory_limit": f"{_BASE_MEMORY_BYTES + _BYTES_PER_RECORD * min(records, 4_000_000)}B",
        "temp_directory": str(home.scratch / "spill"),
    }
    try:
        with connect(path, **_SETTINGS, **memory) as connection:
            _register(connection, snapshots, staged, home.scratch)
            connection.execute("CREATE SCHEMA core")
            with connection.cursor() as second, ThreadPoolExecutor(1) as beside:
                manifests = beside.submit(_run, second, _HERE.glob("sql/manifests.sql"))
                _run(connection, _HERE.glob("sql/[0-9]*.sql"))
                manifests.result()
            _run(connection, _HERE.glob("views/*.sql"))
            _run(connection, MARTS.glob("*/views/*.sql"))
            connection.execute(f"CREATE TABLE core.format AS SELECT {SCHEMA_VERSION} AS schema_version")
            schema.comment(connection)
            connection.execute("CHECKPOINT")
    except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise KernelhouseError(
            f"The warehouse could not be written, so the last one stands: {error}\n"
            f"Check that {home.root} has free space, then run `kernelhouse rebuild`."
        ) from None
    publish(path, home)


def _run(connection: duckdb.DuckDBPyConnection, scripts: Iterable[Path]) -> None:
    for script in sorted(scripts, key=lambda script: script.name):
        connection.execute(script.read_text(encoding="utf-8"))


def _register(
    connection: duckdb.DuckDBPyConnection,
    snapshots: Sequence[Snapshot],
    staged: Mapping[str, Path],
    scratch: Path,
) -> None:
    """Make `archived` and a `staged.<table>` view of each table.

    Each staged row gains its `content`, the number of the last snapshot that held it, and a
    `record` number that grows from the oldest row to the newest.
    """
    contents = {staged[s.id]: s.number for s in snapshots if s.id in staged}
    rows = [
        (
            s.number,
            s.id,
            s.source,
            s.mode,
            s.refresh,
            s.fetched_at,
            contents[staged[s.id]] if s.id in staged else None,
            len(s.entries),
            sum(entry.size for entry in s.entries),
            printable(json.dumps(s.options, ensure_ascii=False)),
            s.errors,
            s.notes,
        )
        for s in snapshots
    ]
    text, integer = pa.string(), pa.int64()
    columns = {
        "number": integer,
        **dict.fromkeys(("snapshot_id", "source", "mode", "refresh", "fetched_at"), text),
        **dict.fromkeys(("content", "files", "size_bytes"), integer),
        "options": text,
        **dict.fromkeys(("errors", "notes"), pa.list_(text)),
    }
    connection.register("archived", pa.Table.from_struct_array(pa.array(rows, pa.struct(columns))))

    connection.execute("ATTACH ':memory:' AS staged")
    for table in tables.COLUMNS:
        # DuckDB needs one file at least to learn the columns.
        tables.write_empty(table, empty := scratch / f"{table}.parquet")
        files = [(empty, 0)] + [
            (file, contents[folder])
            for folder in sorted(contents, key=contents.__getitem__)
            for file in staging.files(folder, table)
        ]
        paths = ", ".join(literal(_not_a_glob(file)) for file, _ in files)
        connection.execute(f"""
            CREATE VIEW staged.{table} AS
            SELECT {[content for _, content in files]}[file_index::BIGINT + 1] AS content,
                   (file_index::BIGINT << 32) + file_row_number AS record, *
            FROM read_parquet([{paths}], hive_partitioning = false)
        """)


def _not_a_glob(path: Path) -> str:
    return re.sub(r"[*?\[]", r"[\g<0>]", str(path))
