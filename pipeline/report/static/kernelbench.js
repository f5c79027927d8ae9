// KernelBench: eager against compiled on each host, and the fast_p curves of imported evaluations.

function hostPanel(rows) {
  const [{ host, mode }] = rows;
  const speedups = rows.map((row) => row.speedup).sort((a, b) => a - b);
  const middle = (speedups.length - 1) / 2;
  const median = (speedups[Math.floor(middle)] + speedups[Math.ceil(middle)]) / 2;
  const summary =
    `${mode} is faster on ${count(speedups.filter((speedup) => speedup > 1).length)} of ` +
    `${plural(rows.length, "problem")}. Median ${times(median)}, ` +
    `from ${times(speedups[0])} to ${times(speedups.at(-1))}.`;
  return h("div.card", {}, h("h3", {}, host), h("p.quiet", {}, summary), chart("compile_speedups", rows, summary));
}

function showKernelBench() {
  const hosts = Map.groupBy(rowsOf("compile_speedups"), (row) => `${row.host}/${row.mode}`);
  if (hosts.size) fill(byId("hosts"), [...hosts.values()].map(hostPanel));
  const evaluations = rowsOf("evaluations");
  for (const frame of document.querySelectorAll("[data-evaluation]")) {
    const { name, scores } = evaluations[frame.dataset.evaluation];
    fill(frame, chart("fast_p", scores, `fast_p of ${name}. The table below has the figures.`));
  }
}
