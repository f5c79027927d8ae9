// Drawing the charts of charts.py. Their colours are CSS variables, so they follow the colour scheme.

const THEME = {
  background: "transparent",
  font: "system-ui, sans-serif",
  view: { stroke: null },
  range: { category: [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `var(--series-${n})`) },
  axis: { gridColor: "var(--line)", domain: false, ticks: false, labelPadding: 8, labelSeparation: 8, titlePadding: 10 },
  legend: { orient: "top", symbolBaseFillColor: "var(--quiet)", titleOrient: "left", layout: { top: { direction: "vertical", margin: 6, anchor: "start" } } },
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
function chart(name, rows, description, size = {}) {
  const frame = h("div.chart", { role: "img", ariaLabel: description });
  VEGA_LOADED.then(async () => {
    if (!frame.isConnected) return;
    const spec = { ...DATA.charts[name], ...size, width: "container", autosize: "fit-x", config: THEME };
    spec.datasets = { ...spec.datasets, rows };
    // `ast` has Vega interpret its expressions, since the page's policy forbids eval.
    // It would warn of each layer that has no rows, so only errors are logged.
    const options = { actions: false, renderer: "svg", ast: true, logLevel: 1, tooltip: { theme: "page" } };
    const { view } = await vegaEmbed(frame, spec, options);
    view.addEventListener("click", (_, item) => {
      if (item?.datum?.group) location.hash = linkTo({ group: item.datum.group });
    });
    drawn.set(frame, view);
    forgetRemovedCharts();
  });
  return frame;
}

function forgetRemovedCharts() {
  for (const [frame, view] of drawn) {
    if (frame.isConnected) continue;
    view.finalize();
    drawn.delete(frame);
  }
}
