"""KernelBench's figures for evaluations. The rates in a row use the same problems and samples."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import geometric_mean

from ...errors import InputError
from ...queries import lookup
from ...storage.database import Database, Row
from . import advice, judged

SQL = Path(__file__).with_name("sql")
THRESHOLDS = (0.0, 1.0, 2.0)
FACETS = ("host", "revision", "precision", "method")


@dataclass(frozen=True)
class Rules:
    """How to score."""

    p: Sequence[float] = THRESHOLDS
    """The p of each fast_p."""
    best_of: int = 1
    """Each problem counts with the best of its samples 0 to `best_of` − 1."""
    baseline: str | None = None
    """Only this baseline, by its name or by the `--mode` of a rerun. Default: each that matches."""
    evaluated_only: bool = False
    """Leave the missing problems out, where KernelBench counts them as failures."""
    pool: Sequence[str] = ()
    """Patterns of names. The evaluations that one matches are seeds of one model."""

    def __post_init__(self) -> None:
        if not 1 <= self.best_of <= 10**6 or not self.p or not all(0 <= p < math.inf for p in self.p):
            raise InputError("Give p as numbers from 0 up, and the best of 1 sample or more.")

    @property
    def shares(self) -> dict[str, float]:
        """The name of each fast_p, and its p."""
        return {f"fast_{p:g}": p for p in sorted(set(self.p))}

    @property
    def sample_rule(self) -> str:
        return (
            "sample 0" if self.best_of == 1 else f"best of {self.best_of} (samples 0 to {self.best_of - 1})"
        )


@dataclass(frozen=True)
class Line:
    """One evaluation against one baseline, or against none."""

    db: Database
    evaluation: Row
    """A row of `sql/evaluations.sql`, with a unique `label`, its `advice` and its `judged` samples."""
    baseline: str | None
    outcomes: Sequence[Row]
    """A row of `sql/outcomes.sql` for each problem in the denominator."""
    missing: int

    def count(self, column: str) -> int:
        return sum(outcome[column] for outcome in self.outcomes)

    def speedups(self, trusted: bool = False) -> list[float]:
        column = "trusted_speedup" if trusted else "speedup"
        return [outcome[column] for outcome in self.outcomes if outcome[column] is not None]

    def problems_with(self, doubt: str) -> list[int]:
        return [outcome["problem_id"] for outcome in self.outcomes if doubt in outcome["doubts"]]


def lines(db: Database, names: Sequence[str], rules: Rules, one_baseline: bool = False) -> list[Line]:
    """The evaluations that `names` match (all, if none) against each baseline. One with no baseline says why.

    With `one_baseline`, if `rules` names none, it takes eager, or else the first that is loaded.
    """
    ids = select(db, [*names, *rules.pool] if names else ())
    evaluations = db.file(SQL / "evaluations.sql", ids=ids).rows()
    outcomes: dict[str, dict[str | None, list[Row]]] = {id: defaultdict(list) for id in ids}
    for row in db.file(SQL / "outcomes.sql", ids=ids, k=rules.best_of).rows():
        outcomes[row["evaluation_id"]][row["baseline"]].append(row)
    loaded = sorted({b for own in outcomes.values() for b in own if b}, key=lambda b: (b != advice.EAGER, b))
    chosen = _baseline(rules.baseline, loaded) if rules.baseline else None
    if one_baseline and loaded and not chosen:
        chosen = loaded[0]

    verdicts = db.file(SQL / "judged.sql", ids=ids).rows()
    found = []
    for evaluation, label in zip(evaluations, labels(evaluations, "name"), strict=True):
        own = outcomes[evaluation["evaluation_id"]]
        baselines: list[str | None] = [b for b in own if b and chosen in (None, b)]
        if chosen == "best" and not baselines:
            baselines = [b for b in own if b]  # The only mode is the best one.
        if not baselines and not evaluation["why_no_speedup"]:
            evaluation["why_no_speedup"] = f"It has no {chosen} baseline."
            if evaluation["method"] != "imported":
                evaluation["why_no_speedup"] += " `evaluate` times the reference in eager mode only."
        evaluation["label"] = label
        evaluation["judged"] = [
            row for row in verdicts if row["evaluation_id"] == evaluation["evaluation_id"]
        ]
        for baseline in baselines or [None]:
            counted = [row for row in own[baseline] if not (rules.evaluated_only and row["missing"])]
            found.append(
                Line(db, evaluation, baseline, counted, sum(row["missing"] for row in own[baseline]))
            )
    advice.add(evaluations, chosen, lambda: db.file(SQL / "former_hosts.sql").rows())
    return found


def fast_p(scored: Sequence[Line], thresholds: Iterable[float], trusted: bool) -> list[float | None]:
    """fast_p at each threshold, over the pooled problems of these lines. None if one has no baseline."""
    if not all(line.baseline for line in scored):
        return [None for _ in thresholds]
    speedups = [row["trusted_speedup" if trusted else "speedup"] for line in scored for row in line.outcomes]
    query = "SELECT unnest(list_transform($p::DOUBLE[], lambda p: core.fast_p($speedups::DOUBLE[], p)))"
    # DuckDB reads a list far sooner as text than as Python objects.
    return scored[0].db.sql(query, speedups=json.dumps(speedups), p=str([*map(float, thresholds)])).column()


def score(line: Line, rules: Rules) -> Row:
    """A line's figures. Those named `trusted_` count suspect samples as failures."""
    evaluation, problems = line.evaluation, len(line.outcomes)

    def share(count: int) -> float | None:
        return count / problems if problems else None

    def speeds(prefix: str) -> Row:
        speedups = line.speedups(trusted=bool(prefix))
        shares = zip(rules.shares, fast_p([line], rules.shares.values(), bool(prefix)), strict=True)
        geomean = geometric_mean(speedups) if speedups else None
        return {prefix + name: value for name, value in (*shares, ("geomean_speedup", geomean))}

    pass_at = evaluation["pass_at"]
    return {
        **{name: evaluation[name] for name in ("name", "level")},
        "baseline": line.baseline,
        "problems": problems,
        **{name: evaluation[name] for name in ("samples", "compiled", "correct")},
        "compile_rate": share(line.count("compiled")),
        "correct_rate": share(line.count("correct")),
        f"pass_at_{rules.best_of}": pass_at[rules.best_of - 1] if len(pass_at) >= rules.best_of else None,
        **speeds(""),
        "rejected": evaluation["rejected"],
        "unpaired": line.count("unpaired") if line.baseline else None,
        "suspects": line.count("suspects"),
        **speeds("trusted_"),
        "findings": ["precision_unknown"] if line.baseline and not evaluation["precision"] else [],
        **{
            name: evaluation[name]
            for name in ("why_no_speedup", "host", "gpus", "revision", "precision", "evaluation_id", "model")
        },
        "missing": line.missing,
        "evaluated_problems": evaluation["problems"],
        "best_of": rules.best_of,
        "trusted_correct_rate": share(line.count("trusted_correct")),
        "suspect_problems": [row["problem_id"] for row in line.outcomes if row["suspects"]],
        "unchecked_problems": [row["problem_id"] for row in line.outcomes if row["unchecked"]],
        "advice": evaluation["advice"],
        "method": evaluation["method"],
        **judged.columns(evaluation["judged"], rules.best_of),
    }


