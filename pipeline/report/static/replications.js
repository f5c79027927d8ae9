// The Replications section: reruns against the published numbers, KernelBench's audit, and notes.

const AUDITS = new Map(rowsOf("audited_problems").map((audit) => [audit.group, audit]));
/** Each thing that an audit found, with that audit's columns. */
const AUDIT_REMARKS = rowsOf("audit_remarks").map((row) => ({ ...AUDITS.get(row.group), ...row }));
const RERUN_VERDICTS = ["differs", "other_code", "reproduced", "other_gpu"];
const PROBLEM_FILTER = searchBox("q", "Problem", "Such as softmax or 2/66");
const RERUN_FILTERS = h("div.choices");

const distanceFromOne = ({ ratio }) => Math.abs(Math.log(ratio ?? 1));
const worstRerunFirst = (a, b) =>
  placeAmong(RERUN_VERDICTS, a.verdict) - placeAmong(RERUN_VERDICTS, b.verdict) ||
  distanceFromOne(b) - distanceFromOne(a) ||
  naturally(a.benchmark, b.benchmark);

/** As `matches`, but a word that names a run must name this row's. If a limit left out its group, only its name is known. */
function matchesRow({ group: id, run, benchmark }, word) {
  if (!GROUPS.has(id)) return squashed(benchmark).includes(squashed(word.typed));
  return matches(GROUPS.get(id), { ...word, run: word.run && ((one) => (!run || one.id === run) && word.run(one)) });
}

function replicationsPage({ q = "", verdict = "" }) {
  const words = parseSearch(q);
  const isAsked = (row) => words.every((word) => matchesRow(row, word));
  const asked = REPLICATIONS.filter(isAsked);
  const shown = asked.filter((row) => (verdict ? row.verdict === verdict : row.verdict !== "other_gpu"));
  const key = (row) =>
    JSON.stringify([row.campaign, row.published_on, row.published_source === "kernelbench" && row.implementation]);
  const reruns = [...Map.groupBy(shown, key).values()].sort(
    (a, b) => a[0].bundled - b[0].bundled || b.length - a.length,
  );
  const onlyElsewhere = howMany([...Map.groupBy(asked, ({ run }) => run).values()], (rows) =>
    rows.every((row) => row.verdict === "other_gpu"),
  );
  const cards = reruns.map((rows) => rerunCard(rows, q || verdict));
  const audited = AUDIT_REMARKS.filter(isAsked);
  const notes = NOTES.filter(isAsked);
  const noMatch = (noun, ...filters) =>
    notHere(`${noun} that matches`, present(filters).join(", "), link({ view: "replications" }, "Show all"));

  if (PROBLEM_FILTER.control.value !== q) PROBLEM_FILTER.control.value = q;
  const verdicts = RERUN_VERDICTS.map((one) => [one, DATA.vocabulary.verdicts[one]]);
  fill(RERUN_FILTERS, PROBLEM_FILTER, menu("verdict", "Verdict", [["", "Any on the same GPU"], ...verdicts], verdict));
  return [
    introduction(
      "Replications",
      "Each rerun is compared with the published run of the same problem and mode. The two are never ranked together, and the published run is unchanged.",
    ),
    RERUN_FILTERS,
    shown.length
      ? h("div.panels", { id: "reruns" }, cards)
      : q || verdict
        ? noMatch("rerun", q, verdict)
        : nothing(
            "No published run has been rerun on its own GPU. `kernelhouse rerun kernelbench` times the references here.",
          ),
    !verdict &&
      onlyElsewhere > 0 &&
      quiet(
        link({ view: "replications", q, verdict: "other_gpu" }, plural(onlyElsewhere, "published run")),
        " had a rerun only on another GPU, which gives no ratio.",
      ),
    introduction("KernelBench's audit", "Can KernelBench's own check tell a right kernel from a wrong one?"),
    audited.length
      ? auditCards(audited)
      : AUDITS.size
        ? noMatch("audit", q)
        : nothing("No audit is loaded. `kernelhouse run --only kernelbench-local` loads the bundled one."),
    introduction("Notes", "What you have noted about runs. A note never changes a run's evidence or rank."),
    notes.length
      ? h("div.card", { id: "notes" }, notesTable(notes))
      : NOTES.length
        ? noMatch("note", q)
        : nothing('`kernelhouse note RUN "text"` attaches a note to a run.'),
  ];
}

function rerunTally(rows) {
  const counts = RERUN_VERDICTS.map((verdict) => {
    const n = howMany(rows, (row) => row.verdict === verdict);
    return n > 0 && `${count(n)} ${DATA.vocabulary.verdicts[verdict]}`;
  });
  return listed(present(counts));
}

