"""The script's tables that come from the commands' own Python, so that the script need not repeat it."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ...warehouse.marts.kernelbench.notes import sample_remarks
from ...warehouse.marts.reruns import audit
from ...warehouse.marts.sol import standings
from ...warehouse.queries.answer import Answer
from ...warehouse.storage.database import Database, Row
from .limits import LIMITS

# No query here takes a parameter, since binding one makes DuckDB import pandas and NumPy.
_SQL = Path(__file__).with_name("sql")


def tables(db: Database) -> dict[str, list[Row]]:
    return {
        "audit_remarks": list(_audit_remarks(db)),
        "sample_remarks": list(_sample_remarks(db)),
        "overall_standings": _overall_standings(db),
        "coverage": [
            {"benchmark": name, "note": note} for name, note in standings.coverage_notes(db).items()
        ],
    }


def _audit_remarks(db: Database) -> Iterator[Row]:
    for row in db.file(_SQL / "audited_problems.sql").rows()[: LIMITS["audited_problems"]]:
        yield from ({"group": row["group"]} | remark._asdict() for remark in audit.remarks(row))


def _sample_remarks(db: Database) -> Iterator[Row]:
    """What `score` says of each evaluation's samples."""
    outcomes = db.file(_SQL / "outcomes.sql").rows()
    for evaluation_id, own in groupby(outcomes, lambda row: row["evaluation_id"]):
        for remark in sample_remarks(list(own)):
            yield {"evaluation_id": evaluation_id, "text": remark[0].upper() + remark[1:]}


def _overall_standings(db: Database) -> list[Row]:
    rows = standings.overall(Answer(db.file(_SQL / "standings.sql").rows())).rows
    shown = ("stack", "implementation", "firsts", "boards", "mean_score")
    return [{name: row[name] for name in shown} for row in rows[: LIMITS["standings"]]]
