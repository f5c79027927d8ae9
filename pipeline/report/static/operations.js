// The Operations section: one operation in every source, as `kernelhouse best` gives it.
// Groups go by size. None is ranked against, or divided by, another.

const FIRST_SWEEPS = 3;
const PASSES = { forward: "Forward", backward: "Backward", both: "Forward and backward" };
const FIRST_AXES = 5;
// Any other remark is a warning.
const MARK_KINDS = new Map(
  Object.entries({ reproduced: "good", "note: reproduced": "good", "note: comment": "plain" }),
);
const LIBRARY_GPUS = rowsOf("library_gpus").map(({ name }) => name);

const operationOf = (group) => ({
  view: "operations",
  op: group.operation,
  pass: group.direction === "forward" ? "" : group.direction,
});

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

/** What an address asks of `best`, and the answer. `groups` has every size. */
function operationAnswer(state) {
  const op = termsFor(squashed(state.op), "op")?.[0].replace("op:", "");
  const all = OPERATIONS.get(op) ?? [];
  const passes = Object.entries(PASSES).filter(([pass]) => all.some((group) => group.direction === pass));
  const pass = state.pass ? (termsFor(squashed(state.pass), "pass")?.[0].slice(5) ?? state.pass) : passes[0]?.[0];
  const [gpu, dtype] = [state.gpu ?? "", state.dtype ? dtypeTerm(state.dtype).replace("dtype:", "") : ""];
  const groups = onGpu(all, gpu).filter(
    (group) => group.direction === pass && (!dtype || hasTerm(group, [`dtype:${dtype}`])),
  );
  const { axes, unreadable } = askedAxes(state.axis ?? "");
  const most = DATA.vocabulary.most_sizes;
  const mistake = unreadable
    ? `An axis takes a whole number, such as hidden_size=4096, not “${unreadable}”.`
    : [...axes.values()].reduce((sizes, values) => sizes * values.length, 1) > most &&
      `The axes' values make more than ${most} sizes. Ask for fewer.`;
  return {
    op,
    all,
    passes,
    pass,
    gpu,
    dtype,
    groups,
    axes,
    mistake,
    ...bestAt(groups, mistake ? [] : askedSizes(axes)),
  };
}

function operationPage(state) {
  const answer = operationAnswer(state);
  const { op, all, passes, pass, gpu, dtype, groups, axes, matches, missing } = answer;
  if (!all.length) return notHere("operation", state.op, link({ view: "operations" }, "Show every operation"));
  const dtypes = distinct(all.flatMap(({ terms }) => terms.filter((term) => term.startsWith("dtype:"))));
  const sizes = missing.map((size) => sizesText(size, ", "));
  return [
    introduction(op, DATA.vocabulary.caveats.not_ranked),
    h(
      "div.choices",
      menu("op", "Operation", [...OPERATIONS.keys()].sort(), op, { gpu: "", dtype: "", pass: "", axis: "" }),
      menu("gpu", "GPU", ...gpuMenu(all, gpu)),
      menu(
        "dtype",
        "Data type",
        [["", "Every type"], ...dtypes.map((term) => term.replace("dtype:", "")).sort()],
        dtype,
      ),
      menu("pass", "Pass", passes, pass),
    ),
    sizeForm(op, groups, axes),
    !answer.mistake && commandRemark(answer),
    missing.length > 0 &&
      h("p.notice", `No single case has ${sizes.join(" or ")}. The nearest below and above are shown.`),
    matches.length ? operationResults(matches, axes.size > 0) : whyNoResult(answer),
  ];
}

const axisTexts = (axes) => [...axes].flatMap(([name, values]) => values.map((value) => `${name}=${value}`));

