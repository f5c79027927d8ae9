"""Finding credentials and withdrawn text in older databases and exports."""

from pathlib import Path

import duckdb

from ..model.addresses import public
from ..storage.database import SCHEMA_VERSION, Database, read_parquet
from . import export_files

# Where earlier releases kept a source's URL with its query: in a view, and in the table under it.
_QUOTING_URLS = {
    ("provenance", "sightings"): ("url",),
    ("rejects", "rejects"): ("locator", "reason"),
    ("notices", "notices"): ("detail",),
    ("snapshots", "snapshots"): ("errors", "notes", "failure"),
}
_LISTS = ("errors", "notes")


def scrub(connection: duckdb.DuckDBPyConnection) -> None:
    """Take credentials and withdrawn text out of a temporary copy of an older database or an export."""
    names = "SELECT schema_name || '.' || table_name FROM duckdb_tables()"
    tables = {name for (name,) in connection.execute(names).fetchall()}
    for (view, table), columns in _QUOTING_URLS.items():
        for name in sorted(tables & {f"core.{table}", f"exported.{view}"}):
            for column in columns:
                if changes := _with_credentials(connection, name, column):
                    text = "coalesce(MAP($old, $new)[{0}], {0})".format
                    new = f"[{text('line')} FOR line IN {column}]" if column in _LISTS else text(column)
                    connection.execute(
                        f"UPDATE {name} SET {column} = {new}",
                        {"old": list(changes), "new": list(changes.values())},
                    )
    if "exported.snapshots" in tables:
        connection.execute(
            """UPDATE exported.snapshots e SET options = s.options, errors = s.errors, notes = s.notes
               FROM core.shown_snapshots s WHERE s.snapshot_id = e.snapshot_id"""
        )


def is_leaky(db: Database, folder: Path) -> bool:
    """Whether an earlier export of this home holds credentials, or anything that is now withdrawn."""
    try:
        [withdrawn] = db.sql(
            f"""SELECT count(*) FROM {read_parquet([folder / "snapshots.parquet"])} earlier
                JOIN core.snapshots s USING (snapshot_id)
                WHERE core.is_withdrawn(s.in_force, s.mode)
                  AND (earlier.in_force OR earlier.options <> '{{}}')"""
        ).column()
        if withdrawn or export_files.read_manifest(folder)["schema_version"] == SCHEMA_VERSION:
            return bool(withdrawn)
        return any(
            _with_credentials(db.connection, read_parquet([folder / f"{view}.parquet"]), column)
            for (view, _), columns in _QUOTING_URLS.items()
            for column in columns
        )
    except (duckdb.Error, OSError, ValueError, KeyError):
        return True  # A damaged export cannot be checked.


def _with_credentials(connection: duckdb.DuckDBPyConnection, table: str, column: str) -> dict[str, str]:
    """Map each value of a column that holds credentials to the value without them."""
    if column not in connection.sql(f"FROM {table}").columns:
        return {}
    values = f"SELECT DISTINCT {f'unnest({column})' if column in _LISTS else column} AS text FROM {table}"
    texts = connection.execute(f"FROM ({values}) WHERE regexp_matches(text, '[?#@]')").fetchall()
    return {text: public(text) for (text,) in texts if public(text) != text}
