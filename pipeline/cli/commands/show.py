"""`kernelhouse show`"""

import typer

from ....warehouse.markup import duration
from ....warehouse.queries import run_details, wording
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import output
from ..options import FormatOption, RunArgument, examples
from ..output import say, short

app = typer.Typer()


@app.command(epilog=examples("show submission/35829", "show 640226648ae6 --format json"))
def show(name: RunArgument, how: FormatOption = "table") -> None:
    """Show a run's figures, method, findings, reruns, notes, provenance and evaluated code."""
    with open_home() as db:
        output.answer(run_details.show(db, name), how, lambda found: _print(found.rows[0]), single=True)


def _print(run: Row) -> None:
    say(f"{run['implementation'] or 'A run'} on {run['benchmark']}", bold=True)
    output.fields(_figures(run) | _place(run) | _facts(run))
    say(f"Comparable within group {short(run['group_key'])}", bold=True)
    output.fields({"family": run["family"], **run["facets"]})
    judged = run["evaluation"] or {}
    if judged:
        say("Evaluation", bold=True)
        output.fields(_evaluation(judged))
    sections = {
        "Findings": ["{code}: {detail}".format_map(finding) for finding in run["findings"]],
        "Reruns": list(map(_rerun, run["replications"])),
        "Notes": [_note(note, run) for note in run["notes"]],
        "Also measured": [_other_source(o, run) for o in run["elsewhere"]],
        "Provenance": [
            "{fetched_at:%Y-%m-%d} by {route} (snapshot {snapshot_id}): {url}".format_map(seen)
            for seen in run["provenance"]
        ],
        "Other versions": [
            f"{short(v['run_digest'])} by {v['route']}: {wording.figures(v)}" for v in run["versions"]
        ],
        "Source": (judged.get("source_code") or "").expandtabs().splitlines(),
    }
    for heading, lines in sections.items():
        if lines:
            say(heading, bold=True)
            for line in lines:
                say(f"  {line}")


def _figures(run: Row) -> Row:
    low, high = duration(run["low_ns"]), duration(run["high_ns"])
    statistic = wording.statistic(run["statistic"], run["suite_cases"])
    score = wording.score(run["score"], run["latency_ns"], run["time_ns"])
    spread = [f"{name} {duration(run[f'{name}_ns'])}" for name in ("min", "max", "std") if run[f"{name}_ns"]]
    rates = _joined(wording.rate(run["tflops"], "TFLOP/s"), wording.rate(run["gbytes_per_s"], "GB/s"))
    return {
        "status": _joined(run["status"], *run["remarks"]),
        "reason": (run["details"] or {}).get("reason"),
        "time": run["time_ns"] and f"{duration(run['time_ns'])} ({statistic})",
        "interval": (low != high and f"{low} to {high}, from {wording.BASES[run['interval_basis']]}") or None,
        "spread": _joined(*spread, run["samples"] and wording.count(run["samples"], "sample")),
        "score": wording.rate(score, run["score_unit"]) if run["score_unit"] else score,
        "score on the board": run["board_score"] if run["board_score"] != run["score"] else None,
        "throughput": rates and rates + (f" ({statistic})" if run["suite_cases"] else ""),
        "share of peak": run["peak_share"]
        and f"{wording.share(run['peak_share'])} of the {run['peak_of']}'s, limited by {run['limited_by']}",
    }


def _place(run: Row) -> Row:
    tied = ", within noise of the leader" if run["within_noise"] else ""
    behind = run["leader_digest"] != run["run_digest"] and run["times_the_leader"]
    return {
        "rank": run["rank"] and f"{run['rank']} of {run['group_size']}{tied}",
        "leader": f"{behind:#.3g}× the time of {run['leader']} ({short(run['leader_digest'])})"
        if behind
        else None,
        "bound": run["times_the_bound"]
        and f"{run['times_the_bound']:#.3g}× the bound of {duration(run['bound_ns'])}",
        "speed-up": _joined(
            run["speedup_over_reference"] and f"{run['speedup_over_reference']:.2f}× reference",
            run["cases_compared"] and f"{run['cases_faster'] or 0:g}/{run['cases_compared']:g} cases faster",
        ),
    }


def _facts(run: Row) -> Row:
    terms = "your own measurement" if run["users_own"] else f"licence: {run['licence'] or 'unknown'}"
    return {
        "correctness": run["correctness"],
        "weak check": _joined(*run["weak_checks"]),
        "harness": _joined(run["harness"], run["timer"] and f"timer {run['timer']}"),
        "hardware": run["hardware"] or (run["architecture"] and f"an unnamed {run['architecture']} GPU"),
        "operation": _joined(run["operation"], run["direction"]),
        "models": _joined(*run["models"]),
        "inputs": output.inputs(run),
        "observed": run["observed_at"] and f"{run['observed_at']:%Y-%m-%d %H:%M} UTC",
        "source": f"{run['source']} ({run['evidence']}); {terms}",
        "external id": run["external_id"],
        "code": run["code_url"],
        "code's licence": run["code_licence"],
        "digest": run["run_digest"],
    }


def _evaluation(judged: Row) -> Row:
    interval = judged["speedup_low"] and "95% interval {speedup_low:.3g} to {speedup_high:.3g}".format_map(
        judged
    )
    claimed = _joined(
        "correct" if judged["claimed_correct"] else "not correct",
        duration(judged["claimed_ns"]),
        judged["claimed_hardware"],
    )
    return {
        "verdict": judged["verdict"],
        "reason": judged["reason"],
        "speed-up": judged["speedup"] and _joined(f"{judged['speedup']:.3g}×", interval),
        "reference": duration(judged["reference_ns"]),
        "flags": _joined(*judged["flags"]),
        "author's claim": judged["claim"] and f"{judged['claim']} (claimed: {claimed})",
        "source digest": judged["source_digest"],
    }


def _rerun(rerun: Row) -> str:
    took = f" took {rerun['ratio']:#.3g} times as long" if rerun["ratio"] else " cannot be compared with it"
    return f"{rerun['verdict']}: {short(rerun['rerun_digest'])}{took}. {rerun['caveat'] or ''}".strip()


def _note(note: Row, run: Row) -> str:
    version = f", on version {short(note['noted_digest'])}" * (note["noted_digest"] != run["run_digest"])
    return f"{note['noted_at']:%Y-%m-%d} {note['kind']}: {note['text']} (note {note['note_id']}{version})"


def _other_source(other: Row, run: Row) -> str:
    what = other["benchmark"] or wording.count(other["problems"], f"{run['operation']} problem")
    same = ", the same definition" if other["same_definition"] else ""
    return f"{other['source']}: {what}{same} ({wording.count(other['groups'], 'group')})"


def _joined(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))
