// The Operations section: one operation in every source, as `kernelhouse best` gives it.
// Groups go by size. None is ranked against, or divided by, another.

const FIRST_SWEEPS = 3;
const PASSES = { forward: "Forward", backward: "Backward", both: "Forward and backward" };
const OPERATIONS = Map.groupBy(
  [...GROUPS.values()].filter((group) => group.operation && leaderOf(group)),
  (group) => group.operation,
);

const operationOf = (group) => ({
  view: "operations",
  op: group.operation,
  pass: group.direction === "forward" ? "" : group.direction,
});

const USUAL_AXES = new Map(Object.entries(DATA.vocabulary.axes));
/** A group's fixed sizes, after those that they imply, such as its context length. */
const allSizesOf = (group) => [...Object.entries(group.implied), ...sizesOf(group)];

/** Those sizes as `hidden_size=4096`, by their usual names. `batch_size` is dropped where tokens are counted. */
function axesOf(group) {
  const countsTokens = group.implied.num_tokens && !group.operation.startsWith("attention");
  return allSizesOf(group)
    .map(([name, size]) => `${USUAL_AXES.get(name.toLowerCase()) ?? name.toLowerCase()}=${size}`)
    .filter((axis) => !(countsTokens && axis.startsWith("batch_size=")));
}

function operationsPage(state) {
  if (state.op) return operationPage(state);
  const tile = ([op, groups]) =>
    h(
      "li",
      h(
        "a.card",
        { href: linkTo({ view: "operations", op }) },
        h("span.name", op),
        h(
          "span.quiet",
          `${plural(distinct(groups.map(problemOf)).length, "problem")}, ${plural(distinct(groups.map(originOf)).length, "source")}`,
        ),
      ),
    );
  const operations = [...OPERATIONS].sort(([a], [b]) => naturally(a, b));
  return [
    introduction(
      "Operations",
      "One operation in every source that measures it: the best known result at each size, and how near it comes to the GPU's peak.",
    ),
    operations.length ? h("ul.tiles.every", operations.map(tile)) : nothing("No run is ranked yet."),
  ];
}

function operationPage(state) {
  const op = OPERATIONS.has(state.op) ? state.op : SPELLINGS.get(squashed(state.op))?.[0].replace("op:", "");
  const all = OPERATIONS.get(op);
  if (!all) return notHere("operation", state.op, link({ view: "operations" }, "Show every operation"));

  const passes = Object.entries(PASSES).filter(([pass]) => all.some((group) => group.direction === pass));
  const [gpu, dtype, pass] = [state.gpu ? gpuNamed(state.gpu) : "", state.dtype ?? "", state.pass ?? passes[0][0]];
  const gpus = [...GPUS.keys()].filter((name) => all.some((group) => isOnGpu(group, name))).sort(naturally);
  const dtypes = distinct(all.flatMap(({ terms }) => terms.filter((term) => term.startsWith("dtype:")))).map((term) =>
    term.slice("dtype:".length),
  );
  const matching = all.filter(
    (group) => group.direction === pass && isOnGpu(group, gpu) && (!dtype || group.terms.includes(`dtype:${dtype}`)),
  );
  const axis = state.axis ?? "";
  const groups = matching.filter((group) => !axis || axesOf(group).includes(axis));
  const sizes = distinct(matching.flatMap(axesOf)).sort(naturally);
  return [
    introduction(
      op,
      "Each size is a group of its own, measured in its own way. Lines and charts are not ranked against each other.",
    ),
    h(
      "div.choices",
      menu("op", "Operation", [...OPERATIONS.keys()].sort(), op, { gpu: "", dtype: "", pass: "", axis: "" }),
      menu("gpu", "GPU", [["", "Every GPU"], ...gpus], gpu),
      menu("dtype", "Data type", [["", "Every type"], ...dtypes.sort()], dtype),
      menu("pass", "Pass", passes, pass),
      menu("axis", "Size", [["", "Every size"], ...sizes.map((size) => [size, size, size.split("=")[0]])], axis),
    ),
    groups.length
      ? operationResults(groups)
      : notHere(
          `${op} result for`,
          present([gpu, dtype, pass, axis]).join(", "),
          link({ view: "operations", op }, "Show all"),
        ),
  ];
}

function operationResults(groups) {
  const bySize = (a, b) =>
    (a.size ?? Infinity) - (b.size ?? Infinity) || naturally(a.benchmark, b.benchmark) || naturally(a.title, b.title);
  const cases = groups.filter((group) => !group.suite_cases);
  const suites = groups
    .filter((group) => group.suite_cases)
    .sort((a, b) => naturally(a.source, b.source) || naturally(a.benchmark, b.benchmark));
  const sweeps = sweepsOf(cases);
  const cards = h("div.stack");
  return [
    sweeps.length > 0 && [h("h3", "Time against size"), cards, firstItems(cards, sweeps, sweepCard, FIRST_SWEEPS)],
    cases.length > 0 && [
      h("h3", "The leader at each size, smallest first"),
      h("div.card.cases", leaderTable(cases.sort(bySize)), leaderRemarks(cases)),
    ],
    suites.length > 0 && [
      h("h3", "Suites"),
      h("div.card.suites", quiet("A suite's time is an average over its sizes."), leaderTable(suites)),
    ],
  ];
}

function leaderTable(groups) {
  const figure = (title, cell) => optionalNumberColumn(title, (group) => cell(leaderOf(group), group));
  const size = (group) =>
    group.suite_cases
      ? `suite of ${plural(group.suite_cases, "case")}`
      : sizesText(allSizesOf(group)) || shapesText(group);
  const where = (group) => [sourceLabel(group), deviceText(group), group.facets.host, group.facets.stack, group.dtype];
  const marks = (run) => [
    distinct((RERUNS_OF.get(run.id) ?? []).map(({ verdict }) => verdict)).map(verdictTag),
    run.findings?.map(({ code }) => tag(code, "warning")),
  ];
  const columns = [
    wideColumn("Problem and size", (group) => [groupLink(group.id, breakable(group.benchmark)), remark(size(group))]),
    figure("Time", (run, group) => duration(run.time_ns) || scoreText(run.score, group)),
    figure("Throughput", throughput),
    figure("Of peak", peakCell),
    figure("× bound", (run, group) => run.time_ns && boundOf(group) && times(run.time_ns / boundOf(group).time_ns)),
    wideColumn("Leader", (group) => [
      runName(leaderOf(group)),
      marks(leaderOf(group)),
      group.newer_stack && tag("old stack", "warning"),
      remark(present(where(group)).join(" · ")),
    ]),
    figure("Entrants", (_, group) => count(group.entrants)),
  ];
  return table(columns, groups, FIRST_ROWS);
}

function leaderRemarks(groups) {
  const remarks = [
    groups.some((group) => group.entrants === 1) && "A leader with 1 entrant has beaten nothing.",
    groups.some((group) => leaderOf(group).peak_share == null) &&
      "There is no share of peak where the work or the GPU's peak is unknown.",
    groups.some((group) => leaderOf(group).peak_share > 1) && SHARE_PAST_PEAK,
  ];
  return remark(present(remarks).join(" "));
}
