"""Opening the published database for reading, and running queries on it."""

import copy
import json
import os
import re
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import duckdb

from ..errors import InputError, KernelhouseError
from . import address_space, read_only
from .home import Home

if TYPE_CHECKING:
    import polars as pl


SCHEMA_VERSION = 3
Row = dict[str, Any]

_connections: weakref.WeakSet[duckdb.DuckDBPyConnection] = weakref.WeakSet()


class Stamp(NamedTuple):
    """Digests of what a database was built from."""

    archive: str
    code: str


class OutdatedError(KernelhouseError):
    """The file has an earlier schema. `warehouse.opening.open_database` can read it."""


def connect(path: str | Path = ":memory:", **config: Any) -> duckdb.DuckDBPyConnection:
    """A connection that never installs extensions from the network."""
    config = {"autoinstall_known_extensions": False, **address_space.fit(), **config}
    connection = duckdb.connect(path, config=config)
    connection.execute("SET enable_progress_bar = false")
    _connections.add(connection)
    return connection


def _spill_folder(home: Home) -> str:
    """Where a query that outgrows its memory may write. DuckDB makes that folder, but not its parent."""
    parent = home.cache if os.access(home.cache, os.W_OK) else Path(tempfile.gettempdir())
    return str(parent / f"spill-{os.urandom(6).hex()}")


def interrupt_all() -> None:
    """Stop every query that this process is running."""
    for connection in list(_connections):
        with suppress(duckdb.Error):
            connection.interrupt()


def literal(text: str | Path) -> str:
    """`text` as an SQL string, for the few statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def read_parquet(files: Iterable[Path]) -> str:
    """The SQL that reads exactly these files, whatever characters their paths hold."""
    paths = (literal(as_pattern(str(file))) for file in files)
    return f"read_parquet([{', '.join(paths)}], hive_partitioning = false)"


def as_pattern(path: str) -> str:
    pattern = re.sub(r"[*?\[]", r"[\g<0>]", path)
    if pattern != path and "\\" in path:
        raise InputError(
            f"DuckDB cannot read {path}, as it holds both \\ and one of *?[. Use another folder."
        )
    return pattern


@dataclass(frozen=True)
class Query:
    """A query that has not run yet. Only `frame` imports polars."""

    database: "Database"
    sql: str
    parameters: Mapping[str, Any] | Sequence[Any] = field(default_factory=dict)

    def table(self) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
        """Column names and streamed rows, with JSON decoded. Read them before the next query."""
        result = self.database.connection.execute(self.sql, self.parameters)
        names = [column[0] for column in result.description]
        nested = [str(column[1]) == "JSON" for column in result.description]
        rows = (row for batch in iter(lambda: result.fetchmany(10_000), []) for row in batch)
        return names, _decoded(rows, nested) if any(nested) else rows

    def rows(self) -> list[Row]:
        with self.database.lock:
            names, rows = self.table()
            return [dict(zip(names, row, strict=True)) for row in rows]

    def column(self) -> list[Any]:
        with self.database.lock:
            return [row[0] for row in self.table()[1]]

    def frame(self) -> "pl.DataFrame":
        with self.database.lock:
            frame: pl.DataFrame = self.database.connection.sql(self.sql, params=self.parameters).pl()
            return frame


class Database:
    """The warehouse as it was when opened: a refresh does not change it, and it blocks none.

    Threads may share one. `path` opens a file other than the home's database.
    """

    def __init__(self, home: Home | None, path: Path | None = None) -> None:
        path = path or (home or Home()).database
        if not path.exists():
            raise InputError(
                f"There is no warehouse at {path}. Make one with `kernelhouse run --sample`, "
                "or point KERNELHOUSE_HOME at yours."
            )
        self.export_checksum: str | None = None
        """The checksum of the Parquet snapshot that this was loaded from, if any."""
        self.caveats: list[str] = []
        """What qualifies every answer, such as that the archive is newer."""
        self._library = Home(path.parent).library
        self.lock, self._settings_locked = threading.RLock(), False
        # Attached, since DuckDB would hand `connect(path)` a replaced file that is still open elsewhere.
        self.connection = connect(temp_directory=_spill_folder(home) if home else "")
        try:
            self.connection.execute(f"ATTACH {literal(path)} AS warehouse (READ_ONLY)")
            self._use_warehouse()
            [(version, *stamp)] = self.connection.execute("FROM core.format").fetchall()
        except duckdb.Error as error:
            Home(path.parent).require_usable_path()
            raise KernelhouseError(
                f"{path} cannot be opened: {error}\n"
                "Close any program that has it open for writing, or make it anew with `kernelhouse rebuild`."
            ) from None
        if version > SCHEMA_VERSION:
            raise KernelhouseError(f"{path} has schema version {version}. Upgrade kernelhouse to read it.")
        if version < SCHEMA_VERSION:
            self.connection.close()
            raise OutdatedError(f"{path} has schema version {version}. Run `kernelhouse rebuild`.")
        self.stamp = Stamp(*stamp)
        self.converted_file = None if home else os.open(path, os.O_RDONLY)
        """A descriptor of a file that is no home's, which outlasts the file's deletion."""
        self._release = weakref.finalize(self, _close_file, self.converted_file)

    def _use_warehouse(self) -> None:
        self.connection.execute("USE warehouse")
        if self._library.is_dir():
            folder = literal(as_pattern(str(self._library)))
            self.connection.execute(f"SET VARIABLE kernelhouse_library = {folder}")

    def sql(self, sql: str, **parameters: Any) -> Query:
        return Query(self, sql, parameters)

    def file(self, script: Path, /, **parameters: Any) -> Query:
        """The query in a `.sql` file."""
        return self.sql(script.read_text(encoding="utf-8"), **parameters)

    @contextmanager
    def users_sql(self, sql: str, parameters: Mapping[str, Any] | Sequence[Any] = ()) -> Iterator[Query]:
        """A query that may read the user's files, but write none. What it creates or sets ends with it."""
        with self.lock:
            read_only.check(self.connection, sql)
            if not self._settings_locked:
                read_only.lock_settings(self.connection)
                self._settings_locked = True
            session = copy.copy(self)
            with read_only.restoring_settings(self.connection, sql), self.connection.cursor() as cursor:
                _connections.add(cursor)
                session.connection = cursor
                session._use_warehouse()
                yield Query(session, sql, parameters)

    def close(self) -> None:
        with self.lock:
            self.connection.close()
            self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _close_file(descriptor: int | None) -> None:
    if descriptor is not None:
        os.close(descriptor)


def _decoded(rows: Iterator[tuple[Any, ...]], nested: list[bool]) -> Iterator[tuple[Any, ...]]:
    for row in rows:
        yield tuple(json.loads(v) if n and v is not None else v for v, n in zip(row, nested, strict=True))