function whyNoResult({ op, gpu, dtype, pass, groups, axes, mistake }) {
  const everySize = link({ ...chosen(), axis: "" }, "Show every size");
  const lacks = ([name, [value]]) => groups.every((group) => compared(group, [[name, value]])[0].has === undefined);
  const lacking = [...axes].find(lacks);
  if (mistake || groups.length) {
    const text = mistake || `No match has ${lacking ? `the axis ${lacking[0]}` : "these sizes"}.`;
    return h("p.empty", { role: "status" }, text, " ", everySize);
  }
  return notHere(
    `${op} result for`,
    present([gpu, dtype, pass]).join(", "),
    link({ view: "operations", op }, "Show all"),
  );
}

/** The command that gives this answer, and whether it has more. */
function commandRemark({ op, gpu, dtype, pass, axes }) {
  const quoted = (text) => (/^[\w=,.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const options = { gpu, dtype, direction: pass === "forward" ? "" : pass, axis: axisTexts(axes).join(",") };
  const flags = Object.entries(options).map(([name, value]) => value && `--${name} ${quoted(value)}`);
  const shape = LIBRARY_GPUS.length > 0 && pass === "forward" && DATA.vocabulary.library_axes[op];
  return h(
    "p.remark",
    { id: "command" },
    code(present(["kernelhouse best", op, flags]).join(" ")),
    " gives these lines.",
    shape &&
      ` Given ${listed(shape)}, it also gives the libraries' times, which are too many for this page. They are of the ${listed(LIBRARY_GPUS)}.`,
  );
}

/** Each axis of these groups by its usual name, with its values. Those that most groups show come first. */
function axesOf(groups) {
  const axes = new Map();
  for (const group of groups) {
    const shown = group.suite_cases ? group.axes : group.sizes;
    for (const [own, values] of [...Object.entries(shown ?? {}), ...measuresOf(group)]) {
      const name = usualAxis(own);
      if (name === "seed" || measure(group, name) === undefined || !/^\w+$/.test(name)) continue;
      const axis = axes.get(name) ?? axes.set(name, { name, shownBy: new Set(), values: new Set() }).get(name);
      if (Object.hasOwn(shown ?? {}, own)) axis.shownBy.add(group);
      for (const value of [values].flat()) if (Number.isInteger(value)) axis.values.add(value);
    }
  }
  return [...axes.values()].sort((a, b) => b.shownBy.size - a.shownBy.size || naturally(a.name, b.name));
}

/** A box for each chosen or common axis, and a menu of the others. A box takes any number, or several. */
function sizeForm(op, groups, asked) {
  const axes = axesOf(groups);
  const form = h("form.choices.sizes", { ariaLabel: "Size" });
  const box = (name) => {
    const values = [...(axes.find((axis) => axis.name === usualAxis(name))?.values ?? [])].sort((a, b) => a - b);
    const list = h(
      "datalist",
      { id: `values-${name}` },
      values.map((value) => new Option("", value)),
    );
    const value = asked.get(name)?.join(", ") ?? "";
    const input = h("input", {
      id: `axis-${name}`,
      value,
      placeholder: "any",
      inputMode: "numeric",
      autocomplete: "off",
    });
    input.setAttribute("list", list.id);
    return h("label", name, input, list);
  };
  // The axes that name one of the libraries' shapes, such as m, n and k, are the ones that readers know.
  const usual = DATA.vocabulary.library_axes[op]?.filter((name) => axes.some((axis) => axis.name === name)) ?? [];
  const common = axes.filter(({ shownBy }) => shownBy.size * FIRST_AXES >= groups.length).map(({ name }) => name);
  const asTyped = (name) => [...asked.keys()].find((typed) => usualAxis(typed) === name) ?? name;
  const names = distinct([...(usual.length ? usual : common.slice(0, FIRST_AXES)).map(asTyped), ...asked.keys()]);
  const others = axes.map(({ name }) => name).filter((name) => !names.includes(asTyped(name)));
  if (!names.length && !others.length) return null;
  const another = offer(h("select", { id: "choose-axis" }), [["", "Choose"], ...others.sort(naturally)], "");
  another.onchange = () => {
    const added = box(another.value);
    another.parentElement.before(added);
    another.selectedOptions[0].remove();
    added.querySelector("input").focus();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const boxes = [...form.querySelectorAll("input")];
    const typed = boxes.map(({ id, value }) => [id.replace("axis-", ""), present(value.split(/[\s,]+/))]);
    choose({ axis: axisTexts(typed).join(",") });
  };
  fill(
    form,
    names.map(box),
    others.length > 0 && h("label", "Another axis", another),
    h("button", { id: "show-size" }, "Show"),
  );
  return form;
}

/** For one size, the table is the answer, so it comes before the charts. */
function operationResults(matches, isAtSize) {
  const { cases = [], suites = [] } = Object.groupBy(matches, ({ kind }) => (kind === "suite" ? "suites" : "cases"));
  const sweeps = sweepsOf(cases.map(({ group }) => group).sort((a, b) => b.entrants - a.entrants || b.runs - a.runs));
  const cards = h("div.stack");
  const charts = sweeps.length > 0 && [
    h("h3", "Time against size"),
    cards,
    firstItems(cards, sweeps, sweepCard, FIRST_SWEEPS),
  ];
  const noShare =
    cases.some(({ group }) => leaderOf(group).peak_share == null) &&
    "There is no share of peak where the work or the GPU's peak is unknown.";
  const footnotes = (rows, more) =>
    distinct(present([rows.map(({ caveats }) => caveats), more])).map((text) => remark(withCode(text)));
  const tables = [
    cases.length > 0 && [
      h("h3", "The leader at each size, smallest first"),
      h("div.card.cases", leaderTable(cases), footnotes(cases, noShare)),
    ],
    suites.length > 0 && [h("h3", "Suites"), h("div.card.suites", leaderTable(suites), footnotes(suites))],
  ];
  return isAtSize ? [tables, charts] : [charts, tables];
}

function leaderTable(matches) {
  const figure = (title, cell) => optionalNumberColumn(title, ({ group }) => cell(leaderOf(group), group));
  const size = (group) =>
    group.suite_cases
      ? `suite of ${plural(group.suite_cases, "case")}`
      : sizesText(Object.entries(group.sizes)) || shapesText(group);
  const conditions = (group) => group.measured.split(", ").filter((part) => part !== group.architecture);
  const where = (group) => [sourceLabel(group), deviceText(group), conditions(group), group.dtype];
  const mark = (text) => tag(text, MARK_KINDS.get(text) ?? "warning");
  const columns = [
    wideColumn("Problem and size", ({ group, kind, remarks }) => [
      groupLink(group.id, breakable(group.benchmark)),
      (kind === "below" || kind === "above") && tag(`nearest ${kind}`),
      remark(size(group), remarks.filter((text) => !group.remarks.includes(text)).map(mark)),
    ]),
    figure("Time", (run, group) => duration(run.time_ns) || scoreText(run.score, group)),
    figure("Throughput", throughput),
    figure("Of peak", peakCell),
    figure("× bound", (run, group) => run.time_ns && boundOf(group) && times(run.time_ns / boundOf(group).time_ns)),
    wideColumn("Leader", ({ group }) => [
      runName(leaderOf(group)),
      group.remarks.map(mark),
      remark(distinct(present(where(group))).join(" · ")),
    ]),
    figure("Entrants", (_, group) => count(group.entrants)),
  ];
  // The table goes by size, so a doubted leader may be among the rows that are folded away.
  const doubted = matches.slice(FIRST_ROWS).filter(({ group }) => doubtTags(leaderOf(group)).length);
  const doubt = ({ group }) =>
    h(
      "li",
      "Doubted, further down: ",
      groupLink(group.id, breakable(group.benchmark)),
      ` ${size(group)}`,
      doubtTags(leaderOf(group)),
    );
  const list = h("ul.remark.doubted", { ariaLabel: "Doubted leaders" });
  return [list, firstItems(list, doubted, doubt, FIRST_WORST), table(columns, matches, FIRST_ROWS)];
}
