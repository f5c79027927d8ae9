"""The SQL that only the assets and their checks need."""

from pathlib import Path

from ....warehouse.storage.database import Database, Query


def text(name: str) -> str:
    return (Path(__file__).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def query(db: Database, name: str, limit: int | None = None) -> Query:
    return db.sql(f"{text(name)} LIMIT $limit", limit=limit)
