"""What a read command returns: rows and their caveats. The terminal and `Warehouse` only show it."""

import json
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from ..errors import InputError
from ..storage.database import Query, Row

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Answer:
    rows: list[Row]
    """A caveat about one row is in that row's `caveats` or `remarks` column."""
    caveats: Sequence[str] = ()
    """Sentences about the whole answer. If there are no rows, they say why."""
    query: Query | None = None
    """Gives the first columns their names and types, even if there are no rows."""
    added: Sequence[str] = ()
    """The columns that follow the query's."""
    related: Sequence[Row] = ()
    """Rows of another kind that a table shows too, such as a board's reference times."""
    heading: str | None = None
    """A summary of all the rows, for the top of a table."""

    @classmethod
    def of(cls, query: Query, why_nothing: str, *caveats: str) -> Self:
        """The query's rows with these caveats or, if it has no rows, with `why_nothing`."""
        rows = query.rows()
        return cls(rows, caveats if rows else [why_nothing], query)

    def page(self, limit: int | None = None, offset: int = 0) -> Self:
        """At most `limit` rows, after the first `offset`. A caveat says if any were left out."""
        page = Page(self.rows, limit, offset)
        rows = list(page)
        return replace(self, rows=rows, caveats=[*self.caveats, *page.caveats])

    def columns(self) -> list[str]:
        if self.rows or not self.query:
            return list(self.rows[0]) if self.rows else list(self.added)
        with self.query.database.lock:
            return [*_without_rows(self.query).table()[0], *self.added]

    def frame(self, as_json: Sequence[str] = ()) -> "pl.DataFrame":
        """The query's JSON columns, and those in `as_json`, are JSON text, as they are in the views."""
        import polars as pl

        schema = None
        if self.query:
            types = {"remarks": pl.List(pl.String), "caveats": pl.List(pl.String), "groups": pl.Int64()}
            added = {name: types.get(name, pl.String()) for name in self.added}
            schema = dict(_without_rows(self.query).frame().schema) | added
            as_json = [name for name, kind in schema.items() if kind == pl.String]
        rows = [
            row | {name: json.dumps(row[name]) for name in as_json if isinstance(row[name], dict | list)}
            for row in self.rows
        ]
        return pl.DataFrame(rows, schema or self.columns(), infer_schema_length=None)


class Page:
    """Iterates over one page of a list or a stream. Afterwards, `caveats` says if rows were left out."""

    def __init__(self, rows: Iterable[Any], limit: int | None, offset: int) -> None:
        if offset < 0 or (limit is not None and limit < 1):
            raise InputError(
                f"The limit must be 1 or more, and the offset 0 or more, not {limit} and {offset}."
            )
        self._rows, self._start, self._end = rows, offset, limit and offset + limit
        self.caveats: list[str] = []

    def __iter__(self) -> Iterator[Any]:
        seen = 0
        for seen, row in enumerate(self._rows, 1):
            if self._end and seen > self._end:
                total = f" of {len(self._rows):,}" if isinstance(self._rows, Sized) else ""
                more = f"For more, raise the limit or set the offset to {self._end}."
                self.caveats = [f"These are rows {self._start + 1:,} to {self._end:,}{total}. {more}"]
                return
            if seen > self._start:
                yield row
        if 0 < self._start < seen:
            self.caveats = [f"These are rows {self._start + 1:,} to {seen:,} of {seen:,}."]
        elif 0 < seen <= self._start:
            self.caveats = [f"The offset skips every row. There are {seen:,}."]


def _without_rows(query: Query) -> Query:
    return replace(query, sql=f"FROM ({query.sql}\n) LIMIT 0")
