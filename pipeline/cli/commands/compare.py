"""`kernelhouse compare`"""

from typing import Annotated

import typer

from ....warehouse.queries import comparing, wording
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import output
from ..options import RUN_HELP, Format, FormatOption, examples
from ..output import say, short

app = typer.Typer()
INCOMPARABLE = 3


@app.command(epilog=examples("compare submission/35829 submission/21987"))
def compare(
    a: Annotated[str, typer.Argument(metavar="RUN_A", help=RUN_HELP)],
    b: Annotated[str, typer.Argument(metavar="RUN_B", help=RUN_HELP)],
    how: FormatOption = Format.TABLE,
) -> None:
    """Say whether one run is really faster than another.

    The verdict on A is faster, slower, tie or incomparable (exit status 3).
    """
    with open_home() as db:
        runs = comparing.runs_named(db, a, b)
        [result] = comparing.verdict(db, *runs).rows()
        if how == Format.JSON:
            output.as_json(result)
        else:
            for side, run in zip("AB", runs, strict=True):
                say(f"{side}  {short(run['run_digest'])}  {_described(run)}")
            _print_verdict(result)
    if result["verdict"] == "incomparable":
        raise typer.Exit(INCOMPARABLE)


def _described(run: Row) -> str:
    suite = f" ({wording.statistic(run['statistic'], run['suite_cases'])})" if run["suite_cases"] else ""
    return f"{run['implementation'] or 'A run'} on {run['benchmark']}: {wording.figures(run)}{suite}"


def _print_verdict(result: Row) -> None:
    if result["verdict"] == "incomparable":
        say(f"incomparable: {result['reason']}", "yellow", bold=True)
        if differences := result["differences"]:
            output.table(
                [{"facet": d["facet"], "A": d["a"] or "(none)", "B": d["b"] or "(none)"} for d in differences]
            )
        return
    over = " over the suite; single cases may differ" if result["suite_cases"] else ""
    say(f"{result['verdict']}: A takes {result['ratio']:#.3g} times as long as B{over}", bold=True)
    basis = wording.BASES.get(result["interval_basis"], "nothing: the source gives no spread")
    work = {
        True: "the same iterations, matvecs and restarts",
        False: "their iterations, matvecs or restarts differ",
    }
    difference = result["score_difference"]
    output.fields(
        {
            "interval": f"{result['ratio_low']:#.4g} to {result['ratio_high']:#.4g}, from {basis}",
            "score": None
            if difference is None
            else f"{difference:+.6f} (A less B; the board ranks by score)",
            "work": work.get(result["same_work"]),
        }
    )
