"""`kernelhouse standings`"""

from itertools import groupby
from typing import Annotated

import typer

from ....warehouse.marts.sol import standings as tallies
from ....warehouse.queries.answer import Answer
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import options, output
from ..options import examples
from ..output import say

app = typer.Typer()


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
    limit: options.LimitOption = None,
    offset: options.OffsetOption = 0,
    how: options.RowsFormatOption = "table",
) -> None:
    """Tally SOL-ExecBench's boards: each entrant's boards, firsts and mean score.

    Stacks are never mixed. This is kernelhouse's tally, and not NVIDIA's collection board.
    """
    with open_home() as db:
        found = tallies.standings(db, user, vs, since, stack, collection)
        if user is None and how == "table":
            found = tallies.overall(found)
        draw = _print_rivalry if vs else _print_kernels if user else _print_tally
        output.answer(found.page(limit, offset), how, lambda page: draw(page, since is not None))


def score(value: float | None) -> str | None:
    return None if value is None else f"{value:.4f}"


def _print_tally(found: Answer, with_changes: bool) -> None:
    for stack, group in groupby(found.rows, lambda row: row["stack"]):
        rows = list(group)
        collections = sorted({name for row in rows for name in row["collections"]})
        say(f"Stack {stack}" + (f", {collections[0]}" if len(collections) == 1 else ""), bold=True)
        lines = [
            {"entrant": row["implementation"]}
            | {name: _with_change(row, name) if with_changes else row[name] for name in ("firsts", "boards")}
            | {"mean score": score(row["mean_score"])}
            | {name: _cell(row["collections"].get(name)) for name in collections if len(collections) > 1}
            for row in rows
        ]
        output.table(lines, right=("firsts", "boards", "mean score", *collections))
        say()
    if len({name for row in found.rows for name in row["collections"]}) > 1:
        say("Under each collection: firsts/boards, and the mean score.")


def _with_change(row: Row, name: str) -> str:
    now, before = row[name], row[f"previous_{name}"]
    return str(now) if now == before else f"({now - before:+}) {now}"


def _cell(line: Row | None) -> str | None:
    return f"{line['firsts']}/{line['boards']} {line['mean_score']:.3f}" if line and line["boards"] else None


def _print_kernels(found: Answer, with_changes: bool) -> None:
    say(found.heading or "", bold=True)
    several_gpus = len({row["hardware"] for row in found.rows}) > 1
    for entered, rows in groupby(found.rows, lambda row: row["entered"]):
        say()
        say(
            "By the score left to gain on the leader" if entered else "Not yet entered, easiest first",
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
            for row in rows
        ]
        output.table(lines, right=("was", "score", "to gain", "leading score"))


def _previous_rank(row: Row) -> str | None:
    return None if row["previous_rank"] == row["rank"] else str(row["previous_rank"] or "new")


def _print_rivalry(found: Answer, with_changes: bool) -> None:
    for stack in found.rows:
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
