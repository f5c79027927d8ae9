// A table of one group's runs, with each one's findings, reruns and notes.

const FIRST_ROWS = 12;
const FIRST_WORST = 3;
const RERUNS_OF = Map.groupBy(
  REPLICATIONS.filter(({ ratio }) => ratio != null),
  ({ run }) => run,
);
const NOTES_OF = Map.groupBy(NOTES, ({ run }) => run);
const VERDICT_KINDS = {
  reproduced: "good",
  correct: "good",
  differs: "warning",
  "not-reproduced": "warning",
  slower: "warning",
  wrong: "warning",
  invalid: "warning",
};

const verdictTag = (verdict) => tag(verdict.replaceAll("_", " "), VERDICT_KINDS[verdict]);
const peakCell = (run) => run.peak_share != null && meter(run.peak_share, peakShare(run.peak_share));

/** A finding, a rerun that differs or a note that it was not reproduced: a tag for each that the run has. */
function doubtTags({ id, findings }) {
  const doubts = [
    findings?.map(({ code }) => code),
    RERUNS_OF.get(id)?.some(({ verdict }) => verdict === "differs") && "differs",
    NOTES_OF.get(id)?.some(({ kind }) => kind === "not-reproduced") && "note: not-reproduced",
  ];
  return distinct(present(doubts)).map((text) => tag(text, "warning"));
}

function runName(run) {
  const name = h("bdi", breakable(run.name ?? "unnamed"));
  return run.code_url ? h("a", { href: run.code_url }, name) : name;
}

function runTable(group, runs, { withIds = false } = {}) {
  const [leader, bound] = [leaderOf(group), boundOf(group)];
  const ratio = (run, other) =>
    run.rank && run.time_ns != null && other?.time_ns > 0 && times(run.time_ns / other.time_ns);
  const columns = [
    optionalNumberColumn("Rank", (run) => run.rank && count(run.rank)),
    {
      title: "Entrant",
      kind: "prose entrant",
      cell: (run) => [entrant(run), withIds && remark(run.external_id)],
    },
    { title: "Status", optional: true, cell: (run) => !run.rank && run.status },
    // Where times rank, a score is only that time in seconds.
    FAMILIES.get(group.family).ranked_by === "score" &&
      optionalNumberColumn(group.facets.unit ? "Rate" : "Score", (run) => scoreText(run.score, group)),
    optionalNumberColumn(group.suite_cases ? "Suite time" : "Time", (run) => duration(run.time_ns)),
    group.entrants > 1 && optionalNumberColumn("× leader", (run) => ratio(run, leader)),
    optionalNumberColumn("× bound", (run) => ratio(run, bound)),
    optionalNumberColumn(group.suite_cases ? "Suite throughput" : "Throughput", throughput),
    optionalNumberColumn("Of peak", peakCell),
    { title: "Date", optional: true, cell: (run) => day(run.observed_at) },
    { title: "Run", kind: "id", cell: (run) => run.id },
  ];
  return table(columns, runs, FIRST_ROWS);
}

function entrant(run) {
  const tagged = (label, ...text) => remark(label, " ", text);
  const rerun = ({ verdict, ratio, rerun_hardware, note }) =>
    tagged(verdictTag(verdict), `A rerun on ${rerun_hardware} took ${times(ratio)} this time. `, note);
  return [
    runName(run),
    run.commit_id && [" ", h("span.id", run.commit_id)],
    run.within_noise && tag("within noise"),
    !run.listed && tag("no longer listed"),
    run.is_sample && tag("sample"),
    run.findings?.map(({ code, detail }) => tagged(tag(code, "warning"), detail)),
    RERUNS_OF.get(run.id)?.map(rerun),
    NOTES_OF.get(run.id)?.map(({ kind, lines, noted_at }) =>
      tagged(tag(`note: ${kind}`, VERDICT_KINDS[kind]), onLines(lines), ` (${day(noted_at)})`),
    ),
  ];
}

/** The footnotes of a leaderboard. */
function runRemarks(runs) {
  const basis = DATA.vocabulary.interval_bases[runs[0].interval_basis];
  const remarks = [
    runs.some((run) => run.within_noise) &&
      `A time within noise ties with the leader's.${basis ? ` The leader's interval is ${basis}.` : ""}`,
    runs.some((run) => run.peak_share > 1) && DATA.vocabulary.caveats.past_peak,
  ];
  return present(remarks).map((text) => remark(text));
}
