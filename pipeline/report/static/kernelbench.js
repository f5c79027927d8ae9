// The KernelBench section: the fast_p curves of evaluations, and eager against compiled on each host.

const SAMPLE_REMARKS = Map.groupBy(rowsOf("sample_remarks"), (row) => row.evaluation_id);

function kernelBenchPage() {
  const hosts = Map.groupBy(rowsOf("compile_speedups"), (row) => JSON.stringify([row.users_own, row.host, row.mode]));
  const evaluations = rowsOf("evaluations");
  return [
    evaluatedKernels(),
    introduction(
      "Eager against compiled",
      "Each dot is one problem on one host. Right of 1×, compiling is faster. The band is a level's middle half, and the bar its median. ",
      "Two times tie if their intervals allow it, and always within 5%.",
    ),
    hosts.size
      ? h("div.panels", { id: "hosts" }, [...hosts.values()].map(hostCard))
      : nothing("No host has both eager and compiled timings. `kernelhouse run --only kernelbench` fetches some."),
    introduction(
      "Scores",
      "fast_p is the share of a level's problems whose sample 0 is correct and over p times as fast as a baseline of the same host, GPU, ",
      "revision and precision. Every rate is over all the level's problems, and a missing or unjudged one counts as a failure.",
    ),
    evaluations.length
      ? h("div.panels", { id: "evaluations" }, evaluations.map(evaluationCard))
      : nothing("None is imported. `kernelhouse import runs/` adds yours."),
  ];
}

function hostCard(rows) {
  const [{ host, mode, users_own }] = rows;
  const sorted = rows.toSorted((a, b) => a.ratio - b.ratio);
  const middle = (sorted.length - 1) / 2;
  const median = (sorted[Math.floor(middle)].ratio + sorted[Math.ceil(middle)].ratio) / 2;
  const [faster, tie, slower] = ["faster", "tie", "slower"].map((verdict) =>
    count(howMany(rows, (row) => row.verdict === verdict)),
  );
  const summary =
    `Of ${plural(rows.length, "problem")}, ${mode} is faster on ${faster}, ties on ${tie} and is slower on ${slower}. ` +
    `Median ${times(median)}, from ${times(sorted[0].ratio)} to ${times(sorted.at(-1).ratio)}.`;
  const problem = (row) => groupLink(row.group, breakable(row.benchmark));
  const doubted = sorted.filter((row) => row.findings);
  const dots = rows.map((row) => ({ ...row, marked: Boolean(row.findings) }));
  const worstFirst = ["slower", "tie", "faster"].flatMap((verdict) => sorted.filter((row) => row.verdict === verdict));
  const doubtedList = h("ul.remark.doubted");
  const doubt = (row) =>
    h(
      "li",
      problem(row),
      row.findings.split(" ").map((finding) => tag(finding, "warning")),
    );
  const columns = [
    proseColumn("Problem", problem),
    numberColumn("Speed-up", (row) => times(row.ratio)),
    plainColumn("Verdict", (row) => verdictTag(row.verdict)),
    numberColumn("Eager", (row) => duration(row.eager_ns)),
    numberColumn("Compiled", (row) => duration(row.compiled_ns)),
  ];
  return card(
    [host, users_own && tag("yours")],
    quiet(summary),
    doubted.length > 0 && legend("Problems", ["with no finding", "with a finding"]),
    chart(compileChart(), dots, summary, levelsHeight(rows)),
    doubtedList,
    firstItems(doubtedList, doubted, doubt, FIRST_WORST),
    table(columns, worstFirst, FIRST_WORST),
  );
}

const levelsHeight = (rows) => 60 + 65 * distinct(rows.map(({ level }) => level)).length;

function evaluationCard(evaluation) {
  const { name, level, host, gpus, precision, revision, samples, problems, level_problems, missing, scores } =
    evaluation;
  const conditions = [
    [host, ...(evaluation.method === "imported" ? gpus : [evaluation.method])].join(", "),
    `precision ${precision ?? "undeclared"}`,
    revision && `revision ${revision.slice(0, 12)}`,
  ];
  return card(
    [h("bdi", name), level ? `, level ${level}` : ", your own references"],
    quiet(present(conditions).join(" · ")),
    h(
      "p",
      `Of the level's ${plural(level_problems, "problem")}, ${percent(evaluation.compile_rate)} compiled and ${percent(evaluation.correct_rate)} are correct`,
      missing > 0 && `; ${count(missing)} ${missing === 1 ? "is" : "are"} missing`,
      `. It has ${plural(samples, "sample")} of ${plural(problems, "problem")}.`,
    ),
    scores.length ? scoreFigures(name, scores) : h("p.notice", evaluation.why_no_speedup),
    SAMPLE_REMARKS.get(evaluation.evaluation_id)?.map(({ text }) => remark(text)),
    evaluation.suspect_samples && suspectsTable(evaluation.suspect_samples),
  );
}

function suspectsTable(samples) {
  const columns = [
    plainColumn("Suspect sample", (row) => groupLink(row.group, `Problem ${row.problem_id}`)),
    plainColumn("Why", (row) => tag(row.suspect, "warning")),
    optionalNumberColumn("Speed-up", (row) => row.speedup && times(row.speedup)),
    { title: "Over", optional: true, cell: (row) => row.speedup && row.baseline },
  ];
  return h("div.suspects", table(columns, samples, FIRST_WORST));
}

function scoreFigures(name, scores) {
  const line = (score, label, prefix) => ({
    label,
    shares: [0, 1, 2].map((p) => score[`${prefix}fast_${p}`]),
    geomean: score[`${prefix}geomean_speedup`],
  });
  const lines = scores.map((score) => [
    line(score, score.baseline, ""),
    score.suspects > 0 && line(score, `… without ${plural(score.suspects, "suspect")}`, "trusted_"),
  ]);
  const columns = [
    proseColumn("Baseline", ({ label }) => label),
    [0, 1, 2].map((p) => numberColumn(`fast_${p}`, ({ shares }) => percent(shares[p]))),
    numberColumn("Geomean", ({ geomean }) => (geomean ? times(geomean) : "–")),
  ];
  return [
    legend("Baseline", scores.map(({ baseline }) => baseline).sort()),
    chart(fastPChart(), scores, `fast_p of ${name}. The table below has the figures.`),
    table(columns, present(lines)),
    scores.some(({ suspects }) => suspects) && remark("A dashed curve counts suspect samples as failures."),
  ];
}
