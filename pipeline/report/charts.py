"""The charts, as Vega-Lite without their rows. Whoever draws one supplies the data set `rows`.

None ranks across groups: a chart shows one group, or ratios that were each taken inside one.
Colours that are not data come from named styles, so that the page can follow the reader's colour scheme.
The page makes its own legends, which can wrap on a phone.
"""

from typing import Any, Literal

import altair as alt

Spec = dict[str, Any]

_ROWS = alt.NamedData("rows")
_AS_TIMES = "format(datum.value, '~g') + '×'"
_CLOSE_RATIOS = [0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 2.5]
_FAR_RATIOS = [digit * 10.0**power for power in range(-3, 5) for digit in (1, 2, 5)]
_RATIOS = alt.Axis(
    labelExpr=_AS_TIMES,
    grid=True,
    values=alt.ExprRef(f"domain('x')[1] / domain('x')[0] < 2.5 ? {_CLOSE_RATIOS} : {_FAR_RATIOS}"),
)
_NEAR_ONE = alt.Axis(
    labelExpr=_AS_TIMES, grid=True, values=[0.01, 0.1, 0.2, 0.5, 0.7, 0.9, 1.1, 1.5, 2, 5, 10, 100]
)
_AS_DURATION = "replace(format(datum.value / 1e9, '.3~s'), /([0-9.]+)/, '$1 ') + 's'"
# The page chooses the ticks of a log scale, since Vega's are uneven.
_LOG_TIMES = alt.Axis(labelExpr=_AS_DURATION, values=alt.ExprRef("time_ticks"))
_SIZES = alt.Axis(
    labelExpr="format(datum.value, datum.value < 1e6 ? ',' : '.3~s')",
    values=alt.ExprRef("size_ticks"),
    labelOverlap=True,
)
# The page numbers a chart's series, so that one has the same colour in two charts.
_SERIES = alt.Color("series:N").scale(domain=list(range(8)))
_TOOLTIP = [alt.Tooltip(f"{name.lower()}:N", title=name) for name in ("Name", "Result", "Where")]
_DAYS = alt.Axis(format="%Y-%m-%d", tickCount=6, tickMinStep=86_400_000, grid=False)


def specs() -> dict[str, Spec]:
    """What the page's script draws, by name."""
    charts = {
        "record_score": _record("score"),
        "record_time": _record("time"),
        "cg_speedups": _cg_speedups(),
        "compile_speedups": _compile_speedups(),
        "replications": _replications(),
        "sweep_time": _sweep("time"),
        "sweep_share": _sweep("share"),
        "history_time": _history("time"),
        "history_score": _history("score"),
        "fast_p": _fast_p(),
    }
    return {name: chart.to_dict(validate=False) for name, chart in charts.items()}


def _record(ranked_by: Literal["score", "time"]) -> alt.LayerChart:
    """One group's record as a staircase, over its other runs and between its reference lines."""
    if ranked_by == "score":
        y = alt.Y("value:Q", title="Score (higher is better)").scale(zero=False, padding=16).axis(tickCount=5)
    else:
        y = alt.Y("value:Q", title="Time (lower is better)", axis=_LOG_TIMES).scale(
            type="log", nice=False, padding=16
        )
    x = alt.X("at:T", title=None).scale(type="utc", padding=12).axis(_DAYS)
    tooltip = [*_TOOLTIP[:2], alt.Tooltip("date:N", title="Date")]

    def only(*kinds: str) -> alt.Chart:
        return alt.Chart(_ROWS).transform_filter(alt.FieldOneOfPredicate(field="kind", oneOf=list(kinds)))

    return alt.LayerChart(
        layer=[
            only("line").mark_rule(style="guide", strokeDash=[5, 4]).encode(y=y),
            only("run").mark_circle(style="guide", opacity=0.4, size=30).encode(x=x, y=y, tooltip=tooltip),
            only("record", "end").mark_line(style="accent", interpolate="step-after").encode(x=x, y=y),
            only("record").mark_circle(style="accent", opacity=1, size=60).encode(x=x, y=y, tooltip=tooltip),
            only("line")
            .mark_text(style="guide", align="right", x="width", dy=alt.ExprRef("datum.below ? 10 : -9"))
            .encode(y=y, text="name:N"),
        ]
    )


