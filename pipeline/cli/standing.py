"""Commands that say where your own work stands: score and target."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from statistics import geometric_mean
from typing import Annotated

import typer

from ...warehouse import markup, questions, scoring
from ...warehouse.database import Database, Row
from ...warehouse.errors import InputError
from ...warehouse.home import Home
from ...warehouse.markup import duration
from . import output
from .output import Format, FormatOption, GpuOption, examples, say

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
        thresholds = list(map(float, output.listed(p))) or scoring.THRESHOLDS
    except ValueError:
        raise InputError("--p takes numbers, such as --p 0.8,1,2.") from None
    with Database(Home()) as db:
        rows = scoring.scores(db, names or (), thresholds, best_of)
        duels = scoring.duels(db, rows, best_of) if len(set(names or ())) == 2 else []
    if how in (PaperFormat.CSV, PaperFormat.JSON):
        rows = [row | _own_side(row, duels) for row in rows]
        output.as_data(list(rows[0]), [list(row.values()) for row in rows], how)
    else:
        _paper_table([line for row in _told_apart(rows) for line in _score_lines(row)], how)
        if paired := [_duel_line(duel) for duel in duels if not duel["why_not"]]:
            print()
            _paper_table(paired, how)
    for note in dict.fromkeys(_notes(_told_apart(rows), duels, best_of)):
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


def _told_apart(rows: Sequence[Row]) -> list[Row]:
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
    with Database(Home()) as db:
        answer = (
            questions.target(db, kernel, user, gpu) if kernel else questions.easiest_targets(db, limit).rows()
        )
    if how == Format.JSON:
        output.as_json(answer)
    elif isinstance(answer, dict):
        _print_target(answer)
    elif not answer:
        output.note("No SOL-ExecBench board is loaded. Run `kernelhouse run --only sol-execbench`.")
    else:
        boards = [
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
        output.table(boards, right=("score to beat", "margin"))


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
    targets = [case["target_ns"] for case in cases]
    output.fields(
        {
            "score to beat": f"{board['score_to_beat']:.4f} ({board['score_to_beat']:.6f})",
            "leader": f"{board['leader']}, of {board['entrants']} entrants",
            "leader's latency": f"{duration(board['leader_latency_ns'])} (geometric mean of its real times)",
            "target latency": f"{duration(geometric_mean(targets))} (geometric mean of the targets below)"
            if targets and all(t and t > 0 for t in targets)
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
