// The Standings section: each entrant's tally of SOL-ExecBench's boards, one stack at a time.

function standingsPage(state) {
  const stacks = Map.groupBy(rowsOf("standings"), (row) => row.stack);
  const about = introduction(
    "SOL-ExecBench standings",
    "Our tally of the kernels' boards, and not NVIDIA's collection board. A mean score is over the boards that the entrant is on. Stacks are never mixed.",
  );
  if (!stacks.size) return [about, nothing("No board is loaded. `kernelhouse run --only sol-execbench` fetches them.")];
  const stack = state.stack ?? stacks.keys().next().value;
  const collections = Map.groupBy(stacks.get(stack) ?? [], (row) => row.collection);
  return [
    about,
    h("div.choices", menu("stack", "Evaluation stack", [...stacks.keys()], stack)),
    !stacks.has(stack)
      ? notHere("stack", stack, "Choose one above.")
      : state.entrant
        ? entrantCard(state.entrant, stack)
        : h("div.panels", [...collections].map(collectionCard)),
  ];
}

/** The boards of one stack that an entrant is on. */
function entrantCard(name, stack) {
  const everyone = link({ view: "standings", stack }, "Show every entrant");
  const entries = [...GROUPS.values()]
    .filter((group) => group.family === "sol_execbench_leaderboard" && group.facets.stack === stack)
    .map((group) => ({ group, run: group.held.find((run) => run.rank && run.name === name) }))
    .filter(({ run }) => run)
    .sort((a, b) => a.run.rank - b.run.rank || naturally(a.group.label, b.group.label));
  if (!entries.length) return notHere(`${stack} board with the entrant`, name, everyone);
  const columns = [
    wideColumn("Kernel", ({ group }) => groupLink(group.id, breakable(group.benchmark))),
    numberColumn("Rank", ({ group, run }) => `${count(run.rank)} of ${count(group.entrants)}`),
    numberColumn("Score", ({ group, run }) => scoreText(run.score, group)),
  ];
  return h(
    "div.card",
    { id: "entrant" },
    h("h3", h("bdi", name), ` on ${plural(entries.length, "board")} of ${stack}`),
    h("p", everyone),
    table(columns, entries, 2 * FIRST_ROWS),
  );
}

function collectionCard([collection, rows]) {
  const mostFirsts = Math.max(rows[0].firsts, 1);
  const columns = [
    proseColumn("Entrant", ({ implementation: name, stack }) =>
      name ? link({ view: "standings", stack, entrant: name }, h("bdi", name)) : "unnamed",
    ),
    numberColumn("Firsts", ({ firsts }) => meter(firsts / mostFirsts, count(firsts))),
    numberColumn("Boards", ({ boards }) => count(boards)),
    numberColumn("Mean score", ({ mean_score }) => mean_score?.toFixed(4)),
  ];
  return card(collection, table(columns, rows, 10));
}
