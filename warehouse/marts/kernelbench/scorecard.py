"""The answer of `score`: figures, tables and caveats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...queries.answer import Answer, Page
from ...storage.database import Database, Row
from . import curves, levels, notes, pairing, scoring, tables
from .scoring import Line, Rules


@dataclass(frozen=True)
class Scorecard:
    rows: list[Row]
    duels: list[Row]
    tables: Sequence[tables.Table]
    """The same figures as text, each table with a caption."""
    notes: Sequence[str]
    """The caveats that are not in a caption."""

    def answer(self) -> Answer:
        """The figures as data. The tables' captions become caveats."""
        return Answer(self.rows, [*(table.caption for table in self.tables), *self.notes])

    def paged_tables(self, limit: int | None, offset: int) -> "Scorecard":
        """With one page of the first table."""
        first, *others = self.tables
        page = Page(first.rows, limit, offset)
        shown = [replace(first, rows=rows), *others] if (rows := list(page)) else []
        return replace(self, tables=shown, notes=[*self.notes, *page.caveats])

    def text(self, format: str) -> str:
        """The tables as `latex` or `markdown`."""
        render = {"latex": tables.Table.latex, "markdown": tables.Table.markdown}[format]
        return "\n\n".join(map(render, self.tables))


def scorecard(
    db: Database,
    names: Sequence[str],
    rules: Rules,
    *,
    metrics: Sequence[str] | None = None,
    pairs: bool = False,
) -> Scorecard:
    """Score the evaluations that `names` match, or all.

    With `metrics`, which may be empty for the usual ones, the table has models as rows and levels as columns.
    """
    if rules.pool and metrics is None:
        metrics = ()
    lines = scoring.lines(db, names, rules, one_baseline=metrics is not None)
    duels = pairing.duels(db, lines, rules) if pairs else []
    found: list[tables.Table | None]
    if metrics is not None:
        rows = levels.figures(lines, rules, metrics)
        found = [tables.of_levels(rows, lines, rules)]
    else:
        estimates = [_estimates(line, rules) for line in lines]
        rows = [scoring.score(line, rules) for line in lines]
        if any(estimates):
            rows = _with_intervals(rows, estimates)
        if duels:
            rows = [row | pairing.columns_for(row["evaluation_id"], duels) for row in rows]
        found = [tables.of_scores(rows, lines, rules), tables.of_pass_at_k(lines, rules)]
        found.append(tables.of_intervals(estimates, lines))
    found.append(tables.of_duels(duels, lines, rules))
    return Scorecard(rows, duels, list(filter(None, found)), notes.notes(lines, duels, rules))


def _estimates(line: Line, rules: Rules) -> list[Row]:
    """fast_p and pass@k with their intervals, if `evaluate` judged the line's kernels."""
    if not line.evaluation["judged"]:
        return []
    most = rules.best_of if rules.best_of > 1 else len(line.evaluation["pass_at"])
    return levels.figures([line], rules, [*rules.shares, "pass@1", f"pass@{most}"])


def _with_intervals(rows: Sequence[Row], estimates: Sequence[Sequence[Row]]) -> list[Row]:
    """Add columns such as `fast_1_low` and `pass_at_1_high`, the same ones to every row."""
    added = [
        {
            figure["metric"].replace("@", "_at_") + suffix: figure[key]
            for figure in own
            for key, suffix in (("value", ""), ("low", "_low"), ("high", "_high"))
        }
        for own in estimates
    ]
    names = [name for own in added for name in own]
    return [
        row | {name: own.get(name, row.get(name)) for name in names}
        for row, own in zip(rows, added, strict=True)
    ]


def plot(db: Database, path: Path, names: Sequence[str], rules: Rules) -> None:
    """Write the fast_p curves against one baseline."""
    curves.write(path, scoring.lines(db, names, rules, one_baseline=True), rules)
