"""The fast_p curves as a picture: a panel for each level, and a curve for each model."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from ... import markup, pictures
from ...errors import InputError
from ...storage.database import Row
from . import levels, tables
from .scoring import Line, Rules, fast_p

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

SUFFIXES = (".svg", ".pdf", ".png")
_LEAST_RANGE = 4.0
_PANEL_INCHES = 2.6
_COLUMNS = 4
_CAPTION_WIDTH = 50
"""Characters for each panel."""


def write(path: Path, scored: Sequence[Line], rules: Rules) -> None:
    """Draw lines of one baseline, as SVG, PDF or PNG by the path's suffix."""
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path} should end in .svg, .pdf or .png, which says how to draw it.")
    greatest_p = max(_LEAST_RANGE, *rules.p)
    if not (rows := list(points(scored, greatest_p, rules.pool))):
        why = [scored[0].evaluation["why_no_speedup"] or "", *scored[0].evaluation["advice"]]
        raise InputError("\n  ".join(["There are no speed-ups to draw.", *filter(None, why)]))
    dashed = "Dashed: without suspect samples." if any(row["trusted"] for row in rows) else ""
    caption = f"{tables.setup(scored)} {tables.coverage(rules)} {tables.missing(scored)} {dashed}"
    width = _CAPTION_WIDTH * min(len({row["panel"] for row in rows}), _COLUMNS)
    draw = partial(_draw, rows, greatest_p, textwrap.fill(markup.terminal(caption), width))
    picture = pictures.render(draw, suffix[1:], dpi=300)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Name another file.") from None


def points(scored: Sequence[Line], greatest_p: float, pool: Sequence[str] = ()) -> Iterator[Row]:
    """The corners of each step curve: from `p` to the next, fast_p is `share`."""
    for cell in levels.cells(scored, pool):
        for trusted in (False, True) if cell.count("suspects") else (False,):
            corners = sorted({0, greatest_p, *(s for s in cell.speedups(trusted) if s < greatest_p)})
            for p, share in zip(corners, fast_p(cell.lines, corners, trusted), strict=True):
                if share is None:
                    continue
                yield {
                    "model": markup.terminal(cell.model),
                    "panel": "Overall" if cell.level is None else f"Level {cell.level}",
                    "trusted": trusted,
                    "p": p,
                    "share": share,
                }


def _draw(rows: list[Row], greatest_p: float, caption: str, figure: "Figure") -> None:
    from matplotlib import colormaps

    models, panels = list(dict.fromkeys(row["model"] for row in rows)), sorted({row["panel"] for row in rows})
    few = len(models) <= len(pictures.COLOURS)
    colours = {m: pictures.COLOURS[n] if few else colormaps["tab20"](n % 20) for n, m in enumerate(models)}
    columns, lines = min(len(panels), _COLUMNS), -(-len(panels) // _COLUMNS)
    figure.set_size_inches(_PANEL_INCHES * columns + 0.5, _PANEL_INCHES * lines)
    axes: dict[str, Axes] = {}
    handles: dict[str, Line2D] = {}
    for number, panel in enumerate(panels):
        axes[panel] = plot = figure.add_subplot(lines, columns, number + 1)
        plot.set(title=panel, xlabel="Speed-up threshold p", ylabel="" if number % columns else "fast_p")
        plot.set(xlim=(0, greatest_p), ylim=(0, 1.05 * max(0.01, *(row["share"] for row in rows))))
        plot.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        plot.axvline(1, color=pictures.GUIDE, linewidth=1)
    for (panel, model, trusted), curve in groupby(rows, itemgetter("panel", "model", "trusted")):
        p, share = zip(*((row["p"], row["share"]) for row in curve), strict=True)
        style = "--" if trusted else "-"
        name = f"curve-{panels.index(panel)}-{len(axes[panel].lines)}"
        [line] = axes[panel].step(p, share, style, where="post", color=colours[model], gid=name)
        handles.setdefault(model, line)
    figure.legend([*handles.values()], [*handles], loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns)
    figure.text(0.01, -0.02, caption, fontsize=8, verticalalignment="top")
