"""Comparing two runs."""

from ..storage.database import Database, Query
from . import lookup


def compare(db: Database, a: str, b: str) -> Query:
    return compare_versions(db, lookup.run_version(db, a), lookup.run_version(db, b))


def compare_versions(db: Database, a: int, b: int) -> Query:
    return db.sql(f"FROM core.compare_versions({a:d}, {b:d})")
