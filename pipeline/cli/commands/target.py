"""`kernelhouse target`"""

from typing import Annotated

import typer

from ....warehouse.errors import InputError
from ....warehouse.markup import duration
from ....warehouse.marts.sol import targets
from ....warehouse.queries import wording
from ....warehouse.queries.answer import Answer
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import output
from ..options import EXAMPLE_FILES, FormatOption, GpuOption, OffsetOption, examples
from ..output import say
from .standings import score

app = typer.Typer()
_BOARDS_SHOWN = 20


@app.command(
    epilog=examples("target", "target --user Geometric")
    + examples(
        "import docs/examples/trace.jsonl --name attempt-1",
        "target L1/004 --user Geometric --trace attempt-1",
        need=EXAMPLE_FILES,
    )
)
def target(
    kernel: Annotated[
        str | None, typer.Argument(help="A kernel's label, id or name. Default: list the boards.")
    ] = None,
    user: Annotated[str | None, typer.Option(help="Also show this user's rank and gap.")] = None,
    trace: Annotated[
        str | None, typer.Option(metavar="NAME", help="Set this imported trace's times beside the targets.")
    ] = None,
    gpu: GpuOption = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="At most this many boards. Default for a table: 20."),
    ] = None,
    offset: OffsetOption = 0,
    how: FormatOption = "table",
) -> None:
    """Say what rank 1 takes on a SOL-ExecBench board.

    With no kernel, it lists the current boards, easiest first: the open ones, then those where --user is
    closest to the lead, then those with the lowest leading score.
    """
    if trace is not None and not kernel:
        raise InputError("--trace needs a kernel, such as `kernelhouse target L1/004 --trace NAME`.")
    with open_home() as db:
        if kernel:
            output.answer(targets.target(db, kernel, user, gpu, trace), how, _print_target, single=True)
        else:
            limit = limit or (_BOARDS_SHOWN if how == "table" else None)
            output.answer(targets.easiest_targets(db, user, gpu).page(limit, offset), how, _print_boards)


def _print_boards(found: Answer) -> None:
    boards = found.rows
    say(f"Stack {', '.join(sorted({board['stack'] for board in boards}))}", bold=True)
    lines = [
        {
            "kernel": board["label"],
            "score to beat": score(board["leader_score"]) or "open",
            "your rank": board["user_rank"],
            "gap": score(board["gap"]),
            "margin": score(board["margin"]),
            "entrants": board["entrants"],
            "days held": board["record_age_days"],
            "leader": board["leader"],
            "name": board["benchmark"],
        }
        for board in boards
    ]
    output.table(lines, right=("score to beat", "gap", "margin"))


def _print_target(found: Answer) -> None:
    [board] = found.rows
    heading = f"{board['label'] or ''} {board['benchmark']}: {board['hardware']}, stack {board['stack']}"
    say(heading.strip(), bold=True)
    if not board["is_open"]:
        _print_lead(board)
    if not board["cases"]:
        return
    say()
    lines = [
        {
            "case": case["case_number"],
            "axes": ", ".join(f"{name}={value}" for name, value in case["axes"].items()),
            **{name: duration(case[f"{name}_ns"]) for name in ("baseline", "target", "bound")},
            "your trace": duration(case["trace_ns"]) or case["trace_status"],
            "its score": "beats bound" if case["trace_beats_bound"] else score(case["trace_score"]),
            "to cut": _to_cut(case["trace_ns"], case["target_ns"]),
        }
        for case in board["cases"]
    ]
    output.table(lines, right=("baseline", "target", "bound", "your trace", "its score", "to cut"))
    if trace := board["trace"]:
        say()
        rank = trace["estimated_rank"]
        output.fields(
            {
                "your trace": f"{trace['implementation']}, of {trace['name']}",
                "estimated score": score(trace["estimated_score"]),
                "estimated rank": rank and f"about {rank} of {board['entrants'] + 1}",
            }
        )


def _print_lead(board: Row) -> None:
    user, mean = board["user"], wording.statistic("geomean", board["suite_cases"])
    overall, own = board["target_latency_ns"], user and user["target_latency_ns"]
    place = user and (
        f"rank {user['rank']} of {board['entrants']}, score {score(user['score'])}, "
        f"{duration(user['latency_ns'])}; gap {score(user['gap'])}"
        if user["rank"]
        else "not on this board"
    )
    output.fields(
        {
            "score to beat": f"{board['score_to_beat']:.4f} ({board['score_to_beat']:.6f})",
            "leader": f"{board['leader']}, of {wording.count(board['entrants'], 'entrant')}",
            "leader's latency": f"{duration(board['leader_latency_ns'])} ({mean})",
            "target latency": f"{duration(overall)} (geometric mean of the targets below)"
            if overall and not (user and user["rank"])
            else None,
            "user": user and f"{user['name']}: {place}",
            "to take the lead": own
            and f"about {duration(own)}: {_to_cut(user['latency_ns'], own)} off every case",
        }
    )
    if capped := board["beats_bound"]:
        say()
        say(f"Faster than the bound of {duration(board['bound_ns'])} (beats_bound):", "yellow")
        for entry in capped:
            say(f"  {entry['rank']}  {entry['name']}, {duration(entry['latency_ns'])}")


def _to_cut(time_ns: float | None, target_ns: float | None) -> str | None:
    if not (time_ns and target_ns and time_ns > target_ns):
        return None
    share = 1 - target_ns / time_ns
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
