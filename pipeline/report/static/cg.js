// The CG section: one campaign's losses, and the speed-ups of one solver in one configuration.

// The parts of case and configuration names, in words.
const WORDS = new Map(
  Object.entries({
    poisson: "Poisson",
    scaled: "scaled Poisson",
    none: "no preconditioner",
    jacobi: "Jacobi preconditioner",
    prepared: "solve only",
    api: "setup and solve",
    session: "workspace reused",
    fused0: "separate vector loops",
    fused1: "fused vector loops",
    host: "host execution mode",
    device: "device execution mode",
    release: "plain build",
    blas: "BLAS build",
    openmp: "OpenMP build",
    standard: "standard CG",
    explicit: "explicit residual",
    large: "large sizes",
  }),
);
const SOLVERS = { "native-blas": "CG with BLAS", "native-pcg": "Preconditioned CG", "cuda-cublas": "CG with cuBLAS" };
const inWords = (part) => WORDS.get(part) ?? part;
const WORK_SHAPES = { same: "circle", differs: "triangle", unknown: "square" };

const setupOf = (row) => `${row.candidate} in ${row.configuration}`;
// Both projects have a solver named `native`, so say whose it is.
const authorOf = ({ evidence }) => (evidence === "controlled" ? "kernelhouse" : "cgpy");
const isBehind = (row) => row.speedup < 1;
const CG_VERDICTS = ["slower", "tie", "faster"];
const worstSpeedupFirst = (a, b) =>
  CG_VERDICTS.indexOf(a.verdict) - CG_VERDICTS.indexOf(b.verdict) || a.speedup - b.speedup;
const lossesOf = (rows) => rows.filter(isBehind).sort(worstSpeedupFirst);

function behindText(rows) {
  const losses = lossesOf(rows);
  if (!losses.length) return "";
  return ` (behind in ${count(losses.length)} of ${plural(rows.length, "comparison")}, at worst ${times(losses[0].speedup)})`;
}

function campaignLabel(rows) {
  const [{ host, observed_at, evidence, is_sample, campaign }] = rows;
  const about = [
    `${authorOf(rows[0])}'s solvers`,
    host,
    day(observed_at),
    evidence,
    is_sample && "sample",
    /^[0-9a-f]{16}/.test(campaign) && campaign.slice(0, 8),
  ];
  return present(about).join(", ") + behindText(rows);
}

/** Each setup in words. Where two would read the same, add the parts of their names that differ. */
function setupLabels(setups) {
  const words = (rows) => {
    const [{ device, threads, preconditioner, scope, refresh }] = rows;
    const cases = distinct(rows.map(({ case_name }) => case_name.split("-")[0]));
    const about = [
      cases.length > 2 ? `${cases.length} kinds of matrix` : `${listed(cases.map(inWords))} matrices`,
      inWords(preconditioner),
      inWords(scope),
      device === "cpu" && threads && plural(threads, "thread"),
      refresh != null && refresh !== 50 && (refresh ? `restart every ${refresh} steps` : "no periodic restart"),
    ];
    return present(about).join(", ");
  };
  const labels = new Map();
  for (const alike of Map.groupBy(
    setups.values(),
    (rows) => `${rows[0].candidate} ${rows[0].device} ${words(rows)}`,
  ).values()) {
    const parts = alike.map(([{ configuration }]) => configuration.split("-"));
    alike.forEach((rows, i) => {
      const own = parts[i].filter((part) => !parts.every((other) => other.includes(part)));
      labels.set(
        setupOf(rows[0]),
        [words(rows), ...own.map(inWords)].join(", ").replace(/^./, (c) => c.toUpperCase()),
      );
    });
  }
  return labels;
}

