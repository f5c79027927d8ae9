"""What it takes to lead a SOL-ExecBench board."""

from ...errors import InputError
from ...queries import lookup
from ...storage.database import Database, Query, Row


def easiest_targets(db: Database, limit: int | None = None) -> Query:
    """The current SOL boards, lowest leading score first."""
    return db.sql(
        """FROM sol_targets QUALIFY stack = max(stack) OVER (PARTITION BY hardware)
           ORDER BY leader_score, benchmark LIMIT $limit""",
        limit=limit,
    )


def target(db: Database, kernel: str, user: str | None = None, gpu: str | None = None) -> Row:
    """What rank 1 takes on a kernel's newest board, with its `cases` and, if asked, a `user`'s place."""
    groups = lookup.one_problem(db, kernel, gpu, source="sol-execbench")
    boards = db.sql(
        "FROM sol_targets WHERE group_key IN $keys::VARCHAR[] ORDER BY stack DESC, record_set_at DESC",
        keys=lookup.group_keys(groups),
    ).rows()
    if not boards:
        raise InputError(f"{groups[0]['benchmark']} has no ranked entry yet, so any correct one would lead.")
    board = boards[0]
    cases = db.sql(
        """SELECT case_number, variable_axes AS axes, baseline_ns, bound_ns,
                  CASE WHEN $score > 0 THEN sol_time_ns($score, baseline_ns, bound_ns) END AS target_ns
           FROM sol_cases WHERE problem_key = $problem ORDER BY case_number""",
        score=board["leader_score"],
        problem=board["problem_key"],
    ).rows()
    return board | {"score_to_beat": board["leader_score"], "user": _place(db, board, user), "cases": cases}


def _place(db: Database, board: Row, user: str | None) -> Row | None:
    if user is None:
        return None
    entrants = db.sql(
        """SELECT implementation AS name, rank, ranked_score AS score, latency_ns, run_digest
           FROM leaderboard WHERE group_key = $group ORDER BY rank""",
        group=board["group_key"],
    ).rows()
    found = [e for e in entrants if e["name"] == user] or [
        e for e in entrants if user.casefold() in (e["name"] or "").casefold()
    ]
    if len(found) > 1:
        raise lookup.candidates(
            f"{user!r} matches {len(found)} entrants. Name one:", [e["name"] for e in found]
        )
    if not found:
        return {
            "name": user,
            "rank": None,
            "score": None,
            "latency_ns": None,
            "run_digest": None,
            "gap": None,
        }
    return found[0] | {"gap": round(board["leader_score"] - found[0]["score"], 9)}
