// Drawing the charts of charts.py. Their colours are CSS variables, so they follow the colour scheme.

const THEME = {
  background: "transparent",
  font: "system-ui, sans-serif",
  view: { stroke: null },
  range: { category: [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `var(--series-${n})`) },
  axis: { gridColor: "var(--line)", domain: false, ticks: false, labelPadding: 8, labelSeparation: 8, titlePadding: 10 },
  legend: { orient: "top", symbolBaseFillColor: "var(--quiet)", layout: { top: { direction: "vertical", margin: 6 } } },
  style: {
    "guide-label": { fill: "var(--quiet)", fontSize: 12 },
    "guide-title": { fill: "var(--quiet)", fontSize: 12, fontWeight: 500 },
    guide: { color: "var(--quiet)", fontSize: 12 },
    accent: { color: "var(--accent)" },
    ink: { color: "var(--ink)" },
  },
};

const drawn = new Map();

/** A frame for the named chart, which is drawn once the caller has put it in the page and it has a width. */
function chart(name, rows, description) {
  const frame = h("div.chart", { role: "img", ariaLabel: description });
  queueMicrotask(async () => {
    const spec = { ...DATA.charts[name], width: "container", config: THEME };
    spec.datasets = { ...spec.datasets, rows };
    // `ast` has Vega interpret its expressions, since the page's policy forbids eval.
    const options = { actions: false, renderer: "svg", ast: true, tooltip: { theme: "page" } };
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
