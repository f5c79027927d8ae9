"""Building a temporary database from an old database or a Parquet snapshot, without an archive."""

import tempfile
from functools import partial
from pathlib import Path

import duckdb

from .. import schema
from ..build.builder import DefineInputs, build_from, create_empty
from ..errors import InputError, KernelhouseError
from ..export import export_files, privacy
from ..storage import tables
from ..storage.database import Database, Stamp, connect, literal, read_parquet
from ..storage.home import Home

_SQL = Path(__file__).with_name("sql")


def open_outdated(home: Home) -> Database:
    """A database of an earlier schema that has no archive, or is read-only. The file is not touched."""

    def load(connection: duckdb.DuckDBPyConnection) -> None:
        connection.execute(f"ATTACH {literal(home.database)} AS old (READ_ONLY)")
        [(version,)] = connection.execute("SELECT schema_version FROM old.core.format").fetchall()
        connection.execute((_SQL / f"from_version_{version:d}.sql").read_text(encoding="utf-8"))

    with tempfile.TemporaryDirectory() as temporary:
        path = Path(temporary) / home.database.name
        # The file has about 400 bytes for each manifest.
        _convert(load, path, home.database.stat().st_size // 400)
        with connect(path) as connection:
            privacy.scrub(connection)
        return Database(None, path)


def open_export(folder: Path) -> Database:
    """A Parquet snapshot of any release. Its views have exactly the exported rows, but it has no history."""
    if fault := next(export_files.damage(folder), None):
        raise InputError(fault)
    manifest = export_files.read_manifest(folder)
    if manifest["format_version"] > export_files.FORMAT_VERSION:
        raise KernelhouseError(
            f"{folder} has format version {manifest['format_version']}. Upgrade kernelhouse."
        )
    files = {view: folder / f"{view}.parquet" for view in schema.views() if view in manifest["tables"]}
    with tempfile.TemporaryDirectory() as temporary:
        path = Path(temporary) / "warehouse.duckdb"
        library = folder / export_files.LIBRARY if export_files.LIBRARY in manifest else None
        _convert(partial(_load_export, files=files), path, manifest["tables"]["manifests"]["rows"], library)
        with connect(path) as connection:
            _restore_exported_rows(connection, files)
            privacy.scrub(connection)
        db = Database(None, path)
    db.export_checksum = manifest["checksum"]
    return db


def _convert(load: DefineInputs, path: Path, manifests: int, library: Path | None = None) -> None:
    def define_inputs(connection: duckdb.DuckDBPyConnection) -> None:
        for table in tables.COLUMNS:
            create_empty(connection, table)
        load(connection)

    build_from(define_inputs, path, manifests, Stamp("", ""), check=False, library=library)


def _load_export(connection: duckdb.DuckDBPyConnection, files: dict[str, Path]) -> None:
    for view, file in files.items():
        connection.execute(f"CREATE TEMP VIEW exported_{view} AS FROM {read_parquet([file])}")
    connection.execute((_SQL / "from_export.sql").read_text(encoding="utf-8"))
    for table in ("families", "problems", "groups"):
        shared = ", ".join(
            f'"{c}"' for c in schema.columns(connection, f"exported_{table}") if c in tables.COLUMNS[table]
        )
        connection.execute(
            f"INSERT INTO staged.{table} BY NAME SELECT {shared}, 0 AS record FROM exported_{table}"
        )
    if "paired_intervals" in files:
        pairs = "SELECT run_digest, other_digest, ratio_low, ratio_high, 0 FROM exported_paired_intervals"
        connection.execute(f"INSERT INTO staged.pairs {pairs}")


def _restore_exported_rows(connection: duckdb.DuckDBPyConnection, files: dict[str, Path]) -> None:
    """Replace the rebuilt views with the exported rows, which may depend on rows that were left out."""
    connection.execute("CREATE SCHEMA exported")
    for view, file in files.items():
        connection.execute(f"CREATE TEMP VIEW exported_{view} AS FROM {read_parquet([file])}")
        ours, theirs = schema.columns(connection, view), schema.columns(connection, f"exported_{view}")
        # A view that has gained a column since is left as the build derived it.
        if view != "manifests" and set(ours) <= set(theirs):
            select = ", ".join(f'"{column}"::{kind} AS "{column}"' for column, kind in ours.items())
            connection.execute(f"CREATE TABLE exported.{view} AS SELECT {select} FROM exported_{view}")
            connection.execute(f'CREATE OR REPLACE VIEW "{view}" AS FROM exported.{view}')
    connection.execute((_SQL / "after_export.sql").read_text(encoding="utf-8"))
    connection.execute((_SQL.parents[1] / "build/views/90_search.sql").read_text(encoding="utf-8"))
    schema.comment(connection)
