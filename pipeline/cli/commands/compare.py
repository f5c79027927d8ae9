"""`kernelhouse compare`"""

from typing import Annotated

import typer

from ....warehouse.queries import comparing, wording
from ....warehouse.queries.answer import Answer
from ...ingest.upgrade import open_home
from .. import output
from ..options import RUN_HELP, FormatOption, examples
from ..output import say, short

app = typer.Typer()
INCOMPARABLE = 3
_WORK = {
    True: "the same iterations, matvecs and restarts",
    False: "their iterations, matvecs or restarts differ",
}


@app.command(epilog=examples("compare submission/35829 submission/21987"))
def compare(
    a: Annotated[str, typer.Argument(metavar="RUN_A", help=RUN_HELP)],
    b: Annotated[str, typer.Argument(metavar="RUN_B", help=RUN_HELP)],
    how: FormatOption = "table",
) -> None:
    """Say whether one run is really faster than another.

    The verdict on A is faster, slower, tie or incomparable (exit status 3).
    """
    with open_home() as db:
        found = comparing.compare(db, a, b)
        output.answer(found, how, _print, single=True)
    if found.rows[0]["verdict"] == "incomparable":
        raise typer.Exit(INCOMPARABLE)


def _print(found: Answer) -> None:
    for side, run in zip("AB", found.related, strict=True):
        suite = f" ({wording.statistic(run['statistic'], run['suite_cases'])})" if run["suite_cases"] else ""
        name = f"{run['implementation'] or 'A run'} on {run['benchmark']}"
        say(f"{side}  {short(run['run_digest'])}  {name}: {wording.figures(run)}{suite}")
    [result] = found.rows
    if result["verdict"] == "incomparable":
        say(f"incomparable: {result['reason']}", "yellow", bold=True)
        if differences := result["differences"]:
            output.table(
                [{"facet": d["facet"], "A": d["a"] or "(none)", "B": d["b"] or "(none)"} for d in differences]
            )
        return
    say(f"{result['verdict']}: A takes {result['ratio']:#.3g} times as long as B", bold=True)
    difference = result["score_difference"]
    score = None if difference is None else f"{difference:+.6f} (A less B; the board ranks by score)"
    interval = f"{result['ratio_low']:#.4g} to {result['ratio_high']:#.4g}"
    output.fields({"interval": interval, "score": score, "work": _WORK.get(result["same_work"])})
    output.row_caveats(found.rows)
