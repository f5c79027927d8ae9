"""The table that ends a PyC rerun."""

from collections import defaultdict

from ..harness.tables import aligned
from ..harness.workload import Document, Record


def failures(document: Document) -> list[str]:
    """A line for every kernel that failed. Ineligible kernels are a failure only if all are ineligible."""
    results = document["results"]
    if all(record["status"] == "ineligible" for record in results):
        reasons = dict.fromkeys(record["reason"] for record in results)
        return [f"no kernel could be timed ({'; '.join(reasons)})"]
    return [f"{r['kernel']}: {r['reason']}" for r in results if r["status"] == "failed"]


def render(document: Document) -> str:
    """A row for each timed kernel, then what was not timed and why."""
    results, gpu = document["results"], document["campaign"]["gpu"]
    rows = [_row(record) for record in results if record["runs"]]
    header = ["kernel", "shape", "best ms", "TFLOP/s", "check"]
    lines = [*aligned([header, *rows], "<>>><"), ""] if rows else []
    lines.append(f"Timed {len(rows)} of {len(results)} kernels{f' on {gpu}' if gpu else ''}.")
    ineligible = defaultdict(list)
    for record in results:
        if record["status"] == "ineligible":
            ineligible[record["reason"]].append(record["kernel"])
    lines += [f"Ineligible: {', '.join(names)}: {reason}" for reason, names in ineligible.items()]
    return "\n".join([*lines, *(f"Failed: {line}" for line in failures(document))])


def _row(record: Record) -> list[str]:
    runs, check = sorted(record["runs"], key=lambda run: run["best_ms"]), record["check"]
    middle = runs[len(runs) // 2]
    return [
        record["kernel"],
        record["shape"] or "?",
        f"{middle['best_ms']:.3f}",
        f"{middle['tflops']:.1f}" if middle["tflops"] else "?",
        "none" if not check else f"passed at {check['shape']}" if check["sees_nan"] else "NaN would pass",
    ]
