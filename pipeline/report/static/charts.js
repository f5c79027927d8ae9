// Drawing the charts of specs.js. Their colours are CSS variables, so they follow the colour scheme.

const seriesColour = (n) => `var(--series-${(n % MOST_SERIES) + 1})`;

const THEME = {
  background: "transparent",
  font: "system-ui, sans-serif",
  padding: { left: 5, top: 5, right: 16, bottom: 5 }, // Room for half of the last label.
  view: { stroke: null },
  range: { category: Array.from({ length: MOST_SERIES }, (_, n) => seriesColour(n)) },
  axis: {
    gridColor: "var(--line)",
    domain: false,
    ticks: false,
    labelPadding: 8,
    labelSeparation: 8,
    titlePadding: 10,
  },
  legend: { disable: true }, // The page's own legends can wrap on a phone.
  style: {
    "guide-label": { fill: "var(--quiet)", fontSize: 12 },
    "guide-title": { fill: "var(--quiet)", fontSize: 12, fontWeight: 500 },
    guide: { color: "var(--quiet)", fontSize: 12 },
    accent: { color: "var(--accent)" },
    ink: { color: "var(--ink)" },
  },
};

// Vega's script comes last, so that the page can be used before it has loaded.
const VEGA_LOADED = new Promise((resolve) => addEventListener("load", () => setTimeout(resolve)));
const drawn = new Map();

/** A frame for the chart, which is drawn once the caller has put it in the page and it has a width. */
function chart(spec, rows, description, height = 260) {
  const frame = h("div.chart", { role: "img", ariaLabel: description });
  // Its height is fixed at once, so that nothing moves when it is drawn.
  frame.style.height = `${height}px`;
  VEGA_LOADED.then(async () => {
    if (!frame.isConnected) return;
    // Vega marks the rows that it is given, and the same rows are drawn again later.
    const data = { values: rows.map((row) => ({ ...row })) };
    const size = { height, width: "container", autosize: { type: "fit", contains: "padding" } };
    // `ast` has Vega interpret its expressions, since the page's policy forbids eval.
    // It would warn of each layer that has no rows, so only errors are logged.
    const options = { actions: false, renderer: "svg", ast: true, logLevel: 1, tooltip: { theme: "page" } };
    const { view } = await vegaEmbed(frame, { ...spec, ...size, data, config: THEME }, options);
    view.addEventListener("click", (_, item) => {
      if (GROUPS.has(item?.datum?.group)) go(linkTo({ group: item.datum.group }));
    });
    drawn.set(frame, view);
    forgetRemovedCharts();
  });
  return frame;
}

/** Three to six round ticks for a log scale that spans `values`. Vega's own are uneven. */
function logTicks(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const powers = Array.from({ length: 20 }, (_, n) => 10 ** n);
  const choices = [[1], [1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7], Array.from({ length: 90 }, (_, n) => 1 + n / 10)];
  const ticks = choices.map((digits) =>
    powers
      .flatMap((power) => digits.map((digit) => digit * power))
      .filter((tick) => tick >= low / 1.05 && tick <= high * 1.05),
  );
  const enough = ticks.find(({ length }) => length >= 3) ?? distinct([low, high]);
  return enough.filter((_, n) => n % Math.ceil(enough.length / 6) === 0);
}

function forgetRemovedCharts() {
  for (const [frame, view] of drawn) {
    if (frame.isConnected) continue;
    view.finalize();
    drawn.delete(frame);
  }
}

/** A key to the series' colours or, if `shapes` are given, to those. */
function legend(title, names, shapes) {
  const item = (name, n) => {
    const symbol = h(`span.symbol.${shapes?.[n] ?? "circle"}`);
    symbol.style.background = shapes ? "var(--quiet)" : seriesColour(n);
    return h("li", symbol, h("bdi", name));
  };
  return h("ul.legend", { ariaLabel: title }, h("li.quiet", title), names.map(item));
}
