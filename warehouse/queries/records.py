"""Who led a problem's boards and when, or a user's own benchmark over its commits."""

from ..marts import MARTS
from ..marts.sol.standings import coverage_notes
from ..storage.database import Database, Row
from . import lookup, wording
from .answer import Answer

_LEADERS = """
    SELECT r.*, g.title, g.ranked_by FROM records r JOIN core.groups g USING (group_key)
    WHERE list_contains($keys::VARCHAR[], group_key)
    ORDER BY list_position($keys::VARCHAR[], group_key), record_number"""


def records(db: Database, text: str, gpu: str | None = None, source: str | None = None) -> Answer:
    """Each group's leaders in turn. For a user's own timings it is every one, so that slowdowns show."""
    groups = lookup.one_problem(db, text, gpu, source)
    benchmark, keys = groups[0]["benchmark"], lookup.group_keys(groups)
    if all(group["source"] == "timings" for group in groups):
        query, added = db.file(MARTS / "timings/sql/over_commits.sql", keys=keys), "remark"
        rows = [row | {added: _remark(row)} for row in query.rows()]
    else:
        query, added = db.sql(_LEADERS, keys=keys), "caveats"
        rows = [row | {added: wording.suite_caveats(row)} for row in query.rows()]
    caveats = [coverage_notes(db).get(benchmark), None if rows else f"Nothing is ranked for {benchmark}."]
    return Answer(rows, list(filter(None, caveats)), query, [added])


def _remark(timing: Row) -> str | None:
    if timing["trouble"]:
        return str(timing["trouble"])
    if timing["now_missing"]:
        return "missing from later imports"
    return "best so far" if timing["best_so_far"] and timing["step"] > 1 else None
