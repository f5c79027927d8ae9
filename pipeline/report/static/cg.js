// The CG speed-ups of one solver, in one configuration of one campaign.

const CAMPAIGNS = Map.groupBy(rowsOf("cg_speedups"), (row) => row.campaign);

/** Offer the keys of `choices` in a select, and return the rows of the one that is chosen, or of the first. */
function offer(id, choices, wanted, label) {
  const key = choices.has(wanted) ? wanted : choices.keys().next().value;
  fill(byId(id), [...choices].map(([value, rows]) => new Option(label(rows), value, false, value === key)));
  return choices.get(key);
}

function campaignLabel([{ host, observed_at, evidence, is_sample, campaign }]) {
  const about = present([day(observed_at), evidence, is_sample && "sample", /^[0-9a-f]{16}/.test(campaign) && campaign.slice(0, 8)]);
  return `${host} (${about.join(", ")})`;
}

function showCg(state) {
  if (!CAMPAIGNS.size) return;
  const campaign = offer("campaign", CAMPAIGNS, state.campaign, campaignLabel);
  const setups = Map.groupBy(campaign, (row) => `${row.candidate} in ${row.configuration}`);
  const rows = offer("setup", setups, state.setup, ([row]) => `${row.candidate} in ${row.configuration}`);
  byId("campaign").oninput = () => choose({ campaign: byId("campaign").value });
  byId("setup").oninput = () => choose({ campaign: byId("campaign").value, setup: byId("setup").value });

  const [{ candidate, hardware, evidence }] = rows;
  const title = `${candidate} against its peers, on ${hardware ?? "unnamed hardware"}`;
  const work = (row) => (row.work === "same" ? "same" : [h("span.tag.warning", {}, row.work), ` ${row.peer_counts}`]);
  const columns = [
    { title: "Case", cell: (row) => h("a", { href: linkTo({ group: row.group }) }, row.case_name) },
    { title: "Peer", cell: (row) => row.peer },
    { title: "Speed-up", kind: "number", cell: (row) => h("b", {}, times(row.speedup)) },
    { title: "Interval", kind: "number", cell: (row) => `${times(row.speedup_low)} to ${times(row.speedup_high)}` },
    { title: "Solver's time", kind: "number", cell: (row) => duration(row.latency_ns) },
    { title: "Peer's time", kind: "number", cell: (row) => duration(row.peer_latency_ns) },
    { title: "Solver's work", kind: "number", cell: (row) => row.counts },
    { title: "Peer's work", cell: work },
  ];
  fill(
    byId("cg-results"),
    h("h3", {}, title),
    h(
      "p.quiet",
      {},
      evidence === "controlled" ? "Measured by kernelhouse's harness. " : "As its authors reported it. ",
      "Right of 1×, the solver is faster; a line is the interval. Work is iterations / matrix products / restarts.",
    ),
    chart("cg_speedups", rows, `${title}. The table below has the figures.`, { height: 20 * rows.length + 20 }),
    table(columns, rows),
  );
}
