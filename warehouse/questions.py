"""The questions that people bring, answered alike for the command line and the Python API."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from . import lookup
from .database import Database, Query, Row
from .errors import InputError


def find(
    db: Database,
    text: str,
    axes: Mapping[str, int] | None = None,
    gpu: str | None = None,
    source: str | None = None,
) -> Query:
    matching = lookup.matching_groups(db, text, whole_names=False, gpu=gpu, source=source, axes=axes)
    return replace(matching, sql=f"WITH matching AS ({matching.sql})\n{db.named('queries/leaders').sql}")


def leaderboard(db: Database, groups: Sequence[Row], as_of: str | int | None = None) -> Query:
    """The boards of `groups`, from `lookup.one_problem`, one after another."""
    board = "leaderboard" if as_of is None else f"leaderboard_as_of({lookup.snapshot_number(db, as_of)})"
    query = db.named("queries/board", group_keys=_keys(groups))
    return replace(query, sql=f"WITH board AS (FROM {board})\n{query.sql}")


def records(db: Database, groups: Sequence[Row]) -> Query:
    return db.sql(
        """SELECT r.*, g.title FROM records r JOIN core.groups g USING (group_key)
           WHERE list_contains($keys::VARCHAR[], group_key)
           ORDER BY list_position($keys::VARCHAR[], group_key), record_number""",
        keys=_keys(groups),
    )


def changes(db: Database, since: str | int | None = None) -> Query:
    view = "changes" if since is None else f"changes_since({lookup.snapshot_number(db, since, before=True)})"
    return db.sql(f"""
        FROM {view}
        ORDER BY list_position(['new_leader', 'revised_bound', 'revised', 'unlisted', 'new'], change),
                 source, benchmark, title, external_id, detail""")


def show(db: Database, name: str) -> Row:
    """A run's columns, with its `findings`, `provenance`, other `versions` and `manifest`."""
    [run] = db.named("queries/run", version=lookup.run_version(db, name)).rows()
    digest = run["run_digest"]
    sightings = db.named("queries/sightings", run_key=run["run_key"]).rows()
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


def compare(db: Database, a: str, b: str) -> Query:
    return compare_versions(db, lookup.run_version(db, a), lookup.run_version(db, b))


def compare_versions(db: Database, a: int, b: int) -> Query:
    return db.sql(f"FROM core.compare_versions({a:d}, {b:d})")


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
        keys=_keys(groups),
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
        """SELECT implementation AS name, rank, coalesce(board_score, score) AS score, latency_ns, run_digest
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


def _keys(groups: Sequence[Row]) -> list[str]:
    """A problem with no runs is a row with no group."""
    return [group["group_key"] for group in groups if group["group_key"]]
