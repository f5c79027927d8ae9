"""Comparing two runs."""

from ..storage.database import Database, Query, Row
from . import lookup


def compare(db: Database, a: str, b: str) -> Query:
    return verdict(db, *runs_named(db, a, b))


def verdict(db: Database, a: Row, b: Row) -> Query:
    """One row, for two runs from `runs_named`. The manifests are read only to explain differing digests."""
    pairs = [{value, b["facets"].get(name)} for name, value in a["facets"].items()]
    digests_differ = any(len(pair) == 2 and all(str(v).startswith("sha256:") for v in pair) for pair in pairs)
    macro = "compare_and_explain" if digests_differ else "compare_versions"
    return db.sql(f"FROM core.{macro}({a['version']:d}, {b['version']:d})")


def runs_named(db: Database, name_a: str, name_b: str) -> list[Row]:
    """The two runs, as `wording.figures` takes them."""
    a, b = lookup.run_version(db, name_a), lookup.run_version(db, name_b)
    rows = db.sql(f"""
        SELECT version, run_digest, implementation, benchmark, status, latency_ns, time_ns, score, statistic,
               suite_cases, facets, facets ->> 'unit' AS score_unit
        FROM core.versions JOIN core.groups USING (group_key) WHERE version IN ({a:d}, {b:d})""").rows()
    return [next(row for row in rows if row["version"] == version) for version in (a, b)]
