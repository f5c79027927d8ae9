"""What the page holds, and the limits that keep it small."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from ...warehouse import markup
from ...warehouse.storage.database import Database, Row

# The most rows of each query. Each is ordered so that what a limit drops matters least.
LIMITS = {"groups": 5_000, "runs": 20_000, "cg_speedups": 3_000, "compile_speedups": 5_000, "evaluations": 50}
_UNLIMITED = ("totals", "sources", "catalogs", "doubts", "families")
_LONGEST_TEXT = 500


@dataclass(frozen=True)
class Contents:
    tables: dict[str, list[Row]]
    cut: list[str]
    """The tables that had more rows than their limit."""

    def omissions(self) -> str | None:
        """What a limit left out, in words."""
        if not self.cut:
            return None
        kept = " and ".join(f"{LIMITS[name]:,} {name.replace('_', ' ')}" for name in self.cut)
        return f"To stay small, the page holds only {kept}. The warehouse has the rest."


def read(db: Database) -> Contents:
    tables = {name: rows(db, name) for name in _UNLIMITED}
    cut = []
    for name, limit in LIMITS.items():
        parameters = {"groups": [group["id"] for group in tables["groups"]]} if name == "runs" else {}
        found = rows(db, name, limit + 1, **parameters)
        tables[name] = found[:limit]
        if len(found) > limit:
            cut.append(name)
    return Contents(tables, cut)


def rows(db: Database, name: str, limit: int | None = None, **parameters: Any) -> list[Row]:
    """The rows of `sql/<name>.sql`, fit to be shown."""
    sql = (Path(__file__).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8")
    return [_shown(row) for row in db.sql(f"{sql} LIMIT $limit", limit=limit, **parameters).rows()]


def _shown(value: Any) -> Any:
    """Text of bounded length with its control characters spelled out, and times as ISO 8601 in UTC."""
    match value:
        case str():
            return markup.terminal(value if len(value) <= _LONGEST_TEXT else value[:_LONGEST_TEXT] + "…")
        case datetime():
            return value.isoformat(timespec="seconds") + "Z"
        case dict():
            return {key: _shown(item) for key, item in value.items()}
        case list():
            return [_shown(item) for item in value]
    return value
