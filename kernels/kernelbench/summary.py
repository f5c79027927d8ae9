"""The table that ends a KernelBench rerun."""

from collections.abc import Iterator
from statistics import fmean

from ..harness.tables import aligned
from ..harness.workload import Document, Record

NOTABLE_TF32_SPEEDUP = 1.5


def failures(document: Document) -> list[str]:
    """A line for every problem that failed, was not audited, or was not run."""
    lines = [f"{_id(r)} was not run: {r['reason']}" for r in document["campaign"]["failures"]]
    for record in document["results"]:
        if record["reason"]:
            lines.append(f"{_id(record)}: {record['reason']}")
        elif record["audit_failure"]:
            lines.append(f"the audit of {_id(record)}: {record['audit_failure']}")
    return lines


def render(document: Document) -> str:
    """A row for each timed problem, then the totals and what failed."""
    campaign, results = document["campaign"], document["results"]
    timed = [record for record in results if record["samples_ns"]]
    rows = [
        [
            f"{record['level']}/{record['file_name'].removesuffix('.py')}"[:48],
            f"{fmean(record['samples_ns']) / 1e6:.4f}",
            str(len(record["samples_ns"])),
            ", ".join(_remarks(record)),
        ]
        for record in timed
    ]
    lines = [*aligned([["problem", "mean ms", "trials", ""], *rows], "<>><"), ""] if rows else []
    lines.append(
        f"Timed {len(timed)} of {len(results) + len(campaign['failures'])} problems: "
        f"{campaign['mode']}, {campaign['precision']}, on {campaign['gpu'] or campaign['cpu']}."
    )
    lines += tf32_notes(campaign["method"], campaign["precision"])
    for flag, heading in (
        ("zeros_pass", "All zeros pass"),
        ("ignores_inputs", "Another input's output passes"),
    ):
        if found := [_id(record) for record in timed if record["audit"] and record["audit"][flag]]:
            lines.append(f"{heading} KernelBench's check on {len(found)}: {', '.join(found)}")
    lines += [f"Failed: {line}" for line in failures(document)]
    if campaign["sandbox"] and any("PermissionError" in line for line in failures(document)):
        lines.append("The sandbox keeps code from your files and the network. --no-sandbox turns it off.")
    return "\n".join(lines)


def tf32_notes(method: Record, precision: str) -> Iterator[str]:
    """A note for each environment variable that turned TF32 on or off."""
    for name, value in method["tf32_variables"].items():
        note = f"{name}={value} turns TF32 {'on' if value == '1' else 'off'}, as it does in your evaluations."
        if precision == "tf32":
            note += " This rerun is stored as tf32: import those with --precision tf32, or unset it for fp32."
        yield note


def _remarks(record: Record) -> Iterator[str]:
    if audit := record["audit"]:
        if audit["zeros_pass"]:
            yield "zeros pass"
        if audit["ignores_inputs"]:
            yield "ignores its inputs"
        if not audit["repeatable"]:
            yield "differs from itself"
        if (audit["tf32_speedup"] or 0) > NOTABLE_TF32_SPEEDUP:
            yield f"TF32 gives {audit['tf32_speedup']:.1f}×"
    if record["waits_on_host"]:
        yield "waits on the host"


def _id(record: Record) -> str:
    return f"{record['level']}/{record['problem_id']}"
