"""All that `score` has to say about some evaluations, for the command and for Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...storage.database import Database, Row
from . import curves, levels, notes, pairing, scoring, tables
from .scoring import Line, Rules


@dataclass(frozen=True)
class Scorecard:
    """Scored evaluations, and their duels if those were asked for."""

    lines: Sequence[Line]
    duels: Sequence[Row]
    rules: Rules
    metrics: Sequence[str] | None
    """The blocks of the models-by-levels table; empty for the usual ones. None for a row per evaluation."""

    def rows(self) -> list[Row]:
        """The figures as one table of data."""
        if self.metrics is not None:
            return levels.figures(self.lines, self.rules, self.metrics)
        rows = [scoring.score(line, self.rules) for line in self.lines]
        return [
            row | pairing.columns_for(row["evaluation_id"], self.duels) if self.duels else row for row in rows
        ]

    def tables(self) -> list[tables.Table]:
        """The figures as tables of text."""
        if self.metrics is not None:
            found: list[tables.Table | None] = [tables.of_levels(self.rows(), self.lines, self.rules)]
        else:
            found = [tables.of_scores(self.lines, self.rules), tables.of_pass_at_k(self.lines, self.rules)]
        return [table for table in (*found, tables.of_duels(self.duels, self.lines, self.rules)) if table]

    def text(self, format: str) -> str:
        """The tables as `latex` or `markdown`."""
        render = {"latex": tables.Table.latex, "markdown": tables.Table.markdown}[format]
        return "\n\n".join(map(render, self.tables()))

    def notes(self) -> list[str]:
        return notes.notes(self.lines, self.duels, self.rules)


def scorecard(
    db: Database,
    names: Sequence[str],
    rules: Rules,
    *,
    metrics: Sequence[str] | None = None,
    pairs: bool = False,
) -> Scorecard:
    """Score the evaluations that `names` match, or all. `metrics` asks for models by levels."""
    lines = scoring.lines(db, names, rules, one_baseline=metrics is not None)
    return Scorecard(lines, pairing.duels(db, lines, rules) if pairs else [], rules, metrics)


def plot(db: Database, path: Path, names: Sequence[str], rules: Rules) -> None:
    """Write the fast_p curves against one baseline."""
    curves.write(path, scoring.lines(db, names, rules, one_baseline=True), rules)
