// The Standings section: each entrant's tally of SOL-ExecBench's boards, one stack at a time.

function standingsPage(state) {
  const stacks = Map.groupBy(rowsOf("standings"), (row) => row.stack);
  const about = introduction(
    "SOL-ExecBench standings",
    "Our tally of the kernels' boards, and not NVIDIA's collection board. A mean score is over the boards that the entrant is on. Stacks are never mixed.",
  );
  if (!stacks.size)
    return [about, nothing("No board is loaded. ", code("kernelhouse run --only sol-execbench"), " fetches them.")];
  const stack = state.stack ?? stacks.keys().next().value;
  const collections = Map.groupBy(stacks.get(stack) ?? [], (row) => row.collection);
  return [
    about,
    h(
      "div.choices",
      {},
      menu(
        "stack",
        "Evaluation stack",
        [...stacks.keys()].map((name) => [name]),
        stack,
      ),
    ),
    stacks.has(stack)
      ? h("div.panels", {}, [...collections].map(collectionCard))
      : notHere("stack", stack, "Choose one above."),
  ];
}

function collectionCard([collection, rows]) {
  const mostFirsts = Math.max(rows[0].firsts, 1);
  const columns = [
    {
      title: "Entrant",
      kind: "prose",
      cell: ({ name }) => link({ q: name, source: "sol-execbench" }, h("bdi", {}, name ?? "unnamed")),
    },
    { title: "Firsts", kind: "number", cell: ({ firsts }) => meter(firsts / mostFirsts, count(firsts)) },
    { title: "Boards", kind: "number", cell: ({ boards }) => count(boards) },
    { title: "Mean score", kind: "number", cell: ({ mean_score }) => mean_score?.toFixed(4) },
  ];
  return h("div.card", {}, h("h3", {}, collection), table(columns, rows, 10));
}
