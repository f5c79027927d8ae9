"""Commands about single runs: show, compare and cite."""

from enum import StrEnum
from typing import Annotated

import typer

from ...warehouse import citation, lookup, questions
from ...warehouse.database import Database, Row
from ...warehouse.home import Home
from ...warehouse.markup import duration
from . import output
from .output import (
    Format,
    FormatOption,
    examples,
    say,
    short,
)

app = typer.Typer()

RUN_HELP = "A digest, a unique prefix of one, or an external id."
RunName = Annotated[str, typer.Argument(metavar="RUN", help=RUN_HELP)]
INCOMPARABLE = 3
_BASES = {
    "paired bootstrap": "a 95% bootstrap over the rounds that they shared",
    "reported spread": "the spread that the source reports",
    "rounding": "the source's rounding",
    "stated noise": "the noise that the harness's authors state",
}


class CitationFormat(StrEnum):
    TEXT = "text"
    BIBTEX = "bibtex"
    JSON = "json"


@app.command(epilog=examples("show submission/35829", "show 0f0f5765 --format json"))
def show(name: RunName, how: FormatOption = Format.TABLE) -> None:
    """Show a run's figures, facets, findings and provenance."""
    with Database(Home()) as db:
        run = questions.show(db, name)
    if how == Format.JSON:
        output.as_json(run)
        return
    say(f"{run['implementation'] or 'A run'} on {run['benchmark']}", bold=True)
    output.fields(_facts(run))
    say(f"Comparable within group {short(run['group_key'])}", bold=True)
    output.fields({"family": run["family"], **run["facets"]})
    sections = {
        "Findings": ["{code}: {detail}".format_map(finding) for finding in run["findings"]],
        "Provenance": [
            "{fetched_at:%Y-%m-%d} by {route} (snapshot {snapshot_id}): {url}".format_map(seen)
            for seen in run["provenance"]
        ],
        "Other versions": [
            f"{short(v['run_digest'])} by {v['route']}: {_figures(v)}" for v in run["versions"]
        ],
    }
    for heading, lines in sections.items():
        if lines:
            say(heading, bold=True)
            for line in lines:
                say(f"  {line}")


def _facts(run: Row) -> Row:
    flags = {
        "sample": run["is_sample"],
        "no longer listed": run["listed"] is False,
        "an old version": not run["is_current"],
    }
    low, high = duration(run["low_ns"]), duration(run["high_ns"])
    tied = ", within noise of the leader" if run["within_noise"] else ""
    return {
        "status": ", ".join([run["status"], *(flag for flag, holds in flags.items() if holds)]),
        "time": run["time_ns"]
        and f"{duration(run['time_ns'])} ({run['statistic'] or 'statistic not stated'})",
        "interval": f"{low} to {high}, from {run['interval_basis']}" if low != high else None,
        "score": run["score"],
        "score on the board": run["board_score"] if run["board_score"] != run["score"] else None,
        "TFLOP/s": run["tflops"] and f"{run['tflops']:.1f}",
        "rank": run["rank"] and f"{run['rank']} of {run['group_size']}{tied}",
        "hardware": run["hardware"],
        "inputs": output.inputs(run),
        "observed": run["observed_at"] and f"{run['observed_at']:%Y-%m-%d %H:%M} UTC",
        "source": f"{run['source']} ({run['evidence']}); licence: {run['licence'] or 'unknown'}",
        "external id": run["external_id"],
        "code": run["code_url"],
        "digest": run["run_digest"],
    }


def _figures(run: Row) -> str:
    status = None if run["status"] == "passed" else run["status"]
    score = None if run["score"] is None else f"score {run['score']:g}"
    return ", ".join(filter(None, (status, duration(run["latency_ns"]), score)))


@app.command(epilog=examples("compare submission/35829 submission/21987"))
def compare(
    a: Annotated[str, typer.Argument(metavar="RUN_A", help=RUN_HELP)],
    b: Annotated[str, typer.Argument(metavar="RUN_B", help=RUN_HELP)],
    how: FormatOption = Format.TABLE,
) -> None:
    """Say whether one run is really faster than another.

    The verdict on A is faster, slower, tie or incomparable (exit status 3).
    """
    with Database(Home()) as db:
        versions = [lookup.run_version(db, name) for name in (a, b)]
        [result] = questions.compare_versions(db, *versions).rows()
        if how == Format.JSON:
            output.as_json(result)
        else:
            for side, version in zip("AB", versions, strict=True):
                [run] = db.sql(f"FROM core.results WHERE version = {version:d}").rows()
                what = f"{run['implementation']} on {run['benchmark']}"
                say(f"{side}  {short(run['run_digest'])}  {what}: {_figures(run)}")
            _print_verdict(result)
    if result["verdict"] == "incomparable":
        raise typer.Exit(INCOMPARABLE)


def _print_verdict(result: Row) -> None:
    if result["verdict"] == "incomparable":
        say(f"incomparable: {result['reason']}", "yellow", bold=True)
        if differences := result["differences"]:
            output.table(
                [{"facet": d["facet"], "A": d["a"] or "(none)", "B": d["b"] or "(none)"} for d in differences]
            )
        return
    say(f"{result['verdict']}: A takes {result['ratio']:#.3g} times as long as B", bold=True)
    basis = _BASES.get(result["interval_basis"], "nothing: the source gives no spread")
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


@app.command(epilog=examples("cite submission/35829 --format bibtex"))
def cite(
    name: RunName,
    how: Annotated[CitationFormat, typer.Option("--format", help="How to print it.")] = CitationFormat.TEXT,
) -> None:
    """Cite a run, as text or BibTeX.

    It gives the source, retrieval date, digest, snapshot, rank and licence.
    """
    with Database(Home()) as db:
        cited = citation.citation(db, name)
    if how == CitationFormat.JSON:
        output.as_json(cited)
    else:
        print(citation.bibtex(cited) if how == CitationFormat.BIBTEX else citation.text(cited))
