"""Checks of a database. Each returns the rows at fault, and nothing when all is well."""

from pathlib import Path

import duckdb

from ..model.canonical import digest, digest_bytes, parse_canonical
from ..model.manifest import comparison_key
from ..model.runs import group_key
from ..storage.database import Database, Row

MOST_REJECTS = 0.05
LEAST_OF_LAST_COUNT = 0.5
_SQL = Path(__file__).with_name("checks")


def faults(db: Database, misnamed: list[Row]) -> list[Row]:
    """Why a database must not be published, as rows of `subject` and `fault`. `build` found `misnamed`."""
    return [
        *({"subject": row["digest"], "fault": row["fault"]} for row in misnamed + _wrong_runs(db)),
        *({"subject": row["group_key"], "fault": row["fault"]} for row in mixed_groups(db)),
    ]


def snapshots_behind(db: Database, fault: Row) -> list[str]:
    """The ids of the snapshots that first brought the runs of a fault, newest first."""
    return db.file(_SQL / "snapshots_behind.sql", subject=fault["subject"]).column()


def wrong_digests(db: Database) -> list[Row]:
    """Manifests whose digest, and runs whose comparison key, do not recompute."""
    with db.lock:
        return misnamed_manifests(db.connection, "core.manifests") + _wrong_runs(db)


def misnamed_manifests(connection: duckdb.DuckDBPyConnection, table: str) -> list[Row]:
    """The manifests in `table` whose text has another digest. DuckDB's own sha256 is slower than this."""
    sql = (_SQL / "digested_texts.sql").read_text(encoding="utf-8")
    texts = connection.execute(sql, {"manifests": table})
    return [
        {"digest": claimed, "fault": "its manifest has another digest"}
        for batch in iter(lambda: texts.fetchmany(500), [])
        for claimed, text in batch
        if digest_bytes(text) != claimed
    ]


def _wrong_runs(db: Database) -> list[Row]:
    found = db.file(_SQL / "missing_manifests.sql").rows()
    for run_digest, key, run, workload in db.file(_SQL / "comparison_keys.sql").table()[1]:
        if comparison_key(parse_canonical(run), parse_canonical(workload)) != key:
            found.append({"digest": run_digest, "fault": "its manifests give another comparison key"})
    return found


def uncanonical_manifests(db: Database) -> list[Row]:
    """Manifests whose digest does not recompute once they are parsed. Slower than `wrong_digests`."""
    found = []
    for claimed, text in db.sql("SELECT digest, manifest::VARCHAR FROM manifests").table()[1]:
        manifest = parse_canonical(text)
        if digest({part: manifest[part] for part in ("apiVersion", "kind", "spec")}) != claimed:
            found.append({"digest": claimed, "fault": "its manifest has another digest"})
    return found


def mixed_groups(db: Database) -> list[Row]:
    """Groups whose key is not that of their facets, or whose runs were measured in different ways."""
    found = []
    for group in db.file(_SQL / "group_contents.sql").rows():
        reasons = [f"it mixes {kind}" for kind in ("statistics", "environments", "protocols") if group[kind]]
        if group["missing_facets"]:
            reasons += ["it lacks a facet, yet holds several runs"] if group["runs"] > 1 else []
        elif group_key(group["family"], group["facets"]) != group["group_key"]:
            reasons.append("its facets give another key")
        found += [{"group_key": group["group_key"], "fault": reason} for reason in reasons]
    return found


def too_many_rejects(db: Database) -> list[Row]:
    """The rejects of each source whose latest fetch could not read more than 5% of its rows."""
    return db.file(_SQL / "too_many_rejects.sql", share=MOST_REJECTS).rows()


def collapsed_sources(db: Database) -> list[Row]:
    """Sources whose latest complete fetch has under half the runs of the one before."""
    return db.file(_SQL / "collapsed_sources.sql", share=LEAST_OF_LAST_COUNT).rows()
