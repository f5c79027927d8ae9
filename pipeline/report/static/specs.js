// The charts, as Vega-Lite specifications. `chart` gives one its rows, size and theme.
// None ranks across groups: a chart shows one group, or ratios that were each taken inside one.

const MOST_SERIES = 8;

const quantitative = (field, more) => ({ field, type: "quantitative", ...more });
const nominal = (field, more) => ({ field, type: "nominal", ...more });
const logScale = (padding) => ({ type: "log", nice: false, padding });

const AS_TIMES = "format(datum.value, '~g') + '×'";
const AS_DURATION = "replace(format(datum.value / 1e9, '.3~s'), /([0-9.]+)/, '$1 ') + 's'";
const ratioAxis = (values) => ({ labelExpr: AS_TIMES, grid: true, values });
const CLOSE_RATIOS = [0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 2.5];
const FAR_RATIOS = [0.001, 0.01, 0.1, 1, 10, 100, 1e3, 1e4].flatMap((power) => [power, 2 * power, 5 * power]);
const RATIO_AXIS = ratioAxis({ expr: `domain('x')[1] / domain('x')[0] < 2.5 ? [${CLOSE_RATIOS}] : [${FAR_RATIOS}]` });
const durationAxis = (times) => ({ labelExpr: AS_DURATION, values: logTicks(times) });

// Series are numbered, so that one has the same colour in two charts.
const BY_SERIES = nominal("series", { scale: { domain: [...Array(MOST_SERIES).keys()] } });
const BY_LEVEL = nominal("level", { title: null, scale: { paddingInner: 0.3 } });
const tooltipOf = (...titles) => titles.map((title) => nominal(title.toLowerCase(), { title }));
const LINE_AT_ONE = { data: { values: [{}] }, mark: { type: "rule", style: "guide" }, encoding: { x: { datum: 1 } } };

/** One group's record as a staircase, over its other runs and between its reference lines. */
function recordChart(byScore, values) {
  const y = byScore
    ? { title: "Score (higher is better)", scale: { zero: false, padding: 16 }, axis: { tickCount: 5 } }
    : { title: "Time (lower is better)", scale: logScale(16), axis: durationAxis(values) };
  const days = { format: "%Y-%m-%d", tickCount: 6, tickMinStep: 864e5, labelFlush: 24, grid: false };
  const x = { field: "at", type: "temporal", title: null, scale: { type: "utc", padding: 12 }, axis: days };
  const tooltip = tooltipOf("Name", "Result", "Date");
  const only = (oneOf, mark, encoding) => ({ transform: [{ filter: { field: "kind", oneOf } }], mark, encoding });
  const label = { type: "text", style: "guide", align: "right", x: "width", dy: { expr: "datum.below ? 10 : -9" } };
  const layer = [
    only(["line"], { type: "rule", style: "guide", strokeDash: [5, 4] }, {}),
    only(["run"], { type: "circle", style: "guide", opacity: 0.4, size: 30 }, { x, tooltip }),
    only(["record", "end"], { type: "line", style: "accent", interpolate: "step-after" }, { x }),
    only(["record"], { type: "circle", style: "accent", opacity: 1, size: 60 }, { x, tooltip }),
    only(["line"], label, { text: nominal("name") }),
  ];
  return { encoding: { y: quantitative("value", y) }, layer };
}

/** One solver against each peer, case by case, in one configuration of one campaign. */
function cgChart(workShapes) {
  const bands = { scale: { paddingInner: 0.3, paddingOuter: 0.15 }, axis: { grid: true, tickBand: "extent" } };
  const y = nominal("case_name", { title: null, sort: null, ...bands });
  const pairs = { y, yOffset: nominal("peer"), color: nominal("peer", { title: "Peer" }) };
  const intervals = {
    transform: [{ filter: "datum.speedup_low > 0" }],
    mark: { type: "rule", strokeWidth: 2 },
    encoding: { ...pairs, x: quantitative("speedup_low", { axis: RATIO_AXIS }), x2: { field: "speedup_high" } },
  };
  const x = quantitative("speedup", { title: "Speed-up", scale: logScale(16), axis: RATIO_AXIS });
  const scale = { domain: Object.keys(workShapes), range: Object.values(workShapes) };
  const tooltip = [
    nominal("case_name", { title: "Case" }),
    nominal("peer", { title: "Peer" }),
    quantitative("speedup", { title: "Speed-up", format: ".3r" }),
    quantitative("speedup_low", { title: "From", format: ".3r" }),
    quantitative("speedup_high", { title: "To", format: ".3r" }),
    nominal("work", { title: "Work" }),
  ];
  const points = {
    mark: { type: "point", filled: true, size: 80, opacity: 1 },
    encoding: { ...pairs, x, shape: nominal("work", { title: "Work", scale }), tooltip },
  };
  return { layer: [intervals, points, LINE_AT_ONE] };
}

/** A dot for each problem on one host, with each level's median and middle half. */
function compileChart() {
  const [title, size] = ["Eager time over compiled time", { expr: "bandwidth('y')" }];
  const ratio = (aggregate, more) => quantitative("ratio", { aggregate, ...more });
  const middleHalf = {
    mark: { type: "bar", style: "guide", opacity: 0.16, size },
    encoding: { y: BY_LEVEL, x: ratio("q1", { title, axis: RATIO_AXIS }), x2: { field: "ratio", aggregate: "q3" } },
  };
  const median = {
    mark: { type: "tick", style: "ink", thickness: 2, opacity: 1, size },
    encoding: { y: BY_LEVEL, x: ratio("median") },
  };
  return { layer: [middleHalf, LINE_AT_ONE, ratioDots({ title, axis: RATIO_AXIS }), median] };
}

