"""Comparing two runs."""

from ..storage.database import Database, Query, Row
from . import lookup


def compare(db: Database, a: str, b: str) -> Query:
    return compare_versions(db, lookup.run_version(db, a), lookup.run_version(db, b))


def compare_versions(db: Database, a: int, b: int) -> Query:
    """One row with the verdict. Only runs of different groups need their manifests read."""
    [groups] = db.sql(
        f"SELECT count(DISTINCT group_key) FROM core.versions WHERE version IN ({a:d}, {b:d})"
    ).column()
    return db.sql(f"FROM core.{'compare_versions' if groups == 1 else 'compare_and_explain'}({a:d}, {b:d})")


def sides(db: Database, a: int, b: int) -> list[Row]:
    """The two runs, as `wording.figures` takes them."""
    rows = db.sql(f"""
        SELECT version, run_digest, implementation, benchmark, status, latency_ns, time_ns, score, statistic,
               suite_cases, facets ->> 'unit' AS score_unit
        FROM core.versions JOIN core.groups USING (group_key) WHERE version IN ({a:d}, {b:d})""").rows()
    return [next(row for row in rows if row["version"] == version) for version in (a, b)]
