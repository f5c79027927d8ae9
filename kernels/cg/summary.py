"""The speed-up table that ends a campaign."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from ..harness.tables import aligned
from ..harness.workload import Document


@dataclass
class Estimate:
    """One candidate on one case, over the workers of one configuration."""

    medians_ms: list[float] = field(default_factory=list)
    result: dict[str, Any] = field(default_factory=dict)  # the first that was not measured, if any

    def add(self, result: dict[str, Any], repetitions: int) -> None:
        if not self.result or self.measured:
            self.result = result
        if result["round_elapsed_ns"]:
            self.medians_ms.append(median(result["round_elapsed_ns"]) / repetitions / 1e6)

    @property
    def measured(self) -> bool:
        return bool(self.result["status"] == "measured")

    @property
    def ms(self) -> float:
        """The median of the workers' medians."""
        return median(self.medians_ms)


def estimates(document: Document) -> dict[str, dict[str, dict[str, Estimate]]]:
    """A campaign's estimates by configuration, case and candidate."""
    found: dict[str, dict[str, dict[str, Estimate]]] = defaultdict(dict)
    for artifact in document["workers"]:
        for case in artifact["cases"]:
            row = found[artifact["configuration"]].setdefault(case["case"]["name"], defaultdict(Estimate))
            for result in case["results"]:
                row[result["name"]].add(result, case["sampling"]["repetitions"])
    return found


def failures(document: Document) -> list[str]:
    """A line for every worker that died and every candidate that was invalid."""
    died = [f"{f['configuration']} {f['direction']}: {f['reason']}" for f in document["campaign"]["failures"]]
    return died + [
        f"{name} on {case} ({configuration}): {estimate.result['reason']}"
        for configuration, cases in estimates(document).items()
        for case, row in cases.items()
        for name, estimate in row.items()
        if estimate.result["status"] == "invalid"
    ]


def render(document: Document) -> str:
    """A table per configuration, then what was not timed and why."""
    blocks = []
    ineligible: dict[str, dict[str, None]] = defaultdict(dict)
    for configuration, cases in estimates(document).items():
        if table := list(_table(cases)):
            blocks.append("\n".join([configuration, *table]))
        for row in cases.values():
            for name, estimate in row.items():
                if estimate.result["status"] == "ineligible":
                    ineligible[estimate.result["reason"]][name] = None
    if blocks:
        blocks.append(
            "A peer's column is its median time over the first candidate's: above 1×, the first is faster.\n"
            "I/M/R counts the first candidate's iterations, matrix products and restarts."
        )
    notes = [f"Ineligible: {', '.join(names)}: {reason}" for reason, names in ineligible.items()]
    notes += [f"Failed: {line}" for line in failures(document)]
    return "\n\n".join(filter(None, [*blocks, "\n".join(notes)]))


def _table(cases: dict[str, dict[str, Estimate]]) -> Iterator[str]:
    names = [
        name
        for name in next(iter(cases.values()))
        if any(row[name].result["status"] != "ineligible" for row in cases.values())
    ]
    if not names:
        return
    first, *peers = names
    lines = [["case", "I/M/R", f"{first} ms", *peers]]
    for case, row in cases.items():
        base = row[first]
        lines.append([case, _work(base.result), _cell(base, None), *(_cell(row[p], base) for p in peers)])
    yield from (f"  {line}" for line in aligned(lines, "<>>" + ">" * len(peers)))


def _work(result: dict[str, Any]) -> str:
    counts = (result[key] for key in ("iterations", "matvecs", "restarts"))
    return "/".join("?" if count is None else str(count) for count in counts)


def _cell(estimate: Estimate, base: Estimate | None) -> str:
    if not estimate.measured:
        return "failed" if estimate.result["status"] == "invalid" else "-"
    if base is None:
        return f"{estimate.ms:.4f}"
    return f"{estimate.ms / base.ms:.2f}×" if base.measured else f"{estimate.ms:.4f} ms"
