// The section of a user's own timings: each benchmark over its commits.

const TIMINGS = Map.groupBy(
  rowsOf("timings").sort((a, b) => a.moment - b.moment || a.step - b.step),
  (row) => row.group,
);
const FIRST_HISTORIES = 4;

const timingText = (row, group) => row.trouble ?? (duration(row.time_ns) || scoreText(row.score, group));
const importText = (row) => row.commit_id ?? row.import_name;
/** Each name, and each implementation under it, has its own history. */
const historyOf = (row) => present([row.import_name, row.variant]).join(" · ");
const importCell = (row) => [h("bdi", row.import_name), " ", h("span.id", row.commit_id)];
const isGone = (row) => row.newly_missing != null;

function changeCell({ change }) {
  if (change == null) return null;
  // Under 5% may be noise between processes.
  return Math.abs(change) > 0.05
    ? tag(`${signedPercent(change)}, ${change > 0 ? "slower" : "faster"}`, change > 0 ? "warning" : "good")
    : signedPercent(change);
}

/** What became of a history's last timing, in words. */
function latestChange(row) {
  if (isGone(row)) {
    const since = row.missing_from ?? "the next import";
    return row.newly_missing ? tag(`missing from ${since}`, "warning") : `gone since ${since}`;
  }
  if (row.trouble === "now fails") return [tag("had a time, now fails:", "warning"), " ", onLines(row.failure)];
  return row.trouble ? onLines(row.failure) : changeCell(row);
}

/** Newly failed and missing benchmarks come first, then the slowdowns. */
function urgency(row) {
  if (row.trouble === "now fails" || row.newly_missing) return Number.MAX_VALUE;
  return isGone(row) ? -3 : (row.change ?? -2);
}

const mostUrgentFirst = (a, b) => urgency(b) - urgency(a);
/** The last timing of each of a group's histories. */
const latestOf = (group) => [...Map.groupBy(TIMINGS.get(group.id), historyOf).values()].map((rows) => rows.at(-1));

function timingsPage() {
  const about = introduction(
    "Your timings",
    "Each change is the change in time since the previous timing of the same name. Those over 5% are marked. ",
    code("kernelhouse check"),
    " also weighs the samples' spread before it calls one a regression.",
  );
  if (!TIMINGS.size)
    return [
      about,
      nothing("None is imported. `kernelhouse import timings.csv --name main --commit 3f9c2e1` adds yours."),
    ];
  const groups = [...TIMINGS.keys()]
    .map((id) => GROUPS.get(id))
    .sort((a, b) => naturally(a.benchmark, b.benchmark) || naturally(a.title, b.title));
  const latest = groups
    .flatMap((group) => latestOf(group).map((row) => ({ group, row })))
    .sort((a, b) => mostUrgentFirst(a.row, b.row));
  const columns = [
    wideColumn("Benchmark", ({ group, row }) => [
      groupLink(group.id, breakable(group.benchmark)),
      row.variant && [" · ", h("bdi", row.variant)],
      remark(group.title),
    ]),
    numberColumn("Latest", ({ group, row }) => (isGone(row) ? "missing" : timingText(row, group))),
    { title: "Change", kind: "prose", optional: true, cell: ({ row }) => latestChange(row) },
    plainColumn("Import", ({ row }) => importCell(row)),
    numberColumn("Timings", ({ row }) => count(row.step)),
  ];
  const histories = distinct(latest.map(({ group }) => group)).filter((group) =>
    TIMINGS.get(group.id).some(({ step }) => step > 1),
  );
  const historyCard = (group) =>
    card(groupLink(group.id, breakable(group.benchmark)), quiet(group.title), timingHistory(group));
  const cards = h("div.panels", { id: "histories" });
  return [
    about,
    h(
      "div.card",
      { id: "latest" },
      h("h3", "The latest timings, worst change first"),
      table(columns, latest, FIRST_ROWS / 2),
    ),
    histories.length > 0 && [
      h("h3", "Over their commits, worst change first"),
      cards,
      firstItems(cards, histories, historyCard, FIRST_HISTORIES),
    ],
  ];
}

function timingHistory(group) {
  const rows = TIMINGS.get(group.id);
  const passed = rows.filter((row) => row.status === "passed");
  const timed = new Set(passed.map(historyOf));
  const histories = latestOf(group)
    .sort(mostUrgentFirst)
    .map(historyOf)
    .filter((name) => timed.has(name));
  const [drawn, leftOut] = [histories.slice(0, MOST_SERIES), histories.slice(MOST_SERIES)].map((names) =>
    names.sort(naturally),
  );
  const points = passed
    .filter((row) => drawn.includes(historyOf(row)))
    .map((row) => ({
      at: `${row.moment} ${importText(row)}`,
      value: row.time_ns ?? row.score,
      series: drawn.indexOf(historyOf(row)),
      name: historyOf(row),
      result: timingText(row, group),
      where: `${importText(row)}, ${day(row.timed_at)}`,
    }));
  const newestFirst = rows
    .toReversed()
    .sort((a, b) => b.moment - a.moment || naturally(b.timed_at, a.timed_at) || mostUrgentFirst(a, b));
  const columns = [
    wideColumn("Import", importCell),
    { title: "Implementation", kind: "prose", optional: true, cell: (row) => row.variant },
    numberColumn(group.facets.unit ? "Rate" : "Time", (row) => timingText(row, group)),
    optionalNumberColumn("Change", changeCell),
    optionalNumberColumn("Samples", (row) => row.sample_count && count(row.sample_count)),
    plainColumn("Date", (row) => day(row.timed_at)),
  ];
  return [
    rows.some(({ step }) => step > 1) && [
      drawn.length > 1 && legend("Name", drawn),
      chart(
        historyChart(group.facets.unit),
        points,
        "The timings, oldest first. The table below has the figures.",
        200,
      ),
      leftOut.length > 0 &&
        remark(
          `The chart draws ${drawn.length} of ${histories.length} histories, those with the worst latest change. `,
          `Only the table has ${listed(leftOut)}.`,
        ),
    ],
    table(columns, newestFirst, FIRST_ROWS / 2),
  ];
}
