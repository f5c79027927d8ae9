"""`kernelhouse target`"""

from statistics import geometric_mean
from typing import Annotated

import typer

from ...warehouse.errors import InputError
from ...warehouse.markup import duration
from ...warehouse.marts.sol import targets
from ...warehouse.opening import open_database
from ...warehouse.storage.database import Row
from . import output
from .options import Format, FormatOption, GpuOption, examples
from .output import say

app = typer.Typer()


@app.command(epilog=examples("target", "target L1/004", "target L1/004 --user Geometric"))
def target(
    kernel: Annotated[
        str | None, typer.Argument(help="A kernel's label, id or name. Default: list the boards.")
    ] = None,
    user: Annotated[str | None, typer.Option(help="Also show this user's rank and gap.")] = None,
    gpu: GpuOption = None,
    limit: Annotated[int, typer.Option(min=1, max=10**6, help="How many boards to list.")] = 20,
    how: FormatOption = Format.TABLE,
) -> None:
    """Say what rank 1 takes on a SOL-ExecBench board.

    With no kernel, it lists the boards with the lowest leading score.
    """
    if kernel is None and (user or gpu):
        raise InputError("--user and --gpu need a kernel, such as `kernelhouse target L1/004 --user NAME`.")
    with open_database() as db:
        answer = (
            targets.target(db, kernel, user, gpu) if kernel else targets.easiest_targets(db, limit).rows()
        )
    if how == Format.JSON:
        output.as_json(answer)
    elif isinstance(answer, dict):
        _print_target(answer)
    elif not answer:
        output.note("No SOL-ExecBench board is loaded. Run `kernelhouse run --only sol-execbench`.")
    else:
        lines = [
            {
                "kernel": row["label"],
                "score to beat": f"{row['leader_score']:.4f}",
                "margin": None if row["margin"] is None else f"{row['margin']:.4f}",
                "entrants": row["entrants"],
                "days held": row["record_age_days"],
                "leader": row["leader"],
                "name": row["benchmark"],
            }
            for row in answer
        ]
        output.table(lines, right=("score to beat", "margin"))


def _print_target(board: Row) -> None:
    say(
        f"{board['label'] or ''} {board['benchmark']}: {board['hardware']}, stack {board['stack']}".strip(),
        bold=True,
    )
    user, cases = board["user"], board["cases"]
    place = user and (
        f"rank {user['rank']} of {board['entrants']}, score {user['score']:.4f}, "
        f"{duration(user['latency_ns'])}; gap {user['gap']:.4f}"
        if user["rank"]
        else "not on this board"
    )
    times = [case["target_ns"] for case in cases]
    output.fields(
        {
            "score to beat": f"{board['score_to_beat']:.4f} ({board['score_to_beat']:.6f})",
            "leader": f"{board['leader']}, of {board['entrants']} entrants",
            "leader's latency": f"{duration(board['leader_latency_ns'])} (geometric mean of its real times)",
            "target latency": f"{duration(geometric_mean(times))} (geometric mean of the targets below)"
            if times and all(t and t > 0 for t in times)
            else None,
            "user": user and f"{user['name']}: {place}",
        }
    )
    if board["leader_rank"] != 1:
        output.note(f"This is rank {board['leader_rank']}: the rows above it could not be read.", "yellow")
    if not cases:
        return output.note("Its cases' bounds are not loaded. Run `kernelhouse run --only sol-execbench`.")
    say()
    lines = [
        {
            "case": case["case_number"],
            "axes": ", ".join(f"{name}={value}" for name, value in case["axes"].items()),
            **{name: duration(case[f"{name}_ns"]) for name in ("baseline", "target", "bound")},
        }
        for case in cases
    ]
    output.table(lines, right=("baseline", "target", "bound"))
    say("Each target gives its case the leader's score. A gain on one case makes up for a loss on another.")
    return None
