// The verdicts and flags of the kernels that `kernelhouse evaluate` judged: a card for each run of each campaign.

const FAILURES = ["invalid", "wrong", "runtime_error", "timeout", "compile_error", "unjudged"];
const BROKEN_CLAIMS = ["not_correct", "slower"];

/** Failures, then claims that did not hold, then flagged speed-ups, and then the slowest. */
const worstKernelFirst = (a, b) =>
  placeAmong(FAILURES, a.verdict) - placeAmong(FAILURES, b.verdict) ||
  placeAmong(BROKEN_CLAIMS, a.claim) - placeAmong(BROKEN_CLAIMS, b.claim) ||
  b.flags.length - a.flags.length ||
  a.speedup - b.speedup;

function evaluatedKernels() {
  const runs = Map.groupBy(rowsOf("evaluated_kernels"), (row) => JSON.stringify([row.campaign, row.name]));
  if (!runs.size) return null;
  return [
    introduction(
      "Evaluated kernels",
      "Each was checked and timed beside its reference. Only a correct one has a speed-up, and its flags say what that rests on. ",
      code("kernelhouse show FILE"),
      " prints a kernel's code and errors, which this page leaves out.",
    ),
    h("div.stack", { id: "verdicts" }, [...runs.values()].map(verdictsCard)),
  ];
}

function verdictsCard(rows) {
  const [{ name, host, hardware, precision, atol, rtol, observed_at }] = rows;
  const tally = (words) => listed([...Map.groupBy(words, String)].map(([word, all]) => `${count(all.length)} ${word}`));
  const flags = rows.filter((row) => row.speedup).flatMap((row) => row.flags);
  const claimed = rows.filter((row) => row.claimed_correct);
  const columns = [
    wideColumn("Kernel", (row) => [
      groupLink(row.group, breakable(row.benchmark)),
      " · ",
      h("bdi", row.file.endsWith(`_sample_${row.sample_id}_kernel.py`) ? `sample ${row.sample_id}` : row.file),
      row.reason && remark(onLines(row.reason)),
    ]),
    plainColumn("Verdict", (row) => verdictTag(row.verdict)),
    numberColumn("Speed-up", (row) => row.speedup && times(row.speedup)),
    numberColumn("95% interval", (row) => row.speedup_low && `${times(row.speedup_low)} to ${times(row.speedup_high)}`),
    plainColumn("Flags", (row) => row.flags.map((flag) => tag(flag))),
    rows.some((row) => row.claim) && plainColumn("Author's claim", (row) => row.claim?.replaceAll("_", " ")),
  ];
  return card(
    h("bdi", name),
    quiet(present([host, hardware, precision, `atol ${atol}, rtol ${rtol}`, day(observed_at)]).join(" · ")),
    h(
      "p",
      `Of ${plural(rows.length, "kernel")}: ${tally(rows.map((row) => row.verdict.replace("_", " ")))}.`,
      flags.length > 0 && ` Flags on the speed-ups: ${tally(flags.map((flag) => `with ${flag}`))}.`,
      claimed.length > 0 &&
        ` Claims of a correct kernel that held: ${count(howMany(claimed, (row) => row.verdict === "correct"))} of ${count(claimed.length)}.`,
    ),
    table(columns, rows.toSorted(worstKernelFirst), FIRST_ROWS),
  );
}