/** A dot for each published run that was rerun, over the band that counts as reproduced. */
function replicationChart() {
  const x = {
    title: "Rerun over published",
    axis: ratioAxis([0.01, 0.1, 0.2, 0.5, 0.7, 0.9, 1.1, 1.5, 2, 5, 10, 100]),
  };
  const band = {
    data: { values: [{ ratio: 0.9, to: 1.1 }] },
    mark: { type: "rect", style: "guide", opacity: 0.14 },
    encoding: { x: quantitative("ratio", x), x2: { field: "to" } },
  };
  return { layer: [band, LINE_AT_ONE, ratioDots(x)] };
}

const ratioDots = (x) => ({
  // The golden ratio spreads the dots evenly, and the same way each time.
  transform: [{ window: [{ op: "row_number", as: "n" }] }, { calculate: "datum.n * 0.618034 % 1", as: "jitter" }],
  mark: { type: "circle", size: 28, opacity: 0.65, cursor: "pointer" },
  encoding: {
    x: quantitative("ratio", { ...x, scale: logScale(12) }),
    y: BY_LEVEL,
    yOffset: quantitative("jitter"),
    color: nominal("marked", { scale: { domain: [false, true] } }),
    tooltip: [nominal("benchmark", { title: "Problem" }), quantitative("ratio", { title: "Ratio", format: ".3r" })],
  },
});

/** One problem's `times`, or without them its share of the peak, against its size. Each size is one group. */
function sweepChart(sizes, times) {
  const y = times
    ? quantitative("time_ns", { title: "Time", scale: logScale(12), axis: durationAxis(times) })
    : quantitative("share", { title: "Share of peak", axis: { format: "~%", tickCount: 5 } });
  const labelExpr = "format(datum.value, datum.value < 1e6 ? ',' : '.3~s')";
  const axis = { labelExpr, labelOverlap: true, values: sizes.length > 8 ? logTicks(sizes) : sizes };
  const tooltip = tooltipOf("Name", "Result", "Where");
  const layer = [
    { transform: [{ filter: "datum.joined" }], mark: { type: "line", strokeWidth: 1.5, opacity: 0.8 } },
    { mark: { type: "circle", size: 30, opacity: 0.9, cursor: "pointer" }, encoding: { tooltip } },
  ];
  return {
    encoding: { x: quantitative("size", { title: null, scale: logScale(12), axis }), y, color: BY_SERIES },
    layer,
  };
}

/** A user's benchmark over its imports. `at` is a moment and a label, joined by a space. */
function historyChart(isRate) {
  const labelExpr = "slice(datum.value, indexof(datum.value, ' ') + 1)";
  const axis = { labelExpr, labelAngle: 0, labelOverlap: true, labelLimit: 90 };
  const y = isRate
    ? quantitative("value", { title: "Rate (higher is better)", axis: { tickCount: 4 } })
    : quantitative("value", { title: "Time (lower is better)", axis: { labelExpr: AS_DURATION, tickCount: 4 } });
  const runs = { x: { field: "at", type: "ordinal", title: null, axis }, color: BY_SERIES };
  const tooltip = tooltipOf("Name", "Result", "Where");
  // The axis spans at least 5% either way, or noise would fill the chart.
  const transform = [
    { aggregate: [{ op: "mean", field: "value", as: "middle" }] },
    { calculate: "datum.middle * 0.95", as: "value" },
    { calculate: "datum.middle * 1.05", as: "top" },
  ];
  const layer = [
    { mark: { type: "line" }, encoding: runs },
    { mark: { type: "circle", size: 50, opacity: 1 }, encoding: { ...runs, tooltip } },
    { transform, mark: { type: "rule", opacity: 0 }, encoding: { y2: { field: "top" } } },
  ];
  return { encoding: { y: { ...y, scale: { zero: false, padding: 20 } } }, layer };
}

/** One evaluation's share of problems that are correct and over p times as fast, for each baseline. */
function fastPChart() {
  const x = quantitative("p", { title: "p", axis: { labelExpr: AS_TIMES, tickCount: 8 } });
  const y = quantitative("share", { title: "fast_p", axis: { format: "~%", tickCount: 5 } });
  const color = nominal("baseline", { title: "Baseline" });
  const tooltip = [
    color,
    quantitative("p"),
    quantitative("share", { title: "fast_p", format: ".1%" }),
    quantitative("trusted_share", { title: "Without suspects", format: ".1%" }),
  ];
  const withoutSuspects = {
    transform: [{ filter: "datum.suspects > 0" }],
    mark: { type: "line", strokeDash: [4, 3] },
    encoding: { x, y: quantitative("trusted_share"), color },
  };
  const layer = [
    { mark: { type: "line" }, encoding: { x, y, color } },
    LINE_AT_ONE,
    withoutSuspects,
    { mark: { type: "circle", size: 200 }, encoding: { x, y, color, tooltip, opacity: { value: 0 } } },
  ];
  return { transform: [{ flatten: ["p", "share", "trusted_share"] }], layer };
}
