"""What the page holds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson

from ...warehouse import markup
from ...warehouse.marts.library import timings
from ...warehouse.storage.database import Database, Row
from . import remarks
from .leaders import leaders
from .limits import LIMITS

_FOR_THE_TEMPLATES = ("totals", "sources", "other_sources", "doubts")
_LONGEST_TEXT = 500


@dataclass(frozen=True)
class Contents:
    tables: dict[str, list[Row]]
    """The small tables that the templates show."""
    columns: dict[str, dict[str, Any]]
    """The script's tables, column by column."""
    devices: list[str]
    """Every name of a GPU or CPU in the page's groups."""
    cut: list[str]
    """The tables that had more rows than their limit."""

    def omissions(self) -> str | None:
        """What a limit left out, in words."""
        if not self.cut:
            return None
        kept = " and ".join(f"{LIMITS[name]:,} {name.replace('_', ' ')}" for name in self.cut)
        return f"To stay small, the page holds only {kept}. The warehouse has the rest."

    def caveats(self) -> list[str]:
        """What to know before sharing the page."""
        restricted = ", ".join(row["source"] for row in self.tables["sources"] if row["restricted"])
        terms = restricted and f"Before you publish it, read the terms of {restricted}."
        return list(filter(None, (self.omissions(), terms)))


def read(db: Database) -> Contents:
    # Choosing the groups first keeps every later join small.
    db.connection.execute(f"SET VARIABLE most_rows = {LIMITS['groups']:d}; {_sql('shown_groups')}")
    tables = {name: rows(db, name) for name in _FOR_THE_TEMPLATES}
    made = {"leaders": list(leaders(db)), **remarks.tables(db)}
    columns = {
        **{name: _columns(db, name)[0] for name in ("families", "names", "conditions")},
        **{name: _json_columns(table) for name, table in made.items()},
        "library_gpus": {"name": safe_to_show(timings.gpus(db))},
    }
    cut = ["groups"] if tables["totals"][0]["groups"] > LIMITS["groups"] else []
    for name, limit in LIMITS.items():
        columns[name], has_more = _columns(db, name, limit)
        if has_more:
            cut.append(name)
    return Contents(tables, columns, [row["name"] for row in rows(db, "devices")], cut)


def rows(db: Database, name: str) -> list[Row]:
    """The rows of `sql/<name>.sql`, made safe to show."""
    return [safe_to_show(row) for row in db.sql(_sql(name)).rows()]


def _sql(name: str) -> str:
    return (Path(__file__).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def _columns(db: Database, name: str, limit: int = 100_000) -> tuple[dict[str, Any], bool]:
    """A query's first rows as `data.js` reads them, and whether it has more."""
    # Not a parameter, since binding one makes DuckDB import pandas and NumPy.
    db.connection.execute(f"SET VARIABLE most_rows = {limit + 1:d}")
    result = db.connection.execute(f"{_sql(name)} LIMIT getvariable('most_rows')")
    found = result.fetchall()
    columns = {
        column[0]: _packed(values, str(column[1]))
        for column, values in zip(result.description, zip(*found[:limit], strict=True), strict=False)
    }
    return columns, len(found) > limit


def _json_columns(rows: Sequence[Row]) -> dict[str, Any]:
    """Rows that Python made, as `data.js` reads them."""
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    return {name: _packed([encode(row[name]) for row in rows], "JSON") for name in next(iter(rows), ())}


def _packed(values: Sequence[Any], sql_type: str) -> Any:
    """A column's values, or if many repeat, its distinct values and each row's index into them."""
    if sql_type.endswith("]"):
        return safe_to_show(list(values))
    if sql_type not in ("VARCHAR", "JSON"):
        return values
    distinct = list(dict.fromkeys(values))
    shown = _shown_texts(distinct, sql_type == "JSON")
    if len(distinct) == len(values):
        return shown
    index = {value: number for number, value in enumerate(distinct)}
    return {"distinct": shown, "indexes": list(map(index.__getitem__, values))}


def _shown_texts(texts: list[str | None], are_json: bool) -> list[Any]:
    """`safe_to_show` of each text. Most columns need no change, so the whole column is checked first."""
    joined = "".join(filter(None, texts))
    is_fit = joined.isprintable() and max(map(len, filter(None, texts)), default=0) <= _LONGEST_TEXT
    if not are_json:
        return texts if is_fit else safe_to_show(texts)
    # A backslash may hide a control character, and DuckDB's NaN and Infinity are not valid JSON.
    if is_fit and not any(sign in joined for sign in ("\\", "NaN", "Infinity")):
        return [text and orjson.Fragment(text) for text in texts]
    if len(texts) > 1:
        return [_shown_texts([text], are_json)[0] for text in texts]
    return [safe_to_show(json.loads(joined))]


def safe_to_show(value: Any) -> Any:
    """Text of bounded length with its control characters spelled out, and times as ISO 8601 in UTC."""
    if isinstance(value, str):
        text = value if len(value) <= _LONGEST_TEXT else value[:_LONGEST_TEXT] + "…"
        return text if text.isprintable() else markup.terminal(text)
    if isinstance(value, int) and value.bit_length() > 63:  # A product of axes may not fit orjson's integers.
        return float(value)
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds") + "Z"
    if isinstance(value, dict):
        return {safe_to_show(key): safe_to_show(item) for key, item in value.items()}
    if isinstance(value, list):
        return [safe_to_show(item) for item in value]
    return value
