"""The charts, as Vega-Lite without their rows. Whoever draws one supplies the data set `rows`.

None ranks across groups: a chart shows one group, or ratios that were each taken inside one.
Colours that are not data come from named styles, so that the page can follow the reader's colour scheme.
"""

import base64
from collections.abc import Sequence
from typing import Any, Literal

import altair as alt
import vl_convert

from ...warehouse.storage.database import Row

Spec = dict[str, Any]

_ROWS = alt.NamedData("rows")
_AS_TIMES = "format(datum.value, '~g') + '×'"
_RATIOS = alt.Axis(
    labelExpr=_AS_TIMES,
    grid=True,
    values=[digit * 10.0**power for power in range(-3, 5) for digit in (1, 2, 5)],
)
_DAYS = alt.Axis(format="%Y-%m-%d", tickCount=6, tickMinStep=86_400_000, grid=False)
_PICTURE_STYLE = {
    "view": {"stroke": None},
    "axis": {"gridColor": "#e6e8ec", "domain": False, "ticks": False, "labelPadding": 6},
    "legend": {"orient": "top"},
    "title": {"anchor": "start"},
    "style": {"guide": {"color": "#5c6470"}},
}


def specs() -> dict[str, Spec]:
    """What the page's script draws, by name."""
    charts = {
        "record_score": _record("score"),
        "record_time": _record("time"),
        "cg_speedups": _cg_speedups(),
        "compile_speedups": _compile_speedups(),
        "fast_p": _fast_p(),
    }
    return {name: chart.to_dict(validate=False) for name, chart in charts.items()}


def cg_picture(rows: Sequence[Row], title: str, subtitle: str) -> str:
    """Rows of `cg_speedups.sql`, of one configuration, as a PNG in a data URL."""
    chart = _cg_speedups().properties(
        width=520, height=20 * len(rows) + 20, title=alt.Title(title, subtitle=subtitle)
    )
    spec = chart.to_dict(validate=False) | {"datasets": {"rows": rows}, "config": _PICTURE_STYLE}
    return "data:image/png;base64," + base64.b64encode(vl_convert.vegalite_to_png(spec, scale=1.5)).decode()


def _record(ranked_by: Literal["score", "time"]) -> alt.LayerChart:
    """One group's record as a staircase, over its other runs and between its reference lines."""
    if ranked_by == "score":
        y = alt.Y("value:Q", title="Score (higher is better)").scale(zero=False, padding=16).axis(tickCount=5)
    else:
        y = (
            alt.Y("value:Q", title="Time (lower is better)")
            .scale(type="log", nice=False, padding=16)
            .axis(
                labelExpr="replace(format(datum.value / 1e9, '.3~s'), /([0-9.]+)/, '$1 ') + 's'", tickCount=5
            )
        )
    x = alt.X("at:T", title=None).scale(type="utc", padding=12).axis(_DAYS)
    tooltip = [alt.Tooltip(f"{name.lower()}:N", title=name) for name in ("Name", "Result", "Date")]

    def only(*kinds: str) -> alt.Chart:
        return alt.Chart(_ROWS).transform_filter(alt.FieldOneOfPredicate(field="kind", oneOf=list(kinds)))

    return alt.LayerChart(
        layer=[
            only("line").mark_rule(style="guide", strokeDash=[5, 4]).encode(y=y),
            only("run").mark_circle(style="guide", opacity=0.4, size=30).encode(x=x, y=y, tooltip=tooltip),
            only("record", "end").mark_line(style="accent", interpolate="step-after").encode(x=x, y=y),
            only("record").mark_circle(style="accent", opacity=1, size=60).encode(x=x, y=y, tooltip=tooltip),
            only("line")
            .mark_text(style="guide", align="right", x="width", dy=alt.ExprRef("datum.below ? 9 : -7"))
            .encode(y=y, text="name:N"),
        ],
        height=230,
    )


