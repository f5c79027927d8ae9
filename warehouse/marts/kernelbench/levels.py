"""Models by levels: each figure with its 95% interval, level by level and over all levels."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, geometric_mean

from ...errors import InputError
from ...storage.database import Row
from . import intervals, pairing
from .scoring import FACETS, SQL, Line, Rules, fast_p, labels, select

_PASS_AT = re.compile(r"pass(?:@|_at_)([1-9][0-9]{0,5})")


@dataclass(frozen=True)
class Cell:
    """One model on one level, or on all of them."""

    model: str
    level: int | None
    """None stands for all the levels of the table, with their problems pooled."""
    lines: Sequence[Line]
    """One for each level, or with pooled seeds, for each level and seed."""

    @property
    def problems(self) -> int:
        return sum(len(line.outcomes) for line in self.lines)

    @property
    def distinct_problems(self) -> int:
        """Seeds repeat the same problems, so an interval rests on this number."""
        return len(
            {(line.evaluation["level"], row["problem_id"]) for line in self.lines for row in line.outcomes}
        )

    @property
    def seeds(self) -> int:
        return len(self.lines) // len({line.evaluation["level"] for line in self.lines})

    def count(self, column: str) -> int:
        return sum(line.count(column) for line in self.lines)

    def speedups(self, trusted: bool) -> list[float]:
        """Empty unless each of its levels has the baseline."""
        if not all(line.baseline for line in self.lines):
            return []
        return [speedup for line in self.lines for speedup in line.speedups(trusted)]


def cells(scored: Sequence[Line], pool: Sequence[str]) -> list[Cell]:
    """`scored` has one line for each evaluation. Only a model that has every level gets an overall cell."""
    evaluations = [line.evaluation for line in scored]
    places = Counter((e["model"], e["level"], *(e[facet] for facet in FACETS)) for e in evaluations)
    # Two runs of one model on one level are labelled by their names, not by the model.
    crowded = {place[0] for place, count in places.items() if count > 1}
    rows = [e | {"model": e["name"]} if e["model"] in crowded else e for e in evaluations]
    pools = {id: pattern for pattern in pool for id in select(scored[0].db, [pattern])}
    by_model: dict[str, list[Line]] = {}
    for model, line in zip(labels(rows, "model"), scored, strict=True):
        by_model.setdefault(pools.get(line.evaluation["evaluation_id"], model), []).append(line)
    levels = {evaluation["level"] for evaluation in evaluations}
    found = []
    for model, own in by_model.items():
        by_level = {n: [line for line in own if line.evaluation["level"] == n] for n in sorted(levels)}
        found += [_cell(model, level, seeds) for level, seeds in by_level.items() if seeds]
        by_level.pop(0, None)  # Users' own references are no part of KernelBench.
        # A level with more seeds than another would weigh more.
        if len(by_level) > 1 and all(by_level.values()) and len(set(map(len, by_level.values()))) == 1:
            found.append(Cell(model, None, [line for seeds in by_level.values() for line in seeds]))
    return found


def _cell(model: str, level: int, seeds: Sequence[Line]) -> Cell:
    for a, b in combinations((line.evaluation for line in seeds), 2):
        if differences := pairing.differences(a, b):
            raise InputError(
                f"{a['label']} and {b['label']} cannot be pooled: they differ in {differences}. "
                "Narrow the pattern, or withdraw one."
            )
    return Cell(model, level, seeds)


def figures(scored: Sequence[Line], rules: Rules, metrics: Sequence[str] = ()) -> list[Row]:
    """A row for each metric and cell. A model with suspect samples has its rows again, as `trusted`."""
    table = cells(scored, rules.pool)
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
            "seeds": cell.seeds,
        }
        for metric in dict.fromkeys(metrics or ("correct", *rules.shares, "geomean"))
        for cell in table
        for trusted in (False, True)
        if not trusted or (cell.model in doubted and metric != "compiled" and not _PASS_AT.fullmatch(metric))
    ]


def _baseline(cell: Cell) -> str | None:
    names = {line.baseline for line in cell.lines}
    return None if None in names else names.pop() if len(names) == 1 else "best"


def _estimate(cell: Cell, metric: str, trusted: bool) -> tuple[float | None, float | None, float | None]:
    if metric == "geomean":
        speedups = _speedup_of_each_problem(cell, trusted) if cell.seeds > 1 else cell.speedups(trusted)
        return geometric_mean(speedups) if speedups else None, *intervals.of_geometric_mean(speedups)
    if match := _PASS_AT.fullmatch(metric):
        ids = [line.evaluation["evaluation_id"] for line in cell.lines]
        chances = cell.lines[0].db.file(SQL / "pass_at_k.sql", ids=ids, k=int(match[1])).column()
        if None in chances:
            return None, None, None
        return fmean(chances), *intervals.of_share(sum(chances), len(chances))
    if metric in ("compiled", "correct"):
        successes = cell.count("trusted_correct" if trusted else metric)
    else:
        [share] = fast_p(cell.lines, [_threshold(metric)], trusted)
        if share is None:
            return None, None, None
        successes = round(share * cell.problems)
    if not cell.problems:
        return None, None, None
    trials = cell.distinct_problems
    return successes / cell.problems, *intervals.of_share(successes * trials / cell.problems, trials)


def _speedup_of_each_problem(cell: Cell, trusted: bool) -> list[float]:
    """The geometric mean over the seeds in which it is correct."""
    found: dict[tuple[int, int], list[float]] = {}
    for line in cell.lines if cell.speedups(trusted) else ():
        for row in line.outcomes:
            if speedup := row["trusted_speedup" if trusted else "speedup"]:
                found.setdefault((line.evaluation["level"], row["problem_id"]), []).append(speedup)
    return list(map(geometric_mean, found.values()))


def _threshold(metric: str) -> float:
    try:
        if metric.startswith("fast_") and 0 <= (p := float(metric.removeprefix("fast_"))) < math.inf:
            return p
    except ValueError:
        pass
    raise InputError(
        f"There is no metric {metric!r}. Choose from compiled, correct, geomean, pass@K and fast_P, "
        "such as fast_1."
    )
