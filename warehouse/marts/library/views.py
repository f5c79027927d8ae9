"""The views over a folder of converted tables. The database holds none of their rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb

from ...errors import KernelhouseError
from ...model.library import SOURCE, VIEWS
from ...storage.database import Database, Row, as_pattern, literal
from ...storage.home import Home
from .folder import read_index

_FILES = {
    **dict.fromkeys(("hardware", "framework", "version", "table_name"), "VARCHAR"),
    **dict.fromkeys(("row_count", "flagged_rows", "version_order"), "BIGINT"),
    **dict.fromkeys(("partial", "is_misfiled"), "BOOLEAN"),
    **dict.fromkeys(("copy_of", "failure", "view_name", "path", "commit_id", "file"), "VARCHAR"),
}
_MODELS = {"model": "VARCHAR", "architecture": "VARCHAR", "config": "JSON"}


class MissingTablesError(KernelhouseError):
    """The database was copied without its home, or the folder was deleted."""


def define(connection: duckdb.DuckDBPyConnection, folder: Path | None, *, has_views: bool) -> None:
    """With `has_views`, the database is a copy of one that had this folder, and needs only its tables."""
    import pyarrow as pa

    index = read_index(folder) if folder else {"files": [], "models": []}
    statements = [location(folder)]
    for name, columns in (("files", _FILES), ("models", _MODELS)):
        declared = ", ".join(f"{column} {kind}" for column, kind in columns.items())
        statements.append(f"CREATE TABLE core.library_{name} ({declared})")
        if index[name]:
            rows = pa.table({column: [row[column] for row in index[name]] for column in columns})
            connection.register(f"indexed_{name}", rows)
            statements.append(f"INSERT INTO core.library_{name} FROM indexed_{name}")
    connection.execute(";".join([*statements, *([] if has_views else _views(index["files"]))]))


def _views(files: Sequence[Row]) -> Iterator[str]:
    for name in ("library_files", "library_models"):
        yield f"CREATE VIEW {name} AS SELECT *, '{SOURCE}' AS source FROM core.{name}"
    # Files with the same columns share the start of their names, so DuckDB need open only one of them.
    starts = defaultdict(set)
    for file in files:
        if file["file"]:
            starts[file["view_name"]].add(file["file"].partition("-")[0])
    for view in sorted({*VIEWS, *starts}):
        name = '"' + view.replace('"', '""') + '"'
        parts = [f"FROM {read(literal(f'{start}-*.parquet'))}" for start in sorted(starts[view])]
        nulls = ", ".join(f"NULL::{kind} AS {column}" for column, kind in VIEWS.get(view, {}).items())
        yield f"CREATE VIEW {name} AS {' UNION ALL BY NAME '.join(parts) or f'SELECT {nulls} LIMIT 0'}"
        if view not in VIEWS:
            yield f"COMMENT ON VIEW {name} IS 'One row per published row, with its own columns.'"


def folder_of(db: Database) -> Path | None:
    """Where the database's tables are read from. None if it has none."""
    found = db.sql("SELECT core.library_folder() FROM core.library_location WHERE name <> ''").column()
    return Path(re.sub(r"\[([*?[])\]", r"\1", found[0])) if found else None


def existing_folder(db: Database) -> Path | None:
    if (folder := folder_of(db)) and not folder.is_dir():
        raise MissingTablesError(f"The library's tables in {folder} are missing. Run `kernelhouse rebuild`.")
    return folder


def has_moved(db: Database, home: Home) -> bool:
    """Whether other clients would look for the tables in another place than this home."""
    if not home.library.is_dir() or not (folder := folder_of(db)) or not folder.is_dir():
        return False
    [parent] = db.sql("SELECT parent FROM core.library_location").column()
    return bool(parent != as_pattern(str(home.library.resolve())))


def read(file: str) -> str:
    """The SQL that reads a file of the folder. `file` is SQL too."""
    return f"read_parquet(core.library_folder() || {file}, hive_partitioning = false)"


def location(folder: Path | None) -> str:
    """The SQL that says where the folder is.

    Other clients need an absolute path. kernelhouse sets the variable, so it works in a moved home.
    """
    parent, name = (as_pattern(str(folder.parent.resolve())), as_pattern(folder.name)) if folder else ("", "")
    return f"""
        CREATE OR REPLACE TABLE core.library_location AS
        SELECT {literal(parent)} AS parent, {literal(name)} AS name;
        CREATE OR REPLACE MACRO core.library_folder() AS
        coalesce(getvariable('kernelhouse_library'), {literal(parent)}) || {literal(f"/{name}/")}"""
