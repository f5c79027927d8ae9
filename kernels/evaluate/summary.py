"""An evaluation's result file, as text and as the rows of `--format json`."""

from collections import Counter

from ..harness.tables import aligned
from ..harness.workload import Document, Record
from .flags import MEANINGS

NOT_ALL_CORRECT = 4  # the exit status

_LONG_FIELDS = ("source", "samples_ns", "reference_samples_ns", "kernels")


def rows(document: Document) -> list[Record]:
    return [{k: v for k, v in record.items() if k not in _LONG_FIELDS} for record in document["results"]]


def exit_status(document: Document) -> int:
    return NOT_ALL_CORRECT * any(record["verdict"] != "correct" for record in document["results"])


def render(document: Document) -> str:
    campaign, results = document["campaign"], document["results"]
    header = ["candidate", "verdict", "ms", "reference", "speed-up", "95% interval", "flags"]
    lines, *table = ([line] for line in aligned([header, *map(_row, results)], "<<>>><<"))
    for record, row in zip(results, table, strict=True):
        lines += [*row, *[f"  {record['reason']}"] * bool(record["reason"])]
    counts = ", ".join(
        f"{count} {name}" for name, count in Counter(r["verdict"] for r in results).most_common()
    )
    tolerance = f"atol {campaign['atol']:g}, rtol {campaign['rtol']:g}"
    lines += ["", f"{counts}: {campaign['precision']}, {tolerance}, on {campaign['gpu'] or campaign['cpu']}."]
    lines += [
        f"{flag}: {text}." for flag, text in MEANINGS.items() if any(flag in r["flags"] for r in results)
    ]
    if claimed := [record for record in results if record["claim"] and record["claim"]["correct"]]:
        held = sum(record["verdict"] == "correct" for record in claimed)
        lines.append(f"Correct here: {held} of the {len(claimed)} that eval_results.json calls correct.")
    if campaign["sandbox"] and any("PermissionError" in (record["reason"] or "") for record in results):
        lines.append("The sandbox keeps code from your files and the network. --no-sandbox turns it off.")
    return "\n".join(lines)


def _row(record: Record) -> list[str]:
    times = [f"{ns / 1e6:.4f}" if ns else "" for ns in (record["time_ns"], record["reference_ns"])]
    speedup = ["", ""]
    if record["speedup"]:
        speedup = [f"{record['speedup']:.3g}×", "{:.3g} to {:.3g}".format(*record["speedup_interval"])]
    return [record["file"], record["verdict"], *times, *speedup, ", ".join(record["flags"])]
