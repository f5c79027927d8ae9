// The Model layers section: what `kernelhouse layer` prints for a few models. layers.py gives every word.

function layerPage(state) {
  const about = introduction(
    "A model's layer",
    "What each operation takes in vLLM, SGLang and TensorRT-LLM, and so where a better kernel would pay. ",
    "The times are from NVIDIA's aiconfigurator.",
  );
  if (!DATA.layers.length) return [about, nothing("There are no library timings. `kernelhouse run` fetches them.")];
  // Each menu offers what the choices before it leave.
  let layers = DATA.layers;
  const menus = Object.entries({ model: "Model", gpu: "GPU", load: "Load" }).map(([key, label]) => {
    if (!layers.length) return null;
    const options = new Map(layers.map((one) => [one[key], one[`${key}_name`] ?? one[key]]));
    const value = spelledAmong([...options.keys()], state[key] ?? layers[0][key]);
    layers = layers.filter((one) => one[key] === value);
    return menu(key, label, [...options], value);
  });
  const asked = present([state.model, state.gpu, state.load]).join(", ");
  return [
    about,
    h("div.choices", menus),
    layers.length ? layerCard(layers[0]) : notHere("layer", asked, link({ view: "layer" }, "Show another")),
  ];
}

function layerCard({ title, setup, frameworks, lines, totals, remarks, command }) {
  const figures = ([time, share, headroom]) => [
    time,
    (share || headroom) && remark(present([share, headroom && `${headroom} bound`]).join(" · ")),
  ];
  const columns = [
    wideColumn("Operation", ({ name, details }) => [h("span.name", name), details.map((text) => remark(text))]),
    frameworks.map((name, n) => numberColumn(name, ({ cells }) => figures(cells[n]))),
    numberColumn("Bound", ({ bound }) => bound),
  ];
  const total = { name: "total", details: [], cells: totals.map((time) => [time]) };
  return card(
    title,
    quiet(setup),
    table(columns, [...lines, total]),
    remarks.map((text) => remark(text)),
    remark("For other models, GPUs and sizes, vary ", code(command), "."),
  );
}
