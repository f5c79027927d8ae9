"""Building a database from staged snapshots. The logic is in `sql/`, `views/` and the marts."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

import duckdb
import pyarrow as pa

from .. import schema
from ..markup import printable
from ..marts import MARTS
from ..marts.library import views as library_views
from ..model.runs import Publisher
from ..model.snapshots import Snapshot
from ..storage import tables
from ..storage.archive import in_force, size_bytes
from ..storage.database import SCHEMA_VERSION, Row, Stamp, connect, literal, read_parquet
from ..storage.series import Series
from ..storage.staging import series_name
from . import integrity
from .memory import with_least_memory

DefineInputs = Callable[[duckdb.DuckDBPyConnection], None]

_HERE = Path(__file__).parent
_SETTINGS = {
    # DuckDB 1.x clients cannot read the default storage format.
    "storage_compatibility_version": "v1.0.0",
    "preserve_insertion_order": False,
    # Two connections work at once, each on its caller's thread. More threads than cores only cost time.
    "threads": 2 if (os.cpu_count() or 1) > 2 else 1,
}
# A whole statement that defines a stored view or macro. Its comments and strings may hold a semicolon.
_DEFINITION = re.compile(r"^CREATE (?:VIEW|MACRO) (?!staged\.)(?:--.*|'[^']*'|[^;])*+;", re.MULTILINE)
_TEXT, _INTEGER, _FLAG = pa.string(), pa.int64(), pa.bool_()
_SNAPSHOT = {
    "number": _INTEGER,
    **dict.fromkeys(("snapshot_id", "source", "mode", "refresh", "fetched_at", "options"), _TEXT),
    **dict.fromkeys(("series", "files", "size_bytes"), _INTEGER),
    **dict.fromkeys(("in_force", "is_about_notes"), _FLAG),
    **dict.fromkeys(("errors", "notes"), pa.list_(_TEXT)),
    "failure": _TEXT,
}


def build(
    path: Path,
    snapshots: Sequence[Snapshot],
    staged: Mapping[str, Series],
    publishers: Iterable[Publisher],
    stamp: Stamp,
    base: Path | None,
    library: Path | None,
) -> list[Row]:
    """Write the database of the archive's `snapshots` to `path`. `staged` has each series in force.

    `base` is a database that the same code built. Its views, macros and manifests are reused.
    Returns the added manifests whose digest is wrong.
    """

    def define_inputs(connection: duckdb.DuckDBPyConnection) -> None:
        connection.register("archived", _snapshot_rows(snapshots, staged))
        connection.register("registered", registered)
        for table in tables.COLUMNS:
            if files := [file for series in staged.values() for file in series.files(table)]:
                connection.execute(f"CREATE VIEW staged.{table} AS FROM {read_parquet(files)}")
            else:
                create_empty(connection, table)

    registered = tables.to_arrow("publishers", [(*astuple(p), 0) for p in publishers])
    manifests = sum(series.count("manifests") for series in staged.values())
    return build_from(define_inputs, path, manifests, stamp, base=base, library=library)


def build_from(
    define_inputs: DefineInputs,
    path: Path,
    manifests: int,
    stamp: Stamp,
    *,
    base: Path | None = None,
    library: Path | None = None,
    check: bool = True,
) -> list[Row]:
    """Build from the tables that `define_inputs` makes. The count of `manifests` sizes the memory limit."""

    def attempt(memory_limit: str) -> list[Row]:
        path.unlink(missing_ok=True)
        if base:
            shutil.copyfile(base, path)
        spill = str(path.with_name("spill"))
        with connect(":memory:", **_SETTINGS, memory_limit=memory_limit, temp_directory=spill) as connection:
            # No log is needed: a build that is interrupted is thrown away.
            connection.execute(f"ATTACH {literal(path)} AS warehouse (RECOVERY_MODE no_wal_writes)")
            connection.execute("ATTACH ':memory:' AS staged; USE warehouse")
            if base:
                _drop_derived_tables(connection)
            else:
                # Merging row groups would write a large table twice. Only small additions need it.
                connection.execute("SET max_vacuum_tasks = 0; CREATE SCHEMA core")
            define_inputs(connection)
            library_views.define(connection, library, has_views=bool(base))
            return _derive(connection, stamp, check, has_views=bool(base))

    return with_least_memory(attempt, manifests)


def create_empty(connection: duckdb.DuckDBPyConnection, table: str) -> None:
    connection.register("no_rows", tables.SCHEMAS[table].empty_table())
    connection.execute(f"CREATE TABLE staged.{table} AS FROM no_rows")


def _drop_derived_tables(connection: duckdb.DuckDBPyConnection) -> None:
    tables = connection.execute("SELECT schema_name, table_name FROM duckdb_tables()").fetchall()
    drops = "".join(
        f'DROP TABLE "{s}"."{name}"; ' for s, name in tables if (s, name) != ("core", "manifests")
    )
    connection.execute(f"BEGIN; {drops} COMMIT; CHECKPOINT")  # The checkpoint frees their blocks for reuse.


def _derive(connection: duckdb.DuckDBPyConnection, stamp: Stamp, check: bool, has_views: bool) -> list[Row]:
    def read(*scripts: Path) -> str:
        """The SQL of scripts in the order of their names, less what a reused database has already."""
        sql = "\n".join(s.read_text(encoding="utf-8") for s in sorted(scripts, key=lambda s: s.name))
        return _DEFINITION.sub("", sql) if has_views else sql

    # Not in a transaction, which could not write to both databases.
    connection.execute(read(_HERE / "sql" / "0_snapshots.sql"))
    with connection.cursor() as second, ThreadPoolExecutor(1) as beside:
        second.execute("USE warehouse")
        copied = beside.submit(_run, second, read(_HERE / "sql" / "manifests.sql"))
        checked = beside.submit(
            lambda: integrity.misnamed_manifests(second, "added_manifests") if check else []
        )
        try:
            _run(connection, read(*_HERE.glob("sql/[1-9]*.sql")))
            copied.result()
            _run(connection, read(*_HERE.glob("views/*.sql"), *MARTS.glob("*/views/*.sql")))
            if not has_views:
                schema.comment(connection)
            misnamed = checked.result()
        except BaseException:
            checked.cancel()
            second.interrupt()
            raise
    connection.execute(
        "CREATE TABLE core.format AS SELECT ? AS schema_version, ? AS archive, ? AS code",
        [SCHEMA_VERSION, *stamp],
    )
    connection.execute("CHECKPOINT")
    return misnamed


def _run(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    connection.begin()
    connection.execute(sql)
    connection.commit()


def _snapshot_rows(snapshots: Sequence[Snapshot], staged: Mapping[str, Series]) -> pa.Table:
    wanted = {snapshot.id for snapshot in in_force(snapshots)}
    failures = {id: reason for series in staged.values() for id, reason in series.failures.items()}
    series_numbers: dict[str | None, int | None] = {None: None}
    about_notes: set[str] = set()
    rows = []
    for s in snapshots:
        if s.mode == "note" or (s.mode == "withdraw" and about_notes >= set(s.options["snapshots"])):
            about_notes.add(s.id)
        options = printable(json.dumps(s.options, ensure_ascii=False))
        rows.append(
            {name: getattr(s, name) for name in ("number", "source", "mode", "refresh", "fetched_at")}
            | {"snapshot_id": s.id, "options": options, "errors": s.errors, "notes": s.notes}
            | {"series": series_numbers.setdefault(series_name(s), s.number)}
            | {"files": len(s.entries), "size_bytes": size_bytes(s), "failure": failures.get(s.id)}
            | {"in_force": s.id in wanted, "is_about_notes": s.id in about_notes}
        )
    return pa.Table.from_pylist(rows, pa.schema(_SNAPSHOT))