def _cg_speedups() -> alt.LayerChart:
    """One solver against each peer, case by case, in one configuration of one campaign."""
    scale = alt.Scale(type="log", nice=False, padding=16)
    pairs = alt.Chart(_ROWS).encode(
        y=alt.Y("case_name:N", title=None, sort=None)
        .scale(paddingInner=0.3, paddingOuter=0.15)
        .axis(grid=True, tickBand="extent"),
        yOffset="peer:N",
        color=alt.Color("peer:N", title="Peer").legend(columns=3, symbolType="circle"),
    )
    intervals = pairs.transform_filter("datum.speedup_low > 0").mark_rule(strokeWidth=2)
    points = pairs.mark_point(filled=True, size=80, opacity=1).encode(
        x=alt.X("speedup:Q", title="Speed-up: the peer's time over the solver's", scale=scale, axis=_RATIOS),
        shape=alt.Shape("work:N", title="Work").scale(
            domain=["same", "differs", "unknown"], range=["circle", "triangle-up", "square"]
        ),
        tooltip=[
            alt.Tooltip("case_name:N", title="Case"),
            alt.Tooltip("peer:N", title="Peer"),
            alt.Tooltip("speedup:Q", title="Speed-up", format=".3r"),
            alt.Tooltip("speedup_low:Q", title="From", format=".3r"),
            alt.Tooltip("speedup_high:Q", title="To", format=".3r"),
            alt.Tooltip("work:N", title="Work"),
        ],
    )
    layers = [
        intervals.encode(x=alt.X("speedup_low:Q", axis=_RATIOS), x2="speedup_high:Q"),
        points,
        _parity(),
    ]
    return alt.LayerChart(layer=layers)


def _compile_speedups() -> alt.LayerChart:
    """A dot for each problem on one host, with each level's median and middle half."""
    y = alt.Y("level:N", title=None).scale(paddingInner=0.3)
    title = "Eager time over compiled time"
    x = alt.X("speedup:Q", title=title, axis=_RATIOS)
    problems = (
        alt.Chart(_ROWS)
        .transform_window(number="row_number()")
        # The golden ratio spreads the dots evenly, and alike at every drawing.
        .transform_calculate(jitter="datum.number * 0.618034 % 1", kind="datum.doubted ? 'finding' : 'none'")
        .mark_circle(size=28, opacity=0.65, cursor="pointer")
        .encode(
            x=x.scale(type="log", nice=False, padding=12),
            y=y,
            yOffset="jitter:Q",
            color=alt.Color("kind:N", legend=None).scale(domain=["none", "finding"]),
            tooltip=[
                alt.Tooltip("benchmark:N", title="Problem"),
                alt.Tooltip("speedup:Q", title="Speed-up", format=".3r"),
            ],
        )
    )
    levels, band = alt.Chart(_ROWS).encode(y=y), alt.ExprRef("bandwidth('y')")
    middle = levels.mark_bar(style="guide", opacity=0.16, size=band).encode(
        x=alt.X("q1(speedup):Q", axis=_RATIOS, title=title), x2="q3(speedup):Q"
    )
    median = levels.mark_tick(style="ink", thickness=2, opacity=1, size=band).encode(x="median(speedup):Q")
    return alt.LayerChart(layer=[middle, _parity(), problems, median], height=220)


def _fast_p() -> alt.LayerChart:
    """One evaluation's share of problems that are correct and over p times as fast, for each baseline."""
    curves = (
        alt.Chart(_ROWS)
        .transform_flatten(["p", "share", "trusted_share"])
        .encode(
            x=alt.X("p:Q", title="p").axis(labelExpr=_AS_TIMES, tickCount=8),
            color=alt.Color("baseline:N", title="Baseline"),
        )
    )
    y = alt.Y("share:Q", title="fast_p").scale(domain=[0, 1]).axis(format="%", tickCount=5)
    tooltip = [
        alt.Tooltip("baseline:N", title="Baseline"),
        alt.Tooltip("p:Q"),
        alt.Tooltip("share:Q", title="fast_p", format=".1%"),
        alt.Tooltip("trusted_share:Q", title="Without suspects", format=".1%"),
    ]
    layers = [
        curves.mark_line().encode(y=y),
        _parity(),
        curves.transform_filter("datum.suspects > 0")
        .mark_line(strokeDash=[4, 3])
        .encode(y="trusted_share:Q"),
        curves.mark_circle(size=200).encode(y=y, tooltip=tooltip, opacity=alt.value(0)),
    ]
    return alt.LayerChart(layer=layers, height=220)


def _parity() -> alt.Chart:
    """The line at 1×."""
    line: alt.Chart = alt.Chart(alt.InlineData([{}])).mark_rule(style="guide")
    return line.encode(x=alt.datum(1))
