"""`kernelhouse show`"""

import typer

from ...warehouse.markup import duration
from ...warehouse.opening import open_database
from ...warehouse.queries import run_details
from ...warehouse.storage.database import Row
from . import output
from .options import Format, FormatOption, RunArgument, examples
from .output import say, short

app = typer.Typer()


@app.command(epilog=examples("show submission/35829", "show 0f0f5765 --format json"))
def show(name: RunArgument, how: FormatOption = Format.TABLE) -> None:
    """Show a run's figures, facets, findings and provenance."""
    with open_database() as db:
        run = run_details.show(db, name)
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
            f"{short(v['run_digest'])} by {v['route']}: {output.figures(v)}" for v in run["versions"]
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
