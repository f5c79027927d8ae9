"""The queries in `sql/`, with their values written in as constants.

DuckDB plans a query with parameters twice, and cannot skip row groups by a list that is one.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from ..storage.database import literal

_SQL = Path(__file__).with_name("sql")
Value = int | str | Sequence[str] | None


def script(name: str, **values: Value) -> str:
    """The text of `sql/<name>.sql`, with each `$name` replaced. A list becomes its items and commas."""
    text = re.sub(r"(?m)^\s*--.*", "", (_SQL / f"{name}.sql").read_text(encoding="utf-8"))
    return re.sub(r"\$([a-z_]+)", lambda found: constant(values[found[1]]), text)


def constant(value: Value) -> str:
    if isinstance(value, int):
        return f"{value:d}"
    if isinstance(value, str):
        # SQL text cannot hold a NUL.
        return " || chr(0) || ".join(map(literal, value.split("\0"))).join("()")
    return ", ".join(map(constant, value or ())) or "NULL::VARCHAR"