function cgPage(state) {
  const campaigns = Map.groupBy(rowsOf("cg_speedups"), (row) => row.campaign);
  const about = introduction(
    "Conjugate-gradient solvers",
    "Each speed-up divides two times of one case, taken in turns by one harness on one host. Campaigns are never pooled, so you see one at a time.",
  );
  if (!campaigns.size)
    return [about, nothing("No CG results are loaded. `kernelhouse bench` times the solvers on this machine.")];

  const campaign = state.campaign ?? campaigns.keys().next().value;
  const campaignMenu = menu(
    "campaign",
    "Campaign",
    [...campaigns].map(([id, rows]) => [id, campaignLabel(rows)]),
    campaign,
    { setup: "" },
  );
  if (!campaigns.has(campaign))
    return [about, h("div.choices", campaignMenu), notHere("campaign", campaign, "Choose one above.")];

  const setups = Map.groupBy(campaigns.get(campaign), setupOf);
  const labels = setupLabels(setups);
  const setup = state.setup ?? setups.keys().next().value;
  const options = [...setups].map(([id, rows]) => [id, labels.get(id) + behindText(rows), solverText(rows[0])]);
  // The link names the campaign too, since a later page may open on another.
  const setupMenu = menu("setup", "Solver and configuration", options, setup, { campaign });
  const [worst] = lossesOf(campaigns.get(campaign));
  return [
    about,
    h("div.choices", campaignMenu, setupMenu),
    worst?.verdict === "slower" &&
      h(
        "p.notice",
        `This campaign's worst loss is ${times(worst.speedup)}, to ${worst.peer} on ${worst.case_name}, by `,
        setupLink(worst, labels),
        ".",
      ),
    h(
      "div.stack",
      setups.has(setup)
        ? setupCard(setups.get(setup), labels.get(setup))
        : notHere("configuration", setup, "Choose one above."),
      lossesCard(
        campaigns.get(campaign),
        labels,
        [...campaigns].filter(([id]) => id !== campaign),
      ),
    ),
  ];
}

const solverText = ({ candidate, device }) =>
  `${SOLVERS[candidate] ?? "CG"} on the ${device === "cpu" ? "CPU" : "GPU"} (${candidate})`;

const setupLink = (row, labels) =>
  link({ view: "cg", campaign: row.campaign, setup: setupOf(row) }, `${solverText(row)}: ${labels.get(setupOf(row))}`);

const SPEEDUP_COLUMNS = [
  plainColumn("Case", (row) => groupLink(row.group, row.case_name)),
  plainColumn("Peer", (row) => row.peer),
  numberColumn("Speed-up", (row) => h("b", times(row.speedup))),
  plainColumn("Verdict", (row) => verdictTag(row.verdict)),
  numberColumn("Interval", (row) => `${times(row.speedup_low)} to ${times(row.speedup_high)}`),
];

function setupCard(rows, label) {
  const [{ candidate, hardware, evidence, configuration }] = rows;
  const title = `${authorOf(rows[0])}'s ${candidate} against its peers, on ${hardware ?? "unnamed hardware"}`;
  const work = (row) => (row.work === "same" ? "same" : [tag(row.work, "warning"), ` ${row.peer_counts}`]);
  const columns = [
    SPEEDUP_COLUMNS,
    numberColumn("Solver's time", (row) => duration(row.latency_ns)),
    numberColumn("Peer's time", (row) => duration(row.peer_latency_ns)),
    numberColumn("Solver's work", (row) => row.counts),
    plainColumn("Peer's work", work),
  ];
  return h(
    "div.card",
    { id: "cg-results" },
    h("h3", title),
    h("p", label, " ", h("span.id", configuration)),
    quiet(
      evidence === "controlled" ? "Measured by kernelhouse's harness. " : "As its authors reported it. ",
      "A speed-up is the peer's time over the solver's, and a line is the interval. Work is iterations / matrix products / restarts.",
    ),
    legend("Peer", distinct(rows.map(({ peer }) => peer)).sort()),
    legend("Work", Object.keys(WORK_SHAPES), Object.values(WORK_SHAPES)),
    chart(cgChart(WORK_SHAPES), rows, `${title}. The table below has the figures.`, 20 * rows.length + 80),
    table(columns, rows.toSorted(worstSpeedupFirst)),
  );
}

function lossesCard(rows, labels, otherCampaigns) {
  const behind = lossesOf(rows);
  const losses = howMany(behind, (row) => row.verdict === "slower");
  const setup = (row) => setupLink(row, labels);
  const summary = behind.length
    ? `A solver of ${authorOf(rows[0])}'s is behind its peer in ${count(behind.length)} of this campaign's ${plural(rows.length, "comparison")}: ` +
      `${count(losses)} slower, and ${count(behind.length - losses)} within noise.`
    : `No solver of ${authorOf(rows[0])}'s is behind its peer in this campaign's ${plural(rows.length, "comparison")}.`;
  return h(
    "div.card",
    { id: "cg-losses" },
    h("h3", "Where it loses, worst first"),
    quiet(summary),
    behind.length > 0 && table([SPEEDUP_COLUMNS, wideColumn("Solver and configuration", setup)], behind, FIRST_ROWS),
    otherCampaigns.map(
      ([campaign, theirs]) =>
        theirs.some(isBehind) && quiet("Also in ", link({ view: "cg", campaign }, campaignLabel(theirs))),
    ),
  );
}
