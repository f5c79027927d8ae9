"""The script's tables that the commands' own Python words or sums, so that the page has no copy of it.

No query here takes a parameter, since binding one makes DuckDB import pandas and NumPy.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from ...warehouse.marts.kernelbench.notes import sample_remarks
from ...warehouse.marts.reruns import audit
from ...warehouse.marts.sol import standings
from ...warehouse.queries.answer import Answer
from ...warehouse.storage.database import Database, Row
from .limits import LIMITS

_SQL = Path(__file__).with_name("sql")


def columns(db: Database, pack: Callable[[Sequence[Any], str], Any]) -> dict[str, dict[str, Any]]:
    """Each table, column by column. `pack` takes a column's values and its SQL type."""
    tables = {
        "audit_remarks": list(_audit_remarks(db)),
        "sample_remarks": list(_sample_remarks(db)),
        "overall_standings": _overall_standings(db),
        "wording": [{"tally": standings.TALLY, "notable_tf32_gain": audit.NOTABLE_TF32_GAIN}],
    }
    return {
        name: {
            column: pack(values, "VARCHAR" if any(isinstance(value, str) for value in values) else "DOUBLE")
            for column in (rows[0] if rows else ())
            for values in [[row[column] for row in rows]]
        }
        for name, rows in tables.items()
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
