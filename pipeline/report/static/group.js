// One group: its leaderboard, its record over time, and why its neighbours are kept apart.

const FAMILIES = new Map(rowsOf("families").map((family) => [family.family, family]));
const ENTRANTS = {
  every: "Every passed run is ranked",
  best: "Each entrant's best run is ranked",
  latest: "Each entrant's latest run is ranked",
};
const FIRST_ROWS = 12;

function showGroup(group, neighbours) {
  const family = FAMILIES.get(group.family);
  const ranked = group.held.filter((run) => run.rank);
  const others = group.held.filter((run) => !run.rank);
  const unranked = table(runColumns(others, family), others, FIRST_ROWS);
  return [
    heading(group),
    recordSection(group, family),
    ranked.length > 0 && [
      h("h3", {}, "Leaderboard"),
      h("p.quiet", {}, `${ENTRANTS[family.entrants]}, by ${family.ranked_by}.`),
      table(runColumns(ranked, family), ranked, FIRST_ROWS),
    ],
    others.length > 0 &&
      h("details", { open: !ranked.length }, h("summary", {}, `${plural(others.length, "run")} not ranked`), unranked),
    group.held.length < group.runs &&
      h("p.notice", {}, `The page holds ${count(group.held.length)} of this group's ${count(group.runs)} runs.`),
    h("h3", {}, "Measured the same way"),
    h("p.quiet", {}, family.description),
    facts(group),
    neighbours.length > 0 && neighbourSection(group, neighbours),
  ];
}

function heading(group) {
  const shapes = Object.entries(group.shapes ?? {}).map(([name, shape]) => `${name} ${JSON.stringify(shape)}`);
  const inputs = [...(group.dtypes ?? []), ...shapes].join(" · ").replaceAll('"', "");
  return [
    h("a.back", { href: linkTo({ ...chosen(), group: "" }) }, "← All problems"),
    h("p.quiet", {}, present([group.source, group.aliases[0]]).join(" · ")),
    h("h2", {}, breakable(group.benchmark)),
    h("p", {}, group.title, " ", h("a.id", { href: linkTo({ group: group.id }), title: "This group's link" }, `#${group.id}`)),
    inputs && h("p.quiet.inputs", { title: inputs }, inputs),
  ];
}

function runColumns(runs, family) {
  const [leader] = runs;
  const isBoard = Boolean(leader?.rank);
  const byScore = family.ranked_by === "score";
  return [
    isBoard && { title: "Rank", kind: "number", cell: (run) => count(run.rank) },
    { title: "Entrant", kind: "prose", cell: entrant },
    !isBoard && { title: "Status", cell: (run) => run.status },
    byScore && { title: "Score", kind: "number", cell: (run) => run.score?.toFixed(4) },
    { title: "Time", kind: "number", cell: (run) => duration(run.time_ns) },
    isBoard && leader.time_ns > 0 && {
      title: "Over leader's",
      kind: "number",
      cell: (run) => run.time_ns != null && times(run.time_ns / leader.time_ns),
    },
    runs.some((run) => run.tflops) && { title: "TFLOP/s", kind: "number", cell: (run) => run.tflops && digits(run.tflops, 3) },
    runs.some((run) => run.observed_at) && { title: "Date", cell: (run) => day(run.observed_at) },
    { title: "Run", kind: "id", cell: (run) => run.id },
  ];
}

function entrant(run) {
  const name = h("bdi", {}, run.name ?? "unnamed");
  const tag = (text, title) => [" ", h("span.tag", { title }, text)];
  return [
    run.code_url ? h("a", { href: run.code_url }, name) : name,
    run.within_noise && tag("within noise", "Its time ties with the leader's."),
    !run.listed && tag("unlisted", "The source no longer shows it."),
    run.is_sample && tag("sample", "From the bundled sample."),
    run.findings?.map(({ code, detail }) => h("p.finding", {}, h("span.tag.warning", {}, code), " ", detail)),
  ];
}