def _cg_speedups() -> alt.LayerChart:
    """One solver against each peer, case by case, in one configuration of one campaign."""
    scale = alt.Scale(type="log", nice=False, padding=16)
    pairs = alt.Chart(_ROWS).encode(
        y=alt.Y("case_name:N", title=None, sort=None)
        .scale(paddingInner=0.3, paddingOuter=0.15)
        .axis(grid=True, tickBand="extent"),
        yOffset="peer:N",
        color=alt.Color("peer:N", title="Peer"),
    )
    intervals = pairs.transform_filter("datum.speedup_low > 0").mark_rule(strokeWidth=2)
    points = pairs.mark_point(filled=True, size=80, opacity=1).encode(
        x=alt.X("speedup:Q", title="Peer's time over solver's", scale=scale, axis=_RATIOS),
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
    title = "Eager time over compiled time"
    levels, band = _levels(), alt.ExprRef("bandwidth('y')")
    middle = levels.mark_bar(style="guide", opacity=0.16, size=band).encode(
        x=alt.X("q1(ratio):Q", axis=_RATIOS, title=title), x2="q3(ratio):Q"
    )
    median = levels.mark_tick(style="ink", thickness=2, opacity=1, size=band).encode(x="median(ratio):Q")
    return alt.LayerChart(layer=[middle, _parity(), _ratio_dots(title, _RATIOS), median])


def _replications() -> alt.LayerChart:
    """A dot for each published run that was rerun, over the band that counts as reproduced."""
    band = alt.Chart(alt.InlineData([{"ratio": 0.9, "to": 1.1}])).mark_rect(style="guide", opacity=0.14)
    title = "Rerun over published"
    x = alt.X("ratio:Q", axis=_NEAR_ONE, title=title)
    return alt.LayerChart(layer=[band.encode(x=x, x2="to:Q"), _parity(), _ratio_dots(title, _NEAR_ONE)])


def _levels() -> alt.Chart:
    chart: alt.Chart = alt.Chart(_ROWS)
    return chart.encode(y=alt.Y("level:N", title=None).scale(paddingInner=0.3))


def _ratio_dots(title: str, axis: alt.Axis) -> alt.Chart:
    dots: alt.Chart = (
        _levels()
        .transform_window(number="row_number()")
        # The golden ratio spreads the dots evenly, and alike at every drawing.
        .transform_calculate(jitter="datum.number * 0.618034 % 1")
        .mark_circle(size=28, opacity=0.65, cursor="pointer")
        .encode(
            x=alt.X("ratio:Q", title=title, axis=axis).scale(type="log", nice=False, padding=12),
            yOffset="jitter:Q",
            color=alt.Color("marked:N").scale(domain=[False, True]),
            tooltip=[
                alt.Tooltip("benchmark:N", title="Problem"),
                alt.Tooltip("ratio:Q", title="Ratio", format=".3r"),
            ],
        )
    )
    return dots


def _sweep(figure: Literal["time", "share"]) -> alt.LayerChart:
    """One problem's time, or share of the peak, against its size. Each size is one group."""
    if figure == "time":
        y = alt.Y("time_ns:Q", title="Time", axis=_LOG_TIMES).scale(type="log", nice=False, padding=12)
    else:
        y = alt.Y("share:Q", title="Share of peak").axis(format="~%", tickCount=5)
    x = alt.X("size:Q", title=None, axis=_SIZES).scale(type="log", nice=False, padding=12)
    runs = alt.Chart(_ROWS).encode(x=x, y=y, color=_SERIES)
    return alt.LayerChart(
        layer=[
            runs.transform_filter("datum.joined").mark_line(strokeWidth=1.5, opacity=0.8),
            runs.mark_circle(size=30, opacity=0.9, cursor="pointer").encode(tooltip=_TOOLTIP),
        ]
    )


def _history(ranked_by: Literal["score", "time"]) -> alt.LayerChart:
    """A user's benchmark over its imports. `at` is a moment and a label, joined by a space."""
    labels = alt.Axis(
        labelExpr="slice(datum.value, indexof(datum.value, ' ') + 1)",
        labelAngle=0,
        labelOverlap=True,
        labelLimit=90,
    )
    if ranked_by == "score":
        y = alt.Y("value:Q", title="Rate (higher is better)").axis(tickCount=4)
    else:
        y = alt.Y("value:Q", title="Time (lower is better)").axis(labelExpr=_AS_DURATION, tickCount=4)
    runs = alt.Chart(_ROWS).encode(
        x=alt.X("at:O", title=None, axis=labels), y=y.scale(zero=False, padding=20), color=_SERIES
    )
    # The axis spans at least 5% either way, or noise would fill the chart.
    span = (
        alt.Chart(_ROWS)
        .transform_aggregate(middle="mean(value)")
        .transform_calculate(value="datum.middle * 0.95", top="datum.middle * 1.05")
        .mark_rule(opacity=0)
        .encode(y=y, y2="top:Q")
    )
    return alt.LayerChart(
        layer=[runs.mark_line(), runs.mark_circle(size=50, opacity=1).encode(tooltip=_TOOLTIP), span]
    )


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
    y = alt.Y("share:Q", title="fast_p").axis(format="~%", tickCount=5)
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
    return alt.LayerChart(layer=layers)


def _parity() -> alt.Chart:
    """The line at 1×."""
    line: alt.Chart = alt.Chart(alt.InlineData([{}])).mark_rule(style="guide")
    return line.encode(x=alt.datum(1))
