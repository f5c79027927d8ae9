"""`kernelhouse score`"""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Annotated

import typer

from ...warehouse import markup
from ...warehouse.errors import InputError
from ...warehouse.marts.kernelbench import scoring
from ...warehouse.opening import open_database
from ...warehouse.storage.database import Row
from . import output
from .options import (
    examples,
    listed,
)

app = typer.Typer()


class PaperFormat(StrEnum):
    TABLE = "table"
    MARKDOWN = "markdown"
    LATEX = "latex"
    CSV = "csv"
    JSON = "json"


@app.command(
    epilog=examples(
        "score my-run", "score my-run --p 0.8,1,1.5 --best-of 4 --format latex", "score my-run their-run"
    )
)
def score(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME...", help="Imported evaluations. Default: all.")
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
    how: Annotated[PaperFormat, typer.Option("--format", help="How to print it.")] = PaperFormat.TABLE,
) -> None:
    """Score KernelBench evaluations, as a table for a paper.

    It gives fast_p and the geometric mean. Two evaluations that share their facets also get paired wins
    and losses.
    """
    try:
        thresholds = list(map(float, listed(p))) or scoring.THRESHOLDS
    except ValueError:
        raise InputError("--p takes numbers, such as --p 0.8,1,2.") from None
    with open_database() as db:
        rows = scoring.scores(db, names or (), thresholds, best_of)
        duels = scoring.duels(db, rows, best_of) if len(set(names or ())) == 2 else []
    if how in (PaperFormat.CSV, PaperFormat.JSON):
        rows = [row | _own_side(row, duels) for row in rows]
        output.as_data(list(rows[0]), [list(row.values()) for row in rows], how)
    else:
        _paper_table([line for row in _with_unique_names(rows) for line in _score_lines(row)], how)
        if paired := [_duel_line(duel) for duel in duels if not duel["why_not"]]:
            print()
            _paper_table(paired, how)
    for note in dict.fromkeys(_notes(_with_unique_names(rows), duels, best_of)):
        output.note(note, "yellow")


def _score_lines(row: Row) -> list[dict[str, str]]:
    """A row as text, and under it the same without suspect samples if it has any."""
    shares = [name for name in row if name.startswith("fast_")]
    pass_at = next(name for name in row if name.startswith("pass_at_"))
    lines = []
    for prefix in ("", "trusted_") if row["suspects"] else ("",):
        baseline = f"{row['baseline']}, without {row['suspects']} suspect" if prefix else row["baseline"]
        lines.append(
            {
                "name": row["name"],
                "level": str(row["level"]),
                "baseline": baseline or "none",
                "problems": str(row["problems"]),
                "compiled": _share(row["compile_rate"]),
                "correct": _share(row["correct_rate"]),
                pass_at.replace("_at_", "@"): _share(row[pass_at]),
                **{name: _share(row[prefix + name]) for name in shares},
                "geomean": f"{mean:#.3g}" if (mean := row[f"{prefix}geomean_speedup"]) else "-",
            }
        )
    return lines


def _duel_line(duel: Row) -> dict[str, str]:
    interval = f"{_share(duel['win_share_low'])} to {_share(duel['win_share_high'])}"
    return {
        "name": duel["a"],
        "against": duel["b"],
        **{name: str(duel[name]) for name in ("level", "wins", "losses", "ties")},
        "win share": _share(duel["win_share"]),
        "95% interval": interval if duel["win_share"] is not None else "-",
    }


def _own_side(row: Row, duels: Sequence[Row]) -> Row:
    """A duel's columns as this row's evaluation sees them, so that CSV and JSON stay one table."""
    if not duels:
        return {}
    side: Row = dict.fromkeys(
        ("against", "wins", "losses", "ties", "win_share", "win_share_low", "win_share_high")
    )
    for duel in duels:
        if duel["why_not"] or row["evaluation_id"] not in (duel["a_id"], duel["b_id"]):
            continue
        side |= {name: duel[name] for name in side if name in duel} | {"against": duel["b"]}
        if row["evaluation_id"] == duel["b_id"]:
            side |= {"against": duel["a"], "wins": duel["losses"], "losses": duel["wins"]}
            if duel["win_share"] is not None:
                side |= {
                    "win_share": 1 - duel["win_share"],
                    "win_share_low": 1 - duel["win_share_high"],
                    "win_share_high": 1 - duel["win_share_low"],
                }
    return side


def _notes(rows: Sequence[Row], duels: Sequence[Row], best_of: int) -> Iterator[str]:
    for row in rows:
        name = row["name"]
        if row["why_no_speedup"]:
            yield f"{name} has no speed-ups. {row['why_no_speedup']}"
        if row["findings"]:
            yield f"{name}: precision_unknown. Import it and its baseline with --precision."
        if row["unpaired"]:
            yield (
                f"{name}: {row['unpaired']} correct problems count as failures against {row['baseline']}. "
                f"They or their baselines have no time on that GPU, or no sample is numbered below {best_of}."
            )
        if row["rejected"]:
            yield f"{name}: {row['rejected']} unreadable records are in no rate; see the view `rejects`."
        if row[f"pass_at_{best_of}"] is None:
            yield f"{name} has fewer than {best_of} samples of some problem, so it has no pass@{best_of}."
    for duel in duels:
        if duel["why_not"]:
            yield f"{duel['a']} and {duel['b']} are not paired: they differ in {duel['why_not']}."


def _with_unique_names(rows: Sequence[Row]) -> list[Row]:
    """Evaluations that share a name get the facets in which they differ added to it."""
    named = []
    for row in rows:
        namesakes = [other for other in rows if other["name"] == row["name"]]
        facets = [f for f in ("host", "revision", "precision") if any(o[f] != row[f] for o in namesakes)]
        suffix = f" ({', '.join((row[facet] or f'no {facet}')[:24] for facet in facets)})" if facets else ""
        named.append(row | {"name": row["name"] + suffix})
    return named


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _paper_table(lines: Sequence[dict[str, str]], how: PaperFormat) -> None:
    names = list(lines[0])
    numeric = [name for name in names if name not in ("name", "baseline", "against")]
    rows = [names, *(list(line.values()) for line in lines)]
    if how == PaperFormat.MARKDOWN:
        header, *body = ("| " + " | ".join(map(markup.markdown, row)) + " |" for row in rows)
        print(
            header,
            "|" + "|".join("--:" if name in numeric else "---" for name in names) + "|",
            *body,
            sep="\n",
        )
    elif how == PaperFormat.LATEX:
        header, *body = (" & ".join(map(markup.latex, row)) + r" \\" for row in rows)
        begin = rf"\begin{{tabular}}{{{''.join('r' if name in numeric else 'l' for name in names)}}}"
        print(begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", sep="\n")
    else:
        output.table(lines, right=numeric)
