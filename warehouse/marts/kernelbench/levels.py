"""Models by levels: each figure with its 95% interval, level by level and over all levels."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from ...errors import InputError
from ...storage.database import Row
from . import intervals
from .scoring import FACETS, Line, Rules, fast_p, labels


@dataclass(frozen=True)
class Cell:
    """One model on one level, or on all of them."""

    model: str
    level: int | None
    """None stands for all the levels of the table, with their problems pooled."""
    lines: Sequence[Line]

    @property
    def problems(self) -> int:
        return sum(len(line.outcomes) for line in self.lines)

    def count(self, column: str) -> int:
        return sum(line.count(column) for line in self.lines)

    def speedups(self, trusted: bool) -> list[float]:
        """Empty unless each of its levels has the baseline."""
        if not all(line.baseline for line in self.lines):
            return []
        return [speedup for line in self.lines for speedup in line.speedups(trusted)]


def cells(scored: Sequence[Line]) -> list[Cell]:
    """`scored` has one line for each evaluation. Only a model that has every level gets an overall cell."""
    evaluations = [line.evaluation for line in scored]
    places = Counter((e["model"], e["level"], *(e[facet] for facet in FACETS)) for e in evaluations)
    # Two runs of one model on one level are labelled by their names, not by the model.
    crowded = {place[0] for place, count in places.items() if count > 1}
    rows = [e | {"model": e["name"]} if e["model"] in crowded else e for e in evaluations]
    by_model: dict[str, list[Line]] = {}
    for model, line in zip(labels(rows, "model"), scored, strict=True):
        by_model.setdefault(model, []).append(line)
    levels = {evaluation["level"] for evaluation in evaluations}
    found = []
    for model, own in by_model.items():
        own.sort(key=lambda line: line.evaluation["level"])
        found += [Cell(model, line.evaluation["level"], [line]) for line in own]
        if len(own) == len(levels) > 1:
            found.append(Cell(model, None, own))
    return found


def figures(scored: Sequence[Line], rules: Rules, metrics: Sequence[str] = ()) -> list[Row]:
    """A row for each metric and cell. A model with suspect samples has its rows again, as `trusted`."""
    table = cells(scored)
    doubted = {cell.model for cell in table if cell.count("suspects")}
    return [
        {"metric": metric, "model": cell.model, "trusted": trusted, "level": cell.level}
        | dict(zip(("value", "low", "high"), _estimate(cell, metric, trusted), strict=True))
        | {
            "problems": cell.problems,
            "missing": sum(line.missing for line in cell.lines),
            "suspects": cell.count("suspects"),
            "baseline": _baseline(cell),
            "best_of": rules.best_of,
        }
        for metric in dict.fromkeys(metrics or ("correct", *rules.shares, "geomean"))
        for cell in table
        for trusted in ((False, True) if cell.model in doubted and metric != "compiled" else (False,))
    ]


def _baseline(cell: Cell) -> str | None:
    names = {line.baseline for line in cell.lines}
    return None if None in names else names.pop() if len(names) == 1 else "best"


def _estimate(cell: Cell, metric: str, trusted: bool) -> tuple[float | None, float | None, float | None]:
    if metric == "geomean":
        speedups = cell.speedups(trusted)
        return geometric_mean(speedups) if speedups else None, *intervals.of_geometric_mean(speedups)
    if metric in ("compiled", "correct"):
        successes = cell.count("trusted_correct" if trusted else metric)
    else:
        [share] = fast_p(cell.lines, [_threshold(metric)], trusted)
        if share is None:
            return None, None, None
        successes = round(share * cell.problems)
    return successes / cell.problems if cell.problems else None, *intervals.of_share(successes, cell.problems)


def _threshold(metric: str) -> float:
    try:
        if metric.startswith("fast_") and 0 <= (p := float(metric.removeprefix("fast_"))) < math.inf:
            return p
    except ValueError:
        pass
    raise InputError(
        f"There is no metric {metric!r}. Choose from compiled, correct, geomean and fast_P, such as fast_1."
    )