function recordSection(group, family) {
  const byScore = family.ranked_by === "score";
  const value = (row) => (byScore ? (row.own_score ?? row.score) : row.time_ns);
  const result = (row) => present([byScore && value(row).toFixed(4), duration(row.time_ns)]).join(" · ");
  const plottable = (row) => (byScore ? value(row) != null : value(row) > 0);
  const point = (run) => ({
    kind: run.record_number ? "record" : "run",
    at: run.observed_at ?? run.first_seen_at,
    value: value(run),
    name: run.name ?? "unnamed",
    result: result(run),
    date: run.observed_at ? day(run.observed_at) : `first seen ${day(run.first_seen_at)}`,
  });

  const points = group.held
    .filter((run) => (run.record_number || run.rank) && plottable(run))
    .sort((a, b) => a.record_number - b.record_number)
    .map(point);
  const records = points.filter(({ kind }) => kind === "record");
  const lines = (group.lines ?? []).filter(plottable).sort((a, b) => value(b) - value(a));
  // Runs of one day, with no line to set them against, have no history to draw.
  if (!records.length || (!lines.length && new Set(points.map(({ at }) => day(at))).size < 2)) return null;

  const current = records.at(-1);
  const values = [...points.map((p) => p.value), ...lines.map(value)];
  const crowded = (Math.max(...values) - Math.min(...values)) / 12;
  const guides = lines.map((line, i) => ({
    kind: "line",
    value: value(line),
    name: `${line.name} · ${duration(line.time_ns)}`,
    below: i > 0 && value(lines[i - 1]) - value(line) < crowded,
  }));
  const end = { kind: "end", at: points.map(({ at }) => at).sort().at(-1), value: current.value };
  const summary = `${current.result}, by ${current.name} (${current.date}).`;
  return [
    h("h3", {}, "The record"),
    h("p.quiet", {}, summary),
    chart(`record_${family.ranked_by}`, [...points, end, ...guides], `The record over time. It stands at ${summary}`),
  ];
}

function facetText(value) {
  return value == null ? "unknown" : String(value).replace(/^sha256:([0-9a-f]{12})[0-9a-f]+$/, "$1");
}

function facts(group) {
  const missing = group.missing_facets;
  return [
    h("dl", {}, Object.entries(group.facets).map(([name, value]) => [h("dt", {}, name), h("dd", {}, facetText(value))])),
    missing.length > 0 && h("p.notice", {}, `Its ${missing.join(" and ")} is unknown, so this run is a group of its own.`),
  ];
}

/** The facets that part two groups, as `kernelhouse compare` finds them: two unknowns do not agree. */
function differences(group, other) {
  // Two harnesses have different facets, which it would be idle to list.
  if (group.family !== other.family) return [{ name: "harness", here: group.family, there: other.family }];
  const [here, there] = [group.facets, other.facets];
  return Object.keys({ ...here, ...there })
    .filter((name) => (here[name] ?? null) !== (there[name] ?? null) || group.missing_facets.includes(name))
    .map((name) => ({ name, here: facetText(here[name]), there: facetText(there[name]) }));
}

function neighbourSection(group, neighbours) {
  const rows = neighbours
    .map((other) => ({ other, apart: differences(group, other) }))
    .sort((a, b) => a.apart.length - b.apart.length || naturally(a.other.title, b.other.title));
  const why = ({ name, here, there }) => h("p", {}, h("b", {}, name), ` is ${there} `, h("span.quiet", {}, `(here: ${here})`));
  const columns = [
    { title: "Group", kind: "prose", cell: ({ other }) => h("a", { href: linkTo({ ...chosen(), group: other.id }) }, other.title) },
    { title: "Runs", kind: "number", cell: ({ other }) => count(other.runs) },
    { title: "Kept apart because its", kind: "prose", cell: ({ apart }) => apart.map(why) },
  ];
  return [
    h("h3", {}, "Kept apart"),
    h("p.quiet", {}, "The same problem, measured in another way. Those times are not set beside these."),
    table(columns, rows, FIRST_ROWS / 2),
  ];
}
