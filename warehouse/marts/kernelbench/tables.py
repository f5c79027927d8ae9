"""The scores as tables of text, and those as Markdown or LaTeX. A caption says what its figures cover."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from ... import markup
from ...storage.database import Row
from .scoring import FACETS, Line, Rules, evaluations_of

_WORDS = ("name", "model", "metric", "baseline", "against")
_CAPTION_WIDTH = 90
_PASS_AT_K = "pass@k uses all samples, and is over the evaluated problems only."


@dataclass(frozen=True)
class Table:
    """Rows of text under their keys."""

    rows: Sequence[dict[str, str]]
    caption: str

    @property
    def numeric(self) -> list[str]:
        return [name for name in self.rows[0] if name not in _WORDS]

    @property
    def caption_lines(self) -> list[str]:
        return textwrap.wrap(self.caption, _CAPTION_WIDTH, break_on_hyphens=False)

    def markdown(self) -> str:
        table = markup.markdown_table(list(self.rows[0]), (row.values() for row in self.rows), self.numeric)
        return f"{table}\n\n{markup.markdown(self.caption)}"

    def latex(self) -> str:
        """A `tabular` that needs no package."""
        grid = [list(self.rows[0]), *(list(row.values()) for row in self.rows)]
        header, *body = (" & ".join(map(markup.latex, row)) + r" \\" for row in grid)
        ruled = []
        for index, (row, text) in enumerate(zip(self.rows, body, strict=True)):
            if index == 0 or row.get("metric") != self.rows[index - 1].get("metric"):
                ruled.append(r"\hline")
            ruled.append(text)
        columns = "".join("r" if name in self.numeric else "l" for name in self.rows[0])
        caption = [
            rf"\multicolumn{{{len(columns)}}}{{l}}{{\footnotesize {markup.latex(line)}}} \\"
            for line in self.caption_lines
        ]
        begin = rf"\begin{{tabular}}{{{columns}}}"
        return "\n".join([begin, r"\hline", header, *ruled, r"\hline", *caption, r"\end{tabular}"])


def of_scores(figures: Sequence[Row], scored: Sequence[Line], rules: Rules) -> Table:
    """A row for each line. One with suspect samples gets a second row, which counts them as failures."""
    rows = []
    for row, line in zip(figures, scored, strict=True):
        baseline = line.baseline or "none"
        for prefix in ("", "trusted_") if row["suspects"] else ("",):
            rows.append(
                {
                    "name": line.evaluation["label"],
                    "level": str(row["level"]),
                    "baseline": _without(baseline, row["suspects"]) if prefix else baseline,
                    "problems": str(row["problems"]),
                    "missing": str(row["missing"]),
                    "compiled": _share(row["compile_rate"]),
                    "correct": _share(row[f"{prefix}correct_rate"]),
                    **{name: _share(row[prefix + name]) for name in rules.shares},
                    "geomean": _ratio(row[f"{prefix}geomean_speedup"]),
                }
            )
    return Table(rows, coverage(rules))


def of_pass_at_k(scored: Sequence[Line], rules: Rules) -> Table | None:
    """A table of its own, since it counts other problems and samples. None if it would repeat `correct`."""
    imported = [e for e in evaluations_of(scored) if not e["judged"]]  # The others are in `of_intervals`.
    evaluations = [e for e in imported if e["missing"] or e["samples"] > e["level_problems"]]
    if not evaluations:
        return None
    most = rules.best_of if rules.best_of > 1 else max(len(e["pass_at"]) for e in evaluations)
    rows = [
        {
            "name": e["label"],
            "level": str(e["level"]),
            "evaluated": str(e["problems"]),
            "samples": str(e["samples"]),
        }
        | {
            f"pass@{k}": _share(e["pass_at"][k - 1] if k <= len(e["pass_at"]) else None)
            for k in sorted({1, most})
        }
        for e in evaluations
    ]
    return Table(rows, _PASS_AT_K)


def of_intervals(figures: Sequence[Sequence[Row]], scored: Sequence[Line]) -> Table | None:
    """A row for each line that has `figures`, and a column for each metric."""
    metrics = list(dict.fromkeys(figure["metric"] for own in figures for figure in own))
    metrics.sort(key=lambda metric: int(metric.partition("@")[2] or 0))
    rows = [
        {"name": line.evaluation["label"], "level": str(line.evaluation["level"])}
        | dict.fromkeys(metrics, "-")
        | {figure["metric"]: _with_interval(figure) for figure in own}
        for own, line in zip(figures, scored, strict=True)
        if own
    ]
    return Table(rows, f"Brackets give 95% intervals. {_PASS_AT_K}") if rows else None


def of_duels(duels: Sequence[Row], scored: Sequence[Line], rules: Rules) -> Table | None:
    """None if no two evaluations are paired."""
    label = {evaluation["evaluation_id"]: evaluation["label"] for evaluation in evaluations_of(scored)}
    undecided = any(duel["undecided"] for duel in duels)
    suspect = any(duel["suspect_wins"] or duel["suspect_losses"] for duel in duels)
    counts = ["level", "wins", "losses", "ties"]
    counts += ["undecided"] * undecided + ["suspect_wins", "suspect_losses"] * suspect
    rows = [
        {"name": label[duel["a_id"]], "against": label[duel["b_id"]]}
        | {name.replace("_", " "): str(duel[name]) for name in counts}
        | {
            "win share": _share(duel["win_share"]),
            "95% interval": f"{_share(duel['win_share_low'])} to {_share(duel['win_share_high'])}"
            if duel["win_share"] is not None
            else "-",
        }
        for duel in duels
        if not duel["why_not"]
    ]
    over = "both evaluated" if rules.evaluated_only else "either evaluated; a missing one is a failure"
    caption = f"{rules.sample_rule.capitalize()}, on the problems that {over}."
    caption += " Two failures tie, and so do times within 5%."
    if suspect:
        caption += " Of the wins and losses, the suspect ones are those that a suspect sample won."
    if undecided:
        caption += " Undecided: both are correct, but were not timed on the same GPU."
    return Table(rows, caption) if rows else None


def of_levels(figures: Sequence[Row], scored: Sequence[Line], rules: Rules) -> Table:
    """Models as rows and levels as columns, in a block for each metric."""
    levels = sorted({figure["level"] for figure in figures} - {None})
    columns = {level: f"level {level}" for level in levels}
    if len(set(levels) - {0}) > 1:
        columns[None] = "overall"
    rows: dict[tuple[str, str, bool], dict[str, str]] = {}
    per_level = {(f["model"], f["level"]): f for f in figures if f["level"] is not None}
    for figure in figures:
        metric, model, trusted = key = figure["metric"], figure["model"], figure["trusted"]
        if trusted:
            model = _without(model, sum(f["suspects"] for f in per_level.values() if f["model"] == model))
        row = rows.setdefault(key, {"metric": metric, "model": model} | dict.fromkeys(columns.values(), "-"))
        row[columns[figure["level"]]] = _with_interval(figure)
    caption = [
        setup(scored),
        coverage(rules),
        missing(scored),
        "Brackets give 95% intervals: exact for shares, bootstrap for the geometric mean of correct samples.",
    ]
    if any(figure["metric"].startswith("pass") for figure in figures):
        caption.append(_PASS_AT_K)
    for model in dict.fromkeys(figure["model"] for figure in figures if figure["seeds"] > 1):
        seeds = " or ".join(sorted({str(figure["seeds"]) for figure in figures if figure["model"] == model}))
        caption.append(f"{model} is the mean of {seeds} seeds.")
    return Table(list(rows.values()), " ".join(caption))


def coverage(rules: Rules) -> str:
    """The sample rule and the denominator, in words."""
    over = (
        "the evaluated problems only; the missing are left out"
        if rules.evaluated_only
        else "all of the level's problems; the missing count as failures"
    )
    return f"{rules.sample_rule.capitalize()}, over {over}."


def missing(scored: Sequence[Line]) -> str:
    """How many problems each line lacks, in words."""
    counts = [
        f"{line.missing} in {line.evaluation['label']}, level {line.evaluation['level']}"
        for line in scored
        if line.missing
    ]
    return f"Missing: {'; '.join(counts)}." if counts else "None is missing."


def setup(scored: Sequence[Line]) -> str:
    """The baseline, GPUs and precision of some lines, and what differs among them, in words."""
    evaluations = evaluations_of(scored)
    baselines = sorted({line.baseline for line in scored if line.baseline})
    gpus = sorted({gpu for evaluation in evaluations for gpu in evaluation["gpus"]})
    precisions = sorted({evaluation["precision"] or "undeclared precision" for evaluation in evaluations})
    revisions = sorted({(evaluation["revision"] or "undeclared")[:12] for evaluation in evaluations})
    against = f"Against {' or '.join(baselines)}" if baselines else "No baseline"
    where = f"{' or '.join(gpus) or 'an unnamed GPU'}, {' or '.join(precisions)}"
    differing = [facet for facet in FACETS if len({evaluation[facet] for evaluation in evaluations}) > 1]
    # A stray record on another GPU does not set an evaluation apart.
    if gpus and not any(all(gpu in e["gpus"] for e in evaluations if e["gpus"]) for gpu in gpus):
        differing.append("GPU")
    caveat = (
        f" Not all were measured the same way: they differ in {', '.join(differing)}." if differing else ""
    )
    return f"{against}, on {where}, revision {' or '.join(revisions)}.{caveat}"


def _with_interval(figure: Row) -> str:
    value, low, high = figure["value"], figure["low"], figure["high"]
    if figure["metric"] == "geomean":
        mean, *ends = (f"{x:.2f}" if x and 0.1 <= x < 1 else _ratio(x) for x in (value, low, high))
        return mean if low is None else f"{mean} [{', '.join(ends)}]"
    return "-" if value is None else f"{value:.0%} [{100 * low:.0f}, {100 * high:.0f}]"


def _without(name: str, suspects: int) -> str:
    return f"{name}, without {suspects} suspect"


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _ratio(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"
