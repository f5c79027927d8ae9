// The section of a user's own timings: each benchmark over its commits.

const TIMINGS = Map.groupBy(
  rowsOf("timings").sort((a, b) => a.moment - b.moment || a.step - b.step),
  (row) => row.group,
);
const FIRST_HISTORIES = 4;

const timingText = (row, group) =>
  row.status === "passed" ? duration(row.time_ns) || scoreText(row.score, group) : row.status;
const importText = (row) => row.commit_id ?? row.import_name;

function changeCell({ change, unit }) {
  if (change == null) return null;
  // Rates count the other way. One process cannot show less than 5%.
  const isWorse = (unit ? -change : change) > 0;
  return Math.abs(change) > 0.05
    ? tag(`${signedPercent(change)}, ${isWorse ? "slower" : "faster"}`, isWorse ? "warning" : "good")
    : signedPercent(change);
}

function timingsPage() {
  const about = introduction(
    "Your timings",
    "Each change is from the timing before it, and one past 5% is marked. ",
    code("kernelhouse check"),
    " also weighs the samples' spread before it calls one a regression.",
  );
  if (!TIMINGS.size)
    return [
      about,
      nothing(
        "None is imported. ",
        code("kernelhouse import timings.csv --name main --commit 3f9c2e1"),
        " adds yours.",
      ),
    ];
  const groups = [...TIMINGS.keys()]
    .map((id) => GROUPS.get(id))
    .sort((a, b) => naturally(a.benchmark, b.benchmark) || naturally(a.title, b.title));
  const latest = groups.flatMap((group) =>
    [...Map.groupBy(TIMINGS.get(group.id), (row) => row.variant).values()].map((rows) => ({ group, row: rows.at(-1) })),
  );
  const worsening = ({ row }) => (row.change == null ? -Infinity : row.unit ? -row.change : row.change);
  const columns = [
    {
      title: "Benchmark",
      kind: "prose wide",
      cell: ({ group, row }) => [
        groupLink(group.id, breakable(group.benchmark)),
        row.variant && [" · ", h("bdi", {}, row.variant)],
        h("p.remark", {}, group.title),
      ],
    },
    { title: "Latest", kind: "number", cell: ({ group, row }) => timingText(row, group) },
    { title: "Change", kind: "number", optional: true, cell: ({ row }) => changeCell(row) },
    { title: "Import", cell: ({ row }) => [h("bdi", {}, row.import_name), " ", h("span.id", {}, row.commit_id)] },
    { title: "Timings", kind: "number", cell: ({ row }) => count(row.step) },
  ];
  const histories = groups.filter((group) => TIMINGS.get(group.id).some(({ step }) => step > 1));
  const card = (group) =>
    h(
      "div.card",
      {},
      h("h3", {}, groupLink(group.id, breakable(group.benchmark))),
      quiet(group.title),
      timingHistory(group),
    );
  const cards = h("div.panels", { id: "histories" });
  return [
    about,
    h(
      "div.card",
      { id: "latest" },
      h("h3", {}, "The latest timings, worst change first"),
      table(
        columns,
        latest.sort((a, b) => worsening(b) - worsening(a) || 0),
        FIRST_ROWS / 2,
      ),
    ),
    histories.length > 0 && [
      h("h3", {}, "Over their commits"),
      cards,
      firstItems(cards, histories, card, FIRST_HISTORIES),
    ],
  ];
}

function timingHistory(group) {
  const rows = TIMINGS.get(group.id);
  const variants = distinct(rows.map(({ variant }) => variant)).slice(0, MOST_SERIES);
  const points = rows
    .filter((row) => row.status === "passed" && variants.includes(row.variant))
    .map((row) => ({
      at: `${row.moment} ${importText(row)}`,
      value: row.time_ns ?? row.score,
      series: variants.indexOf(row.variant),
      name: row.variant ?? row.import_name,
      result: timingText(row, group),
      where: `${importText(row)}, ${day(row.timed_at)}`,
    }));
  const columns = [
    {
      title: "Import",
      kind: "prose",
      cell: (row) => [h("bdi", {}, row.import_name), " ", h("span.id", {}, row.commit_id)],
    },
    { title: "Implementation", kind: "prose", optional: true, cell: (row) => row.variant },
    { title: group.facets.unit ? "Rate" : "Time", kind: "number", cell: (row) => timingText(row, group) },
    { title: "Change", kind: "number", optional: true, cell: changeCell },
    { title: "Samples", kind: "number", optional: true, cell: (row) => row.sample_count && count(row.sample_count) },
    { title: "Date", cell: (row) => day(row.timed_at) },
  ];
  return [
    rows.some(({ step }) => step > 1) && [
      variants.length > 1 &&
        seriesLegend(
          "Implementation",
          variants.map((name) => name ?? "unnamed"),
        ),
      chart(
        `history_${group.facets.unit ? "score" : "time"}`,
        points,
        "The timings, oldest first. The table below has the figures.",
        200,
      ),
    ],
    table(columns, rows.toReversed(), FIRST_ROWS / 2),
  ];
}
