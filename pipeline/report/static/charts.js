// Drawing the charts of charts.py. Their colours are CSS variables, so they follow the colour scheme.

const MOST_SERIES = 8;
const seriesColour = (n) => `var(--series-${(n % MOST_SERIES) + 1})`;

const THEME = {
  background: "transparent",
  font: "system-ui, sans-serif",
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
  legend: { disable: true },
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

/** A frame for the named chart, which is drawn once the caller has put it in the page and it has a width. */
function chart(name, rows, description, height = 260, ticks = {}) {
  const frame = h("div.chart", { role: "img", ariaLabel: description });
  // Its height is fixed at once, so that nothing moves when it is drawn.
  frame.style.height = `${height}px`;
  VEGA_LOADED.then(async () => {
    if (!frame.isConnected) return;
    // Vega marks the rows that it is given, and the same rows are drawn again later.
    const values = rows.map((row) => ({ ...row }));
    const spec = {
      ...DATA.charts[name],
      height,
      width: "container",
      autosize: { type: "fit", contains: "padding" },
      config: THEME,
    };
    spec.params = Object.entries(ticks).map(([name, value]) => ({ name, value }));
    spec.datasets = { ...spec.datasets, rows: values };
    // `ast` has Vega interpret its expressions, since the page's policy forbids eval.
    // It would warn of each layer that has no rows, so only errors are logged.
    const options = { actions: false, renderer: "svg", ast: true, logLevel: 1, tooltip: { theme: "page" } };
    const { view } = await vegaEmbed(frame, spec, options);
    view.addEventListener("click", (_, item) => {
      if (GROUPS.has(item?.datum?.group)) go(linkTo({ group: item.datum.group }));
    });
    drawn.set(frame, view);
    forgetRemovedCharts();
  });
  return frame;
}

/** A few round values for a log scale that spans `values`, by the first of these sets of digits that gives enough. */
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

/** Entries are [label, colour, shape]. */
function legend(title, entries) {
  const item = ([label, colour, shape = "circle"]) => {
    const symbol = h(`span.symbol.${shape}`);
    symbol.style.background = colour;
    return h("li", symbol, h("bdi", label));
  };
  return h("ul.legend", { ariaLabel: title }, h("li.quiet", title), entries.map(item));
}

const seriesLegend = (title, names) =>
  legend(
    title,
    names.map((name, n) => [name, seriesColour(n)]),
  );