function rerunCard(rows, isFiltered) {
  const [first] = rows;
  const modes = distinct(rows.map(({ implementation }) => implementation));
  const summary = `Of ${plural(rows.length, isFiltered ? "matching run" : "published run")}: ${rerunTally(rows)}.`;
  const dots = rows.filter(({ ratio }) => ratio > 0).map((row) => ({ ...row, marked: row.verdict === "differs" }));
  const columns = [
    wideColumn("Problem", (row) => [
      groupLink(row.group, breakable(row.benchmark)),
      modes.length > 1 && [" ", breakable(row.implementation)],
      remark(row.note),
    ]),
    plainColumn("Verdict", (row) => verdictTag(row.verdict)),
    optionalNumberColumn("Ratio", (row) => row.ratio && times(row.ratio)),
    numberColumn("Published", (row) => duration(row.published_ns)),
    optionalNumberColumn("Rerun", (row) => row.ratio && duration(row.rerun_ns)),
  ];
  const title = present([first.published_source, modes.length === 1 && modes[0]]).join(", ");
  return card(
    [title, tag(first.bundled ? "bundled" : "yours")],
    quiet(
      `Published on ${first.published_on}. `,
      `Rerun on ${first.rerun_hardware} (${first.rerun_hosts}), ${day(first.rerun_at)}.`,
    ),
    h("p", summary),
    dots.length > 1 && [
      legend("Verdict", ["reproduced", "differs"]),
      chart(replicationChart(), dots, summary, levelsHeight(dots)),
    ],
    table(columns, rows.toSorted(worstRerunFirst), FIRST_WORST),
  );
}

function auditCards(remarks) {
  const problems = (rows) => distinct(rows.map(({ benchmark }) => benchmark)).length;
  const problem = wideColumn("Problem", (row) => groupLink(row.group, breakable(row.benchmark)));
  const found = proseColumn("Found", (row) => `${row.found}, in ${row.precision}`);
  const auditCard = (kind, title, columns, worstFirst) => {
    const rows = remarks.filter((row) => row.kind === kind).sort(worstFirst);
    const summary = `${count(problems(rows))} of ${plural(problems(remarks), "audited problem")}`;
    return h(
      "div.card",
      { id: `audit-${kind}` },
      h("h3", title),
      quiet(summary, rows.length > 0 && `. On each, ${rows[0].so}`, "."),
      rows.length > 0 && table([problem, columns], rows, FIRST_ROWS),
    );
  };
  return h(
    "div.panels",
    { id: "audit" },
    auditCard("weak", "A wrong kernel passes", found, (a, b) => b.zeros_pass - a.zeros_pass),
    h(
      "div.stack",
      auditCard("unrepeatable", "The reference does not repeat", found, () => 0),
      auditCard(
        "tf32_gains",
        `TF32 alone gains over ${DATA.vocabulary.notable_tf32_gain}×`,
        [numberColumn("Gain", (row) => times(row.tf32_speedup)), plainColumn("On", (row) => row.hardware)],
        (a, b) => b.tf32_speedup - a.tf32_speedup,
      ),
    ),
  );
}

/** What the audit found about this group's code, and what the reruns of its problem found. */
function auditNotice(group) {
  const { benchmark, facets } = group;
  const audited = AUDIT_REMARKS.filter((row) => row.benchmark === benchmark && row.code === facets.code);
  const sentence = ({ kind, precision, hardware, found, so }) =>
    h(
      so ? "p.notice" : "p.quiet",
      kind.startsWith("tf32") && hardware ? `On ${hardware}, ` : `The audit found that, in ${precision}, `,
      found,
      so && `, so ${so}`,
      ".",
    );
  const ofOtherCode = !audited.length && AUDIT_REMARKS.find((row) => row.benchmark === benchmark);
  return h(
    "div.checks",
    audited.sort((a, b) => !a.so - !b.so).map(sentence),
    ofOtherCode &&
      quiet(
        facets.code
          ? "This version of the problem was not audited. "
          : "This group's version of the problem is unknown. ",
        groupLink(ofOtherCode.group, "See the one that was audited"),
        ".",
      ),
    problemReruns(group),
  );
}

/** A published group's own reruns. For any other group of the problem, those of the published runs. */
function problemReruns(group) {
  const isOwn = (row) => row.group === group.id;
  const rows = REPLICATIONS.filter(
    (row) => row.benchmark === group.benchmark && group.source.replace(/-local$/, "") === row.published_source,
  );
  const checked = rows.filter((row) => row.verdict !== "other_gpu").sort(worstRerunFirst);
  const line = (row) =>
    h(
      "li.quiet",
      verdictTag(row.verdict),
      ` ${row.implementation}, published on `,
      isOwn(row) ? row.published_on : groupLink(row.group, row.published_on),
      row.ratio ? `: a rerun took ${times(row.ratio)} its time.` : `. ${row.note}`,
    );
  const shown = checked.some(isOwn) ? checked.filter(isOwn) : checked;
  const list = h("ul", { ariaLabel: "Reruns" });
  const onlyElsewhere = rows.some(isOwn) && !checked.some(isOwn);
  return [
    onlyElsewhere && quiet("These times had a rerun only on another GPU, which gives no ratio."),
    list,
    firstItems(list, shown, line, FIRST_WORST),
  ];
}

function notesTable(notes) {
  const columns = [
    proseColumn("Run", (note) => [
      groupLink(note.group, breakable(note.benchmark)),
      remark(h("bdi", note.name), ` ${note.run}`),
    ]),
    wideColumn("Note", (note) => [verdictTag(note.kind), " ", onLines(note.lines)]),
    plainColumn("Date", (note) => day(note.noted_at)),
  ];
  const doubtsFirst = (a, b) => (b.kind === "not-reproduced") - (a.kind === "not-reproduced");
  return table(columns, notes.toSorted(doubtsFirst), FIRST_ROWS);
}
