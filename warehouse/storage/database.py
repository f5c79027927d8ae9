"""Opening the published database for reading, and running queries on it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import duckdb

from ..errors import InputError, KernelhouseError
from .home import Home

if TYPE_CHECKING:
    import polars as pl

SCHEMA_VERSION = 1
Row = dict[str, Any]

# Statements that reach outside the read-only database.
_REFUSED = {"ATTACH", "COPY", "COPY_DATABASE", "DETACH", "EXPORT", "LOAD"}


def connect(path: str | Path = ":memory:", **config: Any) -> duckdb.DuckDBPyConnection:
    """A connection that never installs extensions from the network."""
    connection = duckdb.connect(path, config={"autoinstall_known_extensions": False, **config})
    connection.execute("SET enable_progress_bar = false")
    return connection


def literal(text: str | Path) -> str:
    """`text` as an SQL string, for the few statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


@dataclass(frozen=True)
class Query:
    """An answer not yet fetched. Rows cost no import; a frame costs that of polars."""

    connection: duckdb.DuckDBPyConnection
    sql: str
    parameters: Mapping[str, Any] | Sequence[Any] = field(default_factory=dict)

    def table(self) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
        """Column names, and rows as they come. JSON columns are decoded."""
        result = self.connection.execute(self.sql, self.parameters)
        names = [column[0] for column in result.description]
        nested = [str(column[1]) == "JSON" for column in result.description]
        rows = (row for batch in iter(lambda: result.fetchmany(10_000), []) for row in batch)
        return names, _decoded(rows, nested) if any(nested) else rows

    def rows(self) -> list[Row]:
        names, rows = self.table()
        return [dict(zip(names, row, strict=True)) for row in rows]

    def column(self) -> list[Any]:
        return [row[0] for row in self.table()[1]]

    def frame(self) -> "pl.DataFrame":
        frame: pl.DataFrame = self.connection.sql(self.sql, params=self.parameters).pl()
        return frame


class Database:
    """The warehouse as it was when opened: a refresh does not change it, and it blocks none."""

    def __init__(self, home: Home) -> None:
        if not home.database.exists():
            raise InputError(
                f"There is no warehouse at {home.database}. Make one with `kernelhouse run --sample`, "
                "or point KERNELHOUSE_HOME at yours."
            )
        # Attached, since DuckDB would hand `connect(path)` a replaced file that is still open elsewhere.
        self.connection = connect(temp_directory=str(home.cache / "spill"))
        try:
            self.connection.execute(
                f"ATTACH {literal(home.database)} AS warehouse (READ_ONLY); USE warehouse"
            )
            [version] = self.sql("SELECT schema_version FROM core.format").column()
        except duckdb.Error as error:
            raise KernelhouseError(
                f"{home.database} cannot be opened: {error}\n"
                "Close any program that has it open for writing, or make it anew with `kernelhouse rebuild`."
            ) from None
        if version > SCHEMA_VERSION:
            raise KernelhouseError(
                f"{home.database} has schema version {version}. Upgrade kernelhouse to read it."
            )

    def sql(self, sql: str, **parameters: Any) -> Query:
        return Query(self.connection, sql, parameters)

    def file(self, script: Path, /, **parameters: Any) -> Query:
        """The query in a `.sql` file."""
        return self.sql(script.read_text(encoding="utf-8"), **parameters)

    def users_sql(self, sql: str, parameters: Mapping[str, Any] | Sequence[Any] = ()) -> Query:
        statements = self.connection.extract_statements(sql)
        if not statements:
            raise InputError("The query is empty. Try: SELECT * FROM leaderboard LIMIT 5")
        if refused := _REFUSED.intersection(statement.type.name for statement in statements):
            raise InputError(
                f"{refused.pop()} is not allowed in a read-only query. "
                "Use `--format csv` or `kernelhouse export`, or ATTACH the warehouse from your own database."
            )
        return Query(self.connection, sql, parameters)

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _decoded(rows: Iterator[tuple[Any, ...]], nested: list[bool]) -> Iterator[tuple[Any, ...]]:
    for row in rows:
        yield tuple(json.loads(v) if n and v is not None else v for v, n in zip(row, nested, strict=True))
