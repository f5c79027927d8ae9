"""The SQL that only the assets and their checks need."""

from pathlib import Path

from ...warehouse.storage.database import Database, Query


def query(db: Database, name: str, limit: int | None = None) -> Query:
    sql = (Path(__file__).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8")
    return db.sql(f"{sql} LIMIT $limit", limit=limit)
