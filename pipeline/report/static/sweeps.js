// A sweep is one problem at several sizes, all else being the same. Each size is a group of its own.

// The facets that say which size was run, or that are digests which include it.
const SIZE_FACETS = ["case", "axes", "shape", "workload", "comparison_key"];

const sizesOf = (group) =>
  Object.entries(group.axes ?? {}).filter(([name, size]) => name !== "seed" && Number.isFinite(size));
/** A problem's name, without a size at its end, as in `gemm 512x512x512`. */
const sweptName = (group) => group.benchmark.replace(/[ -]\d+(x\d+)*$/, "");

/** The sweeps among these groups. Sources take turns, each with its largest first. */
function sweepsOf(groups) {
  const conditions = (group) => Object.entries(group.facets).filter(([name]) => !SIZE_FACETS.includes(name));
  const key = (group) =>
    JSON.stringify([group.family, group.source, sweptName(group), group.device, group.dtype, conditions(group)]);
  const timed = groups.filter((group) => leaderOf(group).time_ns > 0);
  const sweeps = present([...Map.groupBy(timed, key).values()].map(sweep)).sort((a, b) => b.runs - a.runs);
  const bySource = [...Map.groupBy(sweeps, ({ first }) => originOf(first)).values()];
  return bySource
    .flatMap((own) => own.map((one, turn) => ({ one, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ one }) => one);
}

function sweep(groups) {
  const [first] = groups;
  const varying = distinct(groups.flatMap((group) => sizesOf(group).map(([name]) => name))).filter((name) =>
    groups.some((group) => group.axes?.[name] !== first.axes?.[name]),
  );
  const [axis, sizeOf] = sizeAxis(groups, varying);
  // Two groups at one size would look like rivals, so only the one with most runs is drawn.
  const bySize = Map.groupBy(
    groups.filter((group) => sizeOf(group) > 0),
    sizeOf,
  );
  const steps = [...bySize].map(([size, [group]]) => ({ size, group })).sort((a, b) => a.size - b.size);
  if (steps.length < 2) return null;
  return {
    first,
    varying,
    axis,
    steps,
    leftOut: groups.length - steps.length,
    runs: total(steps, ({ group }) => group.entrants),
  };
}

/** The name and the measure of a sweep's size: the axis that varies, or if several do, the work that limits it. */
function sizeAxis(groups, varying) {
  const byMemory = groups.every((group) => leaderOf(group).limited_by === "memory");
  if (varying.length > 1 && !byMemory && groups.every(({ flops }) => flops)) return ["FLOPs", ({ flops }) => flops];
  if (varying.length > 1 && groups.every(({ least_bytes }) => least_bytes))
    return ["Bytes moved", ({ least_bytes }) => least_bytes];
  return [varying.join(" × "), (group) => varying.reduce((size, name) => size * group.axes?.[name], 1)];
}

function sweepCard({ first, varying, axis, steps, leftOut }) {
  // Where an implementation has several ranked runs in a group, only its best is drawn.
  const runs = steps.flatMap(({ size, group }) =>
    [
      ...Map.groupBy(
        group.held.filter((run) => run.rank && run.time_ns > 0),
        (run) => run.name ?? "unnamed",
      ),
    ].map(([name, [run, ...slower]]) => ({ name, size, group, run, slower: slower.length })),
  );
  const slower = total(runs, (best) => best.slower);
  const leads = (own) => own.some(({ run }) => run.rank === 1);
  const entered = [...Map.groupBy(runs, ({ name }) => name)].sort(
    ([, a], [, b]) => leads(b) - leads(a) || b.length - a.length,
  );
  const names = entered
    .slice(0, MOST_SERIES)
    .map(([name]) => name)
    .sort(naturally);
  const where = (group) => sizesText(sizesOf(group).filter(([name]) => varying.includes(name)));
  const points = runs
    .filter(({ name }) => names.includes(name))
    .map(({ name, size, group, run }) => ({
      name,
      size,
      group: group.id,
      series: names.indexOf(name),
      joined: varying.length === 1,
      time_ns: run.time_ns,
      share: run.peak_share,
      where: where(group),
      result: present([
        duration(run.time_ns),
        throughput(run),
        run.peak_share && `${peakShare(run.peak_share)} of peak`,
      ]).join(" · "),
    }));
  const shares = points.filter(({ share }) => share != null);
  const sizes = steps.map(({ size }) => size);
  const sweptTimes = points.map(({ time_ns }) => time_ns);
  const figure = (spec, rows, what) =>
    h(
      "figure",
      chart(spec, rows, `${what} against ${axis}. The table below has the figures.`, 230),
      h("figcaption", axis),
    );
  const columns = [
    proseColumn("Size", ({ group }) => groupLink(group.id, where(group))),
    proseColumn("Implementation", ({ run }) => runName(run)),
    numberColumn("Time", ({ run }) => duration(run.time_ns)),
    optionalNumberColumn("Throughput", ({ run }) => throughput(run)),
    optionalNumberColumn("Of peak", ({ run }) => peakCell(run)),
  ];
  const { host, configuration } = first.facets;
  return h(
    "div.card.sweep",
    h("h3", breakable(sweptName(first))),
    quiet(
      present([
        sourceLabel(first),
        deviceText(first),
        host,
        configuration,
        first.dtype,
        plural(steps.length, "size"),
      ]).join(" · "),
    ),
    legend("Implementation", names),
    h(
      "div.figures",
      figure(sweepChart(sizes, sweptTimes), points, "Time"),
      shares.length > 0 && figure(sweepChart(sizes), shares, "Share of peak"),
    ),
    entered.length > names.length &&
      remark(
        `Of ${count(entered.length)} implementations, ${names.length} are drawn: the leaders, and those that ran the most sizes.`,
      ),
    slower > 0 && remark(`Not drawn: ${plural(slower, "run")} with a faster one of the same name at that size.`),
    leftOut > 0 &&
      remark(`Not drawn: ${plural(leftOut, "group")} with no size, or with the size of a group that has more runs.`),
    folded("The figures", () => table(columns, runs, 2 * FIRST_ROWS)),
  );
}
