"""Tallies of SOL-ExecBench's boards: of every entrant, of one, or of one against a rival."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ...errors import InputError
from ...queries import history, lookup
from ...queries.answer import Answer
from ...storage.database import Database, Row

FAMILY = "sol_execbench_leaderboard"
NO_BOARDS = "No SOL-ExecBench board is loaded. Run `kernelhouse run --only sol-execbench`."
TALLY = "This is kernelhouse's tally, not NVIDIA's collection board. A mean covers only the boards entered."
_TIES = "A tie is two times within the 5% by which NVIDIA expects runs to vary. Otherwise the rank decides."
_SINCE = "Changes count from snapshot {number}, of {fetched_at:%Y-%m-%d %H:%M} UTC."
_SQL = Path(__file__).with_name("sql")


def standings(
    db: Database,
    user: str | None = None,
    vs: str | None = None,
    since: str | int | None = None,
    stack: str | None = None,
    collection: str | None = None,
) -> Answer:
    """A row for each entrant, stack and collection; with `user`, for each board; with `vs`, each stack."""
    if vs is not None and user is None:
        raise InputError("--vs needs --user, such as `kernelhouse standings --user NAME --vs RIVAL`.")
    start = None if since is None else _start(db, since)
    scope = {
        "since": start and start["number"],
        "stack": _one_of(db, "stack", stack),
        "collection": _one_of(db, "collection", collection),
    }
    nothing = "No such board has an entry." if stack or collection else NO_BOARDS
    period = [_SINCE.format_map(start)] if start else []
    if user is None:
        return Answer.of(db.file(_SQL / "standings.sql", **scope), nothing, TALLY, *period)
    user = history.entrant(db, user, FAMILY)
    if vs is None:
        found = Answer.of(db.file(_SQL / "user_kernels.sql", user=user, **scope), nothing, *period)
        return replace(found, heading=_summary(user, found.rows))
    if (rival := history.entrant(db, vs, FAMILY)) == user:
        raise InputError(f"--user and --vs both name {user!r}. Give --vs another entrant.")
    query = db.file(_SQL / "rivalry.sql", user=user, rival=rival, **scope)
    return Answer.of(query, "Neither has entered such a board.", _TIES, *period)


def overall(tally: Answer) -> Answer:
    """Sum the tally over its collections: a row for each stack and entrant, best first."""
    rows = []
    for stack, lines in groupby(tally.rows, lambda line: line["stack"]):
        entrants: dict[str, list[Row]] = {}
        for line in lines:
            entrants.setdefault(line["implementation"], []).append(line)
        totals = [{"stack": stack, "implementation": name} | _total(own) for name, own in entrants.items()]
        rows += sorted(
            totals,
            key=lambda t: (-t["firsts"], -t["boards"], -(t["mean_score"] or 0), t["implementation"] or ""),
        )
    return Answer(rows, tally.caveats)


def _total(lines: list[Row]) -> Row:
    counts = ("boards", "firsts", "previous_boards", "previous_firsts")
    total: Row = {name: sum(line.get(name) or 0 for line in lines) for name in counts}
    points = sum(line["boards"] * (line["mean_score"] or 0) for line in lines)
    return total | {
        "mean_score": points / total["boards"] if total["boards"] else None,
        "collections": {line["collection"] or "unknown collection": line for line in lines},
    }


def _summary(user: str, boards: list[Row]) -> str:
    stacks = ", ".join(sorted({board["stack"] for board in boards}))
    firsts, entered = sum(board["rank"] == 1 for board in boards), sum(board["entered"] for board in boards)
    return f"{user} on stack {stacks}: entered {entered} of {len(boards)} boards, first on {firsts}"


def _start(db: Database, since: str | int) -> Row | None:
    """The snapshot that `since` names, or the first with SOL's boards if it reaches back before that."""
    found = db.sql(
        """SELECT number, fetched_at FROM core.snapshots
           WHERE number = greatest($number, (
               SELECT min(number) FROM core.snapshots
               WHERE source = 'sol-execbench' AND mode <> 'import' AND in_force AND complete), 1)""",
        number=lookup.snapshot_number(db, since, before=True),
    ).rows()
    return found[0] if found else None


def coverage_notes(db: Database) -> dict[str, str]:
    """How much of each kernel's history is known, by the kernel's name."""
    return {row["benchmark"]: _coverage(row) for row in db.sql("FROM sol_coverage ORDER BY ALL").rows()}


def _coverage(kernel: Row) -> str:
    known, total = kernel["known_submissions"], kernel["submissions"]
    if known == total:
        return f"History: every submission that the site counts for this kernel is known ({total:,})."
    # If the site has deleted submissions, we know more than it counts, so its count is left out.
    share = f"{known:,} of this kernel's {f'{total:,} ' if total and total > known else ''}submissions"
    return (
        f"History: this warehouse has {share}. The site serves only each user's best and the newest 50, so "
        f"leaders may be missing, above all from before {kernel['first_seen_at']:%Y-%m-%d}."
    )


def _one_of(db: Database, column: str, given: str | None) -> str | None:
    """The stack or collection that `given` names, in any case."""
    if given is None:
        return None
    known = db.sql(
        f"SELECT DISTINCT {column} FROM core.sol_boards WHERE {column} NOTNULL ORDER BY 1"
    ).column()
    for name in known:
        if given.strip().casefold() in (name.casefold(), name.removeprefix("v")):
            return str(name)
    raise InputError(f"No board has the {column} {given!r}. There are: {', '.join(known) or 'none'}.")
