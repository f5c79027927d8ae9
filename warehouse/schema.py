"""What each view and column means. The `schema.toml` files say it once, for comments, docs and Dagster."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from .marts import MARTS
from .storage.database import literal

_SECTIONS = ("macros", "export", "order", "private")


@cache
def _descriptions() -> dict[str, Any]:
    """All the files as one. A mart's shared columns apply only to its own views."""
    merged: dict[str, Any] = {"views": {}, "marts": set(), **{section: {} for section in _SECTIONS}}
    shared: dict[str, str] = {}
    for path in [Path(__file__).with_name("schema.toml"), *sorted(MARTS.glob("*/schema.toml"))]:
        file = tomllib.loads(path.read_text(encoding="utf-8"))
        shared = shared or file["columns"]
        for name, view in file.get("views", {}).items():
            merged["views"][name] = shared | file.get("columns", {}) | view
        merged["marts"] |= set(file.get("views", ())) if path.parent.parent == MARTS else set()
        for section in _SECTIONS:
            merged[section] |= file.get(section, {})
    return merged


def views() -> dict[str, str]:
    """Each public view's description."""
    return {name: view["about"] for name, view in _descriptions()["views"].items()}


def macros() -> dict[str, str]:
    """Each public macro's call, and what it gives."""
    return dict(_descriptions()["macros"])


def describe(view: str, column: str) -> str:
    return str(_descriptions()["views"][view][column])


def sources_needed(view: str) -> list[str]:
    """The sources whose figures a view shows beside those of each row's own source."""
    return list(_descriptions()["export"].get(view, ()))


def private_columns(view: str) -> dict[str, str]:
    """The columns that may hold a user's code, each with the SQL of what is exported in its place."""
    return dict(_descriptions()["private"].get(view, {}))


def is_of_a_mart(view: str) -> bool:
    return view in _descriptions()["marts"]


def sort_order(view: str) -> str:
    """An ORDER BY clause that leaves no two different rows tied."""
    return str(_descriptions()["order"].get(view, "ALL"))


def columns(connection: duckdb.DuckDBPyConnection, view: str) -> dict[str, str]:
    """The view's columns and their types."""
    relation = connection.sql(f'FROM "{view}"')
    return dict(zip(relation.columns, map(str, relation.types), strict=True))


def columns_by_view(connection: duckdb.DuckDBPyConnection) -> dict[str, dict[str, str]]:
    """`columns` of every public view. It reads the catalog, which is much quicker than binding each view."""
    found: dict[str, dict[str, str]] = {view: {} for view in views()}
    for view, column, kind in connection.execute(
        """SELECT table_name, column_name, data_type FROM duckdb_columns()
           WHERE database_name = current_database() AND schema_name = 'main' ORDER BY column_index"""
    ).fetchall():
        if view in found:
            found[view][column] = kind
    return found


def comment(connection: duckdb.DuckDBPyConnection) -> None:
    """Store the descriptions of each view that has none yet."""
    done = connection.execute("SELECT view_name FROM duckdb_views() WHERE comment IS NOT NULL").fetchall()
    statements, abouts = [], views()
    for view, names in columns_by_view(connection).items():
        if (view,) not in done:
            statements.append(f'COMMENT ON VIEW "{view}" IS {literal(abouts[view])};')
            statements += [
                f'COMMENT ON COLUMN "{view}"."{name}" IS {literal(describe(view, name))};' for name in names
            ]
    connection.execute(f"BEGIN; {' '.join(statements)} COMMIT")
