"""Everything that is known about one run."""

from pathlib import Path

from ..storage.database import Database, Row
from . import lookup

_SQL = Path(__file__).with_name("sql")


def show(db: Database, name: str) -> Row:
    """A run's columns, with its `findings`, `provenance`, other `versions` and `manifest`."""
    [run] = db.file(_SQL / "run.sql", version=lookup.run_version(db, name)).rows()
    digest = run["run_digest"]
    sightings = db.file(_SQL / "sightings.sql", run_key=run["run_key"]).rows()
    terms = "SELECT title AS publisher, licence, credit FROM core.publishers WHERE source = $source"
    # An imported file takes its format's source, but the numbers in it are its owner's.
    owner = (run["details"] or {}).get("name")
    known = [] if owner else db.sql(terms, source=run["source"]).rows()
    findings = "SELECT code, detail FROM core.findings WHERE run_digest = $digest ORDER BY ALL"
    return run | {
        **(known[0] if known else {"publisher": owner or run["source"], "licence": None, "credit": None}),
        "findings": db.sql(findings, digest=digest).rows(),
        "provenance": [sighting for sighting in sightings if sighting["run_digest"] == digest],
        "versions": [sighting for sighting in sightings if sighting["run_digest"] != digest],
        "manifest": db.sql("SELECT manifest FROM manifests WHERE digest = $digest", digest=digest).column()[
            0
        ],
    }
