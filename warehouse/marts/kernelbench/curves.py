"""The fast_p curves as a picture: a panel for each level, and a curve for each model."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ... import markup
from ...errors import InputError
from ...storage.database import Row
from . import levels, tables
from .scoring import Line, Rules

SUFFIXES = (".svg", ".pdf", ".png")
_LEAST_RANGE = 4.0
_PANEL = {"width": 210, "height": 180}
_COLUMNS = 4
_CAPTION_WIDTH = 50
"""Characters for each panel."""
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_STYLE = {
    "view": {"stroke": None},
    "axis": {"gridColor": "#e6e8ec", "titleFontWeight": "normal", "titleFontSize": 12},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold"},
    "legend": {"orient": "bottom", "labelFontSize": 12, "labelLimit": 400, "columns": 5},
}


def write(path: Path, scored: Sequence[Line], rules: Rules) -> None:
    """Draw lines of one baseline, as SVG, PDF or PNG by the path's suffix."""
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path} should end in .svg, .pdf or .png, which says how to draw it.")
    greatest_p = max(_LEAST_RANGE, *rules.p)
    if not (rows := list(points(scored, greatest_p))):
        why = [scored[0].evaluation["why_no_speedup"] or "", *scored[0].evaluation["advice"]]
        raise InputError("\n  ".join(["There are no speed-ups to draw.", *filter(None, why)]))
    import vl_convert  # Slow to import, like Altair.

    dashed = "Dashed: without suspect samples." if any(row["trusted"] for row in rows) else ""
    caption = f"{tables.setup(scored)} {tables.coverage(rules)} {tables.missing(scored)} {dashed}"
    width = _CAPTION_WIDTH * min(len({row["panel"] for row in rows}), _COLUMNS)
    spec = _spec(rows, greatest_p, textwrap.wrap(markup.terminal(caption), width))
    if suffix == ".svg":
        picture = vl_convert.vegalite_to_svg(spec).encode()
    else:
        picture = (
            vl_convert.vegalite_to_pdf(spec)
            if suffix == ".pdf"
            else vl_convert.vegalite_to_png(spec, scale=3)
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Name another file.") from None


def points(scored: Sequence[Line], greatest_p: float) -> Iterator[Row]:
    """The corners of each step curve: from `p` to the next, fast_p is `share`."""
    for cell in levels.cells(scored):
        for trusted in (False, True) if cell.count("suspects") else (False,):
            if (speedups := cell.speedups(trusted)) is None or not cell.problems:
                continue
            for p in sorted({0, greatest_p, *(speedup for speedup in speedups if speedup < greatest_p)}):
                yield {
                    "model": markup.terminal(cell.model),
                    "panel": "Overall" if cell.level is None else f"Level {cell.level}",
                    "trusted": trusted,
                    "p": p,
                    "share": sum(speedup > p for speedup in speedups) / cell.problems,
                }


def _spec(rows: list[Row], greatest_p: float, caption: list[str]) -> dict[str, Any]:
    import altair as alt

    models = list(dict.fromkeys(row["model"] for row in rows))
    colours = alt.Scale(range=_COLOURS) if len(models) <= len(_COLOURS) else alt.Scale(scheme="tableau20")
    curves = (
        alt.Chart()
        .mark_line(interpolate="step-after", strokeWidth=1.5)
        .encode(
            x=alt.X("p:Q", title="Speed-up threshold p").scale(domain=[0, greatest_p]).axis(tickCount=5),
            y=alt.Y("share:Q", title="fast_p").axis(format="%", tickCount=5),
            color=alt.Color("model:N", title=None, sort=models, scale=colours),
            strokeDash=alt.StrokeDash("trusted:N", legend=None).scale(
                domain=[False, True], range=[[1, 0], [3, 3]]
            ),
        )
    )
    parity = alt.Chart().transform_aggregate(n="count()").mark_rule(color="#8a919c").encode(x=alt.datum(1))
    chart = (
        alt.layer(parity, curves, data=alt.NamedData("rows"))
        .properties(**_PANEL)
        .facet(alt.Facet("panel:N", title=None), columns=_COLUMNS)
        .properties(
            title=alt.Title(caption, orient="bottom", anchor="start", fontSize=10, fontWeight="normal")
        )
    )
    spec: dict[str, Any] = chart.to_dict(validate=False)
    return spec | {"datasets": {"rows": rows}, "config": _STYLE}
