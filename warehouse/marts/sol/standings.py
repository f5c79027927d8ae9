"""Tallies of SOL-ExecBench's boards: of every entrant, of one, or of one against a rival."""

from pathlib import Path

from ...errors import InputError
from ...queries import history, lookup
from ...storage.database import Database, Query, Row

FAMILY = "sol_execbench_leaderboard"
_SQL = Path(__file__).with_name("sql")


def standings(
    db: Database,
    user: str | None = None,
    vs: str | None = None,
    since: str | int | None = None,
    stack: str | None = None,
    collection: str | None = None,
) -> Query:
    """A row for each entrant, stack and collection; with `user`, for each board; with `vs`, each stack."""
    if vs is not None and user is None:
        raise InputError("--vs needs --user, such as `kernelhouse standings --user NAME --vs RIVAL`.")
    start = None if since is None else baseline(db, since)
    scope = {
        "since": start and start["number"],
        "stack": _one_of(db, "stack", stack),
        "collection": _one_of(db, "collection", collection),
    }
    if user is None:
        return db.file(_SQL / "standings.sql", **scope)
    user = entrant(db, user)
    if vs is None:
        return db.file(_SQL / "user_kernels.sql", user=user, **scope)
    if (rival := entrant(db, vs)) == user:
        raise InputError(f"--user and --vs both name {user!r}. Give --vs another entrant.")
    return db.file(_SQL / "rivalry.sql", user=user, rival=rival, **scope)


def entrant(db: Database, name: str) -> str:
    return history.entrant(db, name, FAMILY)


def baseline(db: Database, since: str | int) -> Row | None:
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
    # More are known than the site counts if it has deleted some. Then its count proves nothing.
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
