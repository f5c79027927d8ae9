// One group: its leaderboard, its history, and how the problem's other groups differ.

const ENTRANTS = {
  every: "Every passed run is ranked",
  best: "Each entrant's best run is ranked",
  latest: "Each entrant's latest run is ranked",
};

const CONDITIONS = Map.groupBy(rowsOf("conditions"), ({ group }) => group);

/** `found` is the runs that the search names. They come first, so that they are in view. */
function groupPage(group, neighbours, found) {
  const family = FAMILIES.get(group.family);
  const ranked = group.held.filter((run) => run.rank);
  const others = group.held.filter((run) => !run.rank);
  const linked =
    group.definition &&
    [...GROUPS.values()].filter((other) => other.definition === group.definition && other.source !== group.source);
  return [
    heading(group),
    auditNotice(group),
    found.length > 0 &&
      h("div.found", h("h3", `${plural(found.length, "run")} found`), runTable(group, found, { withIds: true })),
    TIMINGS.has(group.id) ? [h("h3", "Over its imports"), timingHistory(group)] : recordSection(group),
    ranked.length > 0 &&
      h(
        "div.board",
        h("h3", "Leaderboard"),
        quiet(`${ENTRANTS[family.entrants]}, by ${group.facets.unit ? "rate" : family.ranked_by}.`),
        runTable(group, ranked),
        runRemarks(ranked),
      ),
    others.length > 0 &&
      h(
        "details",
        { open: !ranked.length },
        h("summary", `${plural(others.length, "run")} not ranked`),
        runTable(group, others),
      ),
    group.held.length < group.runs &&
      h("p.notice", `The page holds ${count(group.held.length)} of this group's ${count(group.runs)} runs.`),
    h("h3", "Measured the same way"),
    quiet(family.description),
    facts(group),
    neighbourSection(group, [...neighbours, ...(linked || [])]),
  ];
}

function heading(group) {
  const inputs = present([group.dtype, shapesText(group)]).join(" · ");
  const operation = group.operation && link(operationOf(group), group.operation);
  return [
    h("a.back", { href: linkTo({ ...chosen(), group: "" }) }, "← All problems"),
    quiet(
      present([sourceLabel(group), group.label]).join(" · "),
      operation && [" · ", operation],
      group.direction === "backward" && ", backward",
    ),
    h("h2", breakable(group.benchmark)),
    h(
      "p",
      group.title,
      !group.device && group.architecture && tag("GPU not named"),
      " ",
      h("a.id", { href: linkTo({ group: group.id }), ariaLabel: "This group's link" }, `#${group.id}`),
    ),
    inputs && remark(inputs),
    group.suite_cases && remark(tag("suite"), ` Each time is ${suiteText(group)}. It is not the time of any one case.`),
  ];
}

function facetText(value) {
  return value == null ? "unknown" : String(value).replace(/^sha256:([0-9a-f]{12})[0-9a-f]+$/, "$1");
}

function facts(group) {
  const missing = group.missing_facets;
  return [
    h(
      "dl",
      Object.entries(group.facets).map(([name, value]) => [h("dt", name), h("dd", facetText(value))]),
    ),
    missing.length > 0 && h("p.notice", `Its ${missing.join(" and ")} is unknown, so this run is a group of its own.`),
  ];
}

/** The facets in which two groups differ, as in `kernelhouse compare`. An unknown facet always differs. */
function differences(group, other) {
  // Two harnesses have unrelated facets, so name only the harness.
  if (group.family !== other.family) return [{ name: "harness", here: group.family, there: other.family }];
  const differing = (here, there, unknown = []) =>
    Object.keys({ ...here, ...there })
      .filter((name) => (here[name] ?? null) !== (there[name] ?? null) || unknown.includes(name))
      .map((name) => ({ name, here: here[name], there: there[name] }));
  const facets = differing(group.facets, other.facets, group.missing_facets);
  const isDigest = ({ here, there }) => [here, there].every((value) => /^sha256:/.test(value));
  // A comparison key is only a digest, so any other facet says more.
  if (!facets.every(isDigest)) return facets.filter((facet) => facet.name !== "comparison_key" || !isDigest(facet));
  const conditions = ({ id }) =>
    Object.fromEntries((CONDITIONS.get(id) ?? []).map(({ facet, value }) => [facet, value]));
  const behind = differing(conditions(group), conditions(other));
  // Two problems differ in all of their workloads.
  const isOtherProblem = behind.some(({ name }) => name === "problem");
  return behind.length ? behind.filter(({ name }) => !(isOtherProblem && name.startsWith("workload."))) : facets;
}

function neighbourSection(group, neighbours) {
  if (!neighbours.length) return null;
  const isOtherSize = ({ apart }) => apart.some(({ name }) => name === "case");
  const rows = neighbours
    .map((other) => ({ other, apart: differences(group, other) }))
    .sort((a, b) => naturally(a.other.title, b.other.title))
    .sort((a, b) => isOtherSize(a) - isOtherSize(b) || a.apart.length - b.apart.length);
  const why = ({ name, here, there }) =>
    name === "problem"
      ? h("p", h("b", name), " is defined otherwise")
      : h("p", h("b", name), ` is ${facetText(there)} `, h("span.quiet", `(here: ${facetText(here)})`));
  const title = (other) => (other.source === group.source ? other.title : `${other.source}: ${other.title}`);
  const columns = [
    wideColumn("Group", ({ other }) => link({ ...chosen(), group: other.id }, title(other))),
    numberColumn("Runs", ({ other }) => count(other.runs)),
    wideColumn("Kept apart because its", ({ apart }) => apart.map(why)),
  ];
  return h(
    "div.apart",
    h("h3", "Kept apart"),
    quiet("The same problem, measured in another way. Those times cannot be compared with these."),
    table(columns, rows, FIRST_ROWS / 2),
  );
}