def evaluations_of(scored: Sequence[Line]) -> list[Row]:
    """The distinct evaluations of some lines, in order."""
    return list({line.evaluation["evaluation_id"]: line.evaluation for line in scored}.values())


def labels(evaluations: Sequence[Row], column: str) -> list[str]:
    """A label for each evaluation: its `column`, plus the differing facets if two of a level share that."""
    found = []
    for evaluation in evaluations:
        namesakes = [other for other in evaluations if other[column] == evaluation[column]]
        # One word is enough to tell an imported run from its evaluation here.
        alike = [other for other in namesakes if other["source"] == evaluation["source"]]
        words = ["evaluated" if evaluation["method"] != "imported" else "imported"] * (alike != namesakes)
        words += [
            evaluation[facet] if facet == "method" else (evaluation[facet] or f"no {facet}")[:24]
            for facet in FACETS
            if any(a["level"] == b["level"] and a[facet] != b[facet] for a in alike for b in alike)
        ]
        suffix = ", ".join(words)
        found.append(f"{evaluation[column]} ({suffix})" if suffix else evaluation[column])
    return found


def select(db: Database, names: Sequence[str]) -> list[str]:
    """The ids of the evaluations with each name, or else whose name or model it matches as a pattern."""
    known = db.sql("FROM core.kernelbench_evaluations ORDER BY name, level, source, evaluation_id").rows()
    evaluated = set(db.sql("SELECT DISTINCT name FROM core.kernelbench_judged").column())
    unjudged = evaluated - {row["name"] for row in known}
    if unjudged := unjudged.intersection(names) if known else unjudged:
        raise InputError(f"Every sample of {min(unjudged)} is unjudged. The view `evaluations` says why.")
    if not known:
        raise InputError("No evaluation is imported. Try `kernelhouse import FOLDER --level 1`.")
    ids = [] if names else [row["evaluation_id"] for row in known]
    for name in names:
        matching = [row for row in known if row["name"] == name] or [
            row for row in known if fnmatchcase(row["name"], name) or fnmatchcase(row["model"], name)
        ]
        if not matching:
            imported = list(dict.fromkeys(row["name"] for row in known))
            raise lookup.candidates(f"No evaluation is named {name!r}. These are imported:", imported)
        ids += [row["evaluation_id"] for row in matching]
    return list(dict.fromkeys(ids))


def _baseline(text: str, loaded: Sequence[str]) -> str:
    name = advice.MODES.get(text, text)
    if name not in (known := list(dict.fromkeys([*loaded, "best", *advice.MODES.values()]))):
        raise lookup.candidates(f"There is no baseline {text!r}. Choose from:", known)
    return name
