// The Replications section: reruns against the published numbers, KernelBench's audit, and notes.

const AUDITS = rowsOf("audited_problems");
const NOTABLE_TF32_GAIN = 1.5;

function replicationsPage() {
  const checked = REPLICATIONS.filter(({ verdict }) => verdict !== "other_gpu");
  const key = (row) =>
    JSON.stringify([row.campaign, row.published_on, row.published_source === "kernelbench" && row.implementation]);
  const reruns = [...Map.groupBy(checked, key).values()].sort(
    (a, b) => a[0].bundled - b[0].bundled || b.length - a.length,
  );
  const elsewhere = distinct(REPLICATIONS.filter(({ verdict }) => verdict === "other_gpu").map(({ run }) => run));
  const onlyElsewhere = howMany(elsewhere, (run) => !RERUNS_OF.has(run));
  return [
    introduction(
      "Replications",
      "Each rerun is compared with the published run of the same problem and mode. The two are never ranked together, and the published run is unchanged.",
    ),
    checked.length
      ? h("div.panels", { id: "reruns" }, reruns.map(rerunCard))
      : nothing(
          "No published run has been rerun on its own GPU. `kernelhouse rerun kernelbench` times the references here.",
        ),
    onlyElsewhere > 0 &&
      quiet(`${plural(onlyElsewhere, "published run")} had a rerun only on another GPU, which gives no ratio.`),
    introduction("KernelBench's audit", "Can KernelBench's own check tell a right kernel from a wrong one?"),
    AUDITS.length
      ? auditCards()
      : nothing("No audit is loaded. `kernelhouse run --only kernelbench-local` loads the bundled one."),
    introduction("Notes", "What you have noted about runs. A note never changes a run's evidence or rank."),
    NOTES.length
      ? h("div.card", { id: "notes" }, notesTable())
      : nothing('`kernelhouse note RUN "text"` attaches a note to a run.'),
  ];
}

function rerunCard(rows) {
  const [first] = rows;
  const modes = distinct(rows.map(({ implementation }) => implementation));
  const counts = Object.entries(DATA.vocabulary.verdicts).map(([verdict, words]) => {
    const n = howMany(rows, (row) => row.verdict === verdict);
    return n > 0 && `${count(n)} ${words}`;
  });
  const summary = `Of ${plural(rows.length, "published run")}: ${listed(present(counts))}.`;
  const dots = rows.filter(({ ratio }) => ratio > 0).map((row) => ({ ...row, marked: row.verdict === "differs" }));
  const doubtfulFirst = (a, b) =>
    (a.verdict === "reproduced") - (b.verdict === "reproduced") || naturally(a.benchmark, b.benchmark);
  const columns = [
    wideColumn("Problem", (row) => [
      groupLink(row.group, breakable(row.benchmark)),
      modes.length > 1 && [" ", breakable(row.implementation)],
      remark(row.note),
    ]),
    plainColumn("Verdict", (row) => verdictTag(row.verdict)),
    numberColumn("Ratio", (row) => row.ratio && times(row.ratio)),
    numberColumn("Published", (row) => duration(row.published_ns)),
    numberColumn("Rerun", (row) => row.ratio && duration(row.rerun_ns)),
  ];
  const title = present([first.published_source, modes.length === 1 && modes[0]]).join(", ");
  return card(
    [title, tag(first.bundled ? "bundled" : "yours")],
    quiet(`Published on ${first.published_on}. Rerun on ${first.rerun_hardware}, ${day(first.rerun_at)}.`),
    h("p", summary),
    dots.length > 0 && [
      legend("Verdict", ["reproduced", "differs"]),
      chart(replicationChart(), dots, summary, levelsHeight(dots)),
    ],
    folded("The figures", () => table(columns, rows.toSorted(doubtfulFirst), FIRST_ROWS)),
  );
}

function weaknesses({ zeros_pass, ignores_inputs }) {
  return present([zeros_pass && "all zeros", ignores_inputs && "the output for other inputs"]);
}

function auditCards() {
  const weak = AUDITS.filter((audit) => weaknesses(audit).length);
  const gains = AUDITS.filter(({ tf32_speedup }) => tf32_speedup >= NOTABLE_TF32_GAIN);
  const problems = (audits) => distinct(audits.map(({ benchmark }) => benchmark)).length;
  const problem = wideColumn("Problem", (audit) => groupLink(audit.group, breakable(audit.benchmark)));
  const auditCard = (title, summary, columns, rows) =>
    card(title, quiet(summary), rows.length > 0 && table([problem, ...columns], rows, FIRST_ROWS));
  return h(
    "div.panels",
    { id: "audit" },
    auditCard(
      "A wrong kernel passes",
      `${count(problems(weak))} of ${plural(problems(AUDITS), "audited problem")}. A correct sample of these proves nothing.`,
      [
        proseColumn("The check passes", (audit) => listed(weaknesses(audit))),
        plainColumn("In", (audit) => audit.precision),
      ],
      weak,
    ),
    auditCard(
      "TF32 alone is a speed-up",
      `On ${plural(problems(gains), "problem")}, allowing TF32 makes the reference at least ${NOTABLE_TF32_GAIN}× as fast, with no new kernel.`,
      [numberColumn("Gain", (audit) => times(audit.tf32_speedup)), plainColumn("On", (audit) => audit.hardware)],
      gains,
    ),
  );
}

/** A warning if the audit found that a wrong kernel passes this group's problem, at the same code. */
function auditNotice({ benchmark, facets }) {
  const audit = AUDITS.find(
    (one) =>
      one.benchmark === benchmark &&
      one.code === facets.code &&
      one.precision === (facets.precision ?? "fp32") &&
      weaknesses(one).length,
  );
  return (
    audit &&
    h(
      "p.notice",
      `The audit found that KernelBench's check passes ${listed(weaknesses(audit))}, so a correct sample proves nothing.`,
    )
  );
}

function notesTable() {
  const columns = [
    proseColumn("Run", (note) => [
      groupLink(note.group, breakable(note.benchmark)),
      remark(h("bdi", note.name), ` ${note.run}`),
    ]),
    wideColumn("Note", (note) => [verdictTag(note.kind), " ", h("bdi", note.text)]),
    plainColumn("Date", (note) => day(note.noted_at)),
  ];
  return table(columns, NOTES, FIRST_ROWS);
}
