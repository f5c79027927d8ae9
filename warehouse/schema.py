"""What each view and column means. `schema.toml` says it once, for comments, docs and Dagster."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from .storage.database import literal


@cache
def _descriptions() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("schema.toml").read_text(encoding="utf-8"))


def views() -> dict[str, str]:
    """Each public view's description."""
    return {name: view["about"] for name, view in _descriptions()["views"].items()}


def macros() -> dict[str, str]:
    """Each public macro's call, and what it gives."""
    return dict(_descriptions()["macros"])


def describe(view: str, column: str) -> str:
    """The view's own words for the column, else those that all views share."""
    descriptions = _descriptions()
    return str(descriptions["views"][view].get(column) or descriptions["columns"][column])


def columns(connection: duckdb.DuckDBPyConnection, view: str) -> dict[str, str]:
    """The view's columns and their types."""
    relation = connection.sql(f'FROM "{view}"')
    return dict(zip(relation.columns, map(str, relation.types), strict=True))


def comment(connection: duckdb.DuckDBPyConnection) -> None:
    statements = []
    for view, about in views().items():
        statements.append(f'COMMENT ON VIEW "{view}" IS {literal(about)}')
        statements += [
            f'COMMENT ON COLUMN "{view}"."{column}" IS {literal(describe(view, column))}'
            for column in columns(connection, view)
        ]
    connection.execute(f"BEGIN; {'; '.join(statements)}; COMMIT")
