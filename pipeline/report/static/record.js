// One group's record: who held it and when, as a chart and as a table.

const RECORDS = Map.groupBy(rowsOf("records"), (record) => record.group);
const COVERAGE = new Map(rowsOf("coverage").map(({ benchmark, note }) => [benchmark, note]));

function recordSection(group) {
  const byScore = FAMILIES.get(group.family).ranked_by === "score";
  const value = (row) => (byScore ? row.score : row.time_ns);
  const result = (row) => present([byScore && scoreText(value(row), group), duration(row.time_ns)]).join(" · ");
  const plottable = (row) => (byScore ? value(row) != null : value(row) > 0);
  const point = (kind, row, at, undated) => ({
    kind,
    at,
    until: row.held_until,
    value: value(row),
    name: row.name ?? "unnamed",
    result: result(row),
    date: undated ? `first seen ${day(at)}` : day(at),
  });

  const leaders = (RECORDS.get(group.id) ?? []).filter(plottable).toReversed();
  const records = leaders.map((record) => point("record", record, record.held_from, record.undated));
  const others = group.held
    .filter((run) => run.rank && plottable(run) && !leaders.some((record) => record.run === run.id))
    .map((run) => point("run", run, run.observed_at ?? run.first_seen_at, !run.observed_at));
  const points = [...others, ...records];
  const dates = points.map(({ at }) => at).sort();
  const lines = (group.lines ?? []).filter(plottable).sort((a, b) => value(b) - value(a));
  // Runs of one day, with no reference line, have no history to draw.
  if (!records.length || (!lines.length && day(dates[0]) === day(dates.at(-1)))) return null;

  const current = records.at(-1);
  const values = [...points.map((p) => p.value), ...lines.map(value)];
  const crowded = (Math.max(...values) - Math.min(...values)) / 12;
  const guides = lines.map((line, i) => ({
    kind: "line",
    value: value(line),
    name: `${line.name} · ${duration(line.time_ns)}`,
    below: i > 0 && value(lines[i - 1]) - value(line) < crowded,
  }));
  const end = { kind: "end", at: dates.at(-1), value: current.value };
  const coverage = group.family === "sol_execbench_leaderboard" && COVERAGE.get(group.benchmark);
  const description = "The record over time. The table below has its holders.";
  const columns = [
    wideColumn("Held by", ({ name }) => h("bdi", name)),
    plainColumn("From", ({ date }) => date),
    plainColumn("Until", ({ until }) => day(until) || "now"),
    numberColumn("With", ({ result }) => result),
  ];
  return [
    h("h3", "The record"),
    quiet(`${current.result}, by `, h("bdi", current.name), ` (${current.date}). `, distanceFromBound(group)),
    chart(recordChart(byScore, values), [...points, end, ...guides], description),
    folded("Who held the record, and when", () => [
      table(columns, records.toReversed(), FIRST_ROWS),
      guides.length > 0 && remark(`The dashed lines: ${guides.map(({ name }) => name).join("; ")}.`),
    ]),
    coverage && remark(coverage),
  ];
}

function distanceFromBound(group) {
  const [leader, bound] = [leaderOf(group), boundOf(group)];
  return (
    leader?.time_ns &&
    bound &&
    `The leader takes ${times(leader.time_ns / bound.time_ns)} the bound of ${duration(bound.time_ns)}.`
  );
}
