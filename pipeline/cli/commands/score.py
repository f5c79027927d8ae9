"""`kernelhouse score`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ....warehouse.errors import InputError
from ....warehouse.marts.kernelbench import scorecard
from ....warehouse.marts.kernelbench.scoring import THRESHOLDS, Rules
from ...ingest.upgrade import open_home
from .. import output
from ..options import EXAMPLE_FILES, FORMAT, LimitOption, OffsetOption, examples, listed

app = typer.Typer()


@app.command(
    epilog=examples(
        "import docs/examples/my-run --level 1",
        "score my-run --evaluated-only --p 0.8,1,1.5 --best-of 2",
        "score 'my-*' --baseline compile",
        "score --by-level --metric fast_1,geomean --format latex --plot fast_p.pdf",
        need=EXAMPLE_FILES,
    )
)
def score(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME...", help="Evaluations or models, or patterns such as 'gpt-*'. Default: all."
        ),
    ] = None,
    p: Annotated[
        list[str] | None,
        typer.Option(
            "--p", "-p", metavar="LIST", help="Speed-ups for fast_p, comma-separated. Default: 0,1,2."
        ),
    ] = None,
    best_of: Annotated[
        int,
        typer.Option("--best-of", "-k", metavar="K", help="Take each problem's best of samples 0 to K-1."),
    ] = 1,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="MODE",
            help="Only this one: eager, compile, best or another mode. Default for --by-level: eager.",
        ),
    ] = None,
    evaluated_only: Annotated[
        bool, typer.Option("--evaluated-only", help="Leave missing problems out, instead of failing them.")
    ] = False,
    by_level: Annotated[
        bool, typer.Option("--by-level", help="Models as rows and levels as columns, with 95% intervals.")
    ] = False,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LIST", help="--by-level, with only these: compiled, correct, fast_P, pass@K, geomean."
        ),
    ] = None,
    pool: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="--by-level, with the runs that match as seeds of one model."),
    ] = None,
    pairs: Annotated[
        bool | None,
        typer.Option(
            "--pairs/--no-pairs",
            help="Wins and losses of each two evaluations of a level. Default: if some are named.",
            show_default=False,
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw the fast_p curves, as .svg, .pdf or .png.")
    ] = None,
    limit: LimitOption = None,
    offset: OffsetOption = 0,
    how: Annotated[Literal["table", "markdown", "latex", "csv", "json"], FORMAT] = "table",
) -> None:
    """Score KernelBench evaluations, as a table or a plot for a paper.

    It gives fast_p and the geometric mean, over all of a level's problems. Evaluations that share their
    facets also get paired wins and losses.
    """
    try:
        thresholds = list(map(float, listed(p))) or THRESHOLDS
    except ValueError:
        raise InputError("--p takes numbers, such as --p 0.8,1,2.") from None
    rules = Rules(thresholds, best_of, baseline, evaluated_only, pool or ())
    metrics = listed(metric) if by_level or metric else None
    with open_home() as db:
        card = scorecard.scorecard(
            db, names or (), rules, metrics=metrics, pairs=bool(names) if pairs is None else pairs
        )
        if plot:
            scorecard.plot(db, plot, names or (), rules)
    if how in ("csv", "json"):
        output.answer(card.answer().page(limit, offset), how)
    else:
        _print(card.paged_tables(limit, offset), how)
    if plot:
        output.note(f"Wrote {plot}")


def _print(card: scorecard.Scorecard, how: str) -> None:
    if how == "table":
        for index, table in enumerate(card.tables):
            if index:
                output.say()
            output.table(table.rows, right=table.numeric)
            for line in table.caption_lines:
                output.say(line)
    else:
        output.write(card.text(how))
    output.caveats(card.notes)
