"""`kernelhouse standings`"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Annotated

import typer

from ....warehouse.marts.sol import standings as tallies
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import output
from ..options import RowsFormat, RowsFormatOption, examples
from ..output import say

app = typer.Typer()
NO_BOARDS = "No SOL-ExecBench board is loaded. Run `kernelhouse run --only sol-execbench`."


@app.command(
    epilog=examples(
        "standings --stack v1.1 --since 7d", "standings --user Hyra", "standings --user Hyra --vs Recursive"
    )
)
def standings(
    user: Annotated[
        str | None, typer.Option(help="List this entrant's kernels by the score left to gain.")
    ] = None,
    vs: Annotated[
        str | None, typer.Option(help="Count --user's wins, losses and ties with this rival.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Also show what changed since 7d, 12h, a UTC date or a snapshot."),
    ] = None,
    stack: Annotated[str | None, typer.Option(help="Only this evaluation stack, such as v1.1.")] = None,
    collection: Annotated[str | None, typer.Option(help="Only this collection, such as L1.")] = None,
    how: RowsFormatOption = RowsFormat.TABLE,
) -> None:
    """Tally SOL-ExecBench's boards: each entrant's boards, firsts and mean score.

    Stacks are never mixed. This is kernelhouse's tally, and not NVIDIA's collection board.
    """
    with open_home() as db:
        query = tallies.standings(db, user, vs, since, stack, collection)
        if how != RowsFormat.TABLE:
            return output.as_data(*query.table(), how)
        rows = query.rows()
        start = None if since is None else tallies.baseline(db, since)
        name = user and tallies.entrant(db, user)
    if not rows:
        nothing = "No such board has an entry." if stack or collection else NO_BOARDS
        return output.note("Neither has entered such a board." if vs else nothing)
    if vs:
        _print_rivalry(rows, bool(start))
    elif name:
        _print_kernels(name, rows, bool(start))
    else:
        _print_tally(rows, bool(start))
    if start:
        say(f"Changes count from snapshot {start['number']}, of {start['fetched_at']:%Y-%m-%d %H:%M} UTC.")
    return None


def score(value: float | None) -> str | None:
    return None if value is None else f"{value:.4f}"


def _print_tally(rows: Sequence[Row], with_changes: bool) -> None:
    for stack, found in groupby(rows, lambda row: row["stack"]):
        entrants: dict[str, dict[str, Row]] = defaultdict(dict)
        for row in found:
            entrants[row["implementation"]][row["collection"] or "unknown collection"] = row
        collections = sorted({name for lines in entrants.values() for name in lines})
        table = []
        for entrant, lines in entrants.items():
            boards, firsts, mean = _total(list(lines.values()))
            old_boards, old_firsts, _ = _total(list(lines.values()), "previous_")
            line = {
                "entrant": entrant,
                "firsts": _with_change(firsts, old_firsts if with_changes else firsts),
                "boards": _with_change(boards, old_boards if with_changes else boards),
                "mean score": score(mean),
            }
            parts = {name: _cell(lines.get(name)) for name in collections if len(collections) > 1}
            table.append(((-firsts, -boards, -(mean or 0), entrant), line | parts))
        say(f"Stack {stack}" + (f", {collections[0]}" if len(collections) == 1 else ""), bold=True)
        table.sort(key=lambda line: line[0])
        output.table([line for _, line in table], right=("firsts", "boards", "mean score", *collections))
        say()
    if len({row["collection"] for row in rows}) > 1:
        say("Under each collection: firsts/boards, and the mean score.")
    say("This is kernelhouse's tally, not NVIDIA's collection board. A mean covers only the boards entered.")


def _total(lines: Sequence[Row], prefix: str = "") -> tuple[int, int, float | None]:
    """Boards, firsts and mean score over several collections."""
    boards, firsts = (sum(line[prefix + name] or 0 for line in lines) for name in ("boards", "firsts"))
    points = sum((line[prefix + "boards"] or 0) * (line[prefix + "mean_score"] or 0) for line in lines)
    return boards, firsts, points / boards if boards else None


def _with_change(now: int, before: int) -> str:
    return str(now) if now == before else f"({now - before:+}) {now}"


def _cell(line: Row | None) -> str | None:
    return f"{line['firsts']}/{line['boards']} {line['mean_score']:.3f}" if line and line["boards"] else None


def _print_kernels(user: str, rows: Sequence[Row], with_changes: bool) -> None:
    stacks = ", ".join(sorted({row["stack"] for row in rows}))
    firsts, entered = sum(row["rank"] == 1 for row in rows), sum(row["entered"] for row in rows)
    say(f"{user} on stack {stacks}: entered {entered} of {len(rows)} boards, first on {firsts}", bold=True)
    several_gpus = len({row["hardware"] for row in rows}) > 1
    for is_entered, found in groupby(rows, lambda row: row["entered"]):
        say()
        say(
            "By the score left to gain on the leader" if is_entered else "Not yet entered, easiest first",
            bold=True,
        )
        lines = [
            {
                "kernel": row["label"],
                "gpu": row["hardware"] if several_gpus else None,
                "was": _previous_rank(row) if with_changes else None,
                "rank": row["rank"],
                "entrants": row["entrants"],
                "score": score(row["score"]),
                "to gain": score(row["gap"]),
                "leading score": score(row["leader_score"]) or "open",
                "leader": row["leader"],
                "name": row["benchmark"],
            }
            for row in found
        ]
        output.table(lines, right=("was", "score", "to gain", "leading score"))


def _previous_rank(row: Row) -> str | None:
    return None if row["previous_rank"] == row["rank"] else str(row["previous_rank"] or "new")


def _print_rivalry(stacks: Sequence[Row], with_changes: bool) -> None:
    for stack in stacks:
        user, rival = stack["implementation"], stack["rival"]
        say(f"{user} against {rival}, stack {stack['stack']}", bold=True)
        output.fields(
            {
                "wins, losses, ties": f"{stack['wins']}, {stack['losses']}, {stack['ties']}",
                "by rank alone": f"ahead on {stack['ranked_ahead']}, behind on {stack['ranked_behind']}",
                "entered by one": f"{stack['only_user']} by {user}, {stack['only_rival']} by {rival}",
            }
        )
        say()
        lines = [
            {
                "kernel": board["label"],
                "was": board["previous_outcome"] or "new"
                if with_changes and board["previous_outcome"] != board["outcome"]
                else None,
                "outcome": board["outcome"],
                "rank": board["rank"],
                "rival's rank": board["rival_rank"],
                "score": score(board["score"]),
                "rival's score": score(board["rival_score"]),
                "name": board["benchmark"],
            }
            for board in stack["boards"]
        ]
        if lines:
            output.table(lines, right=("score", "rival's score"))
            say()
    say("A tie is two times within the 5% by which NVIDIA expects runs to vary. Otherwise the rank decides.")
