// The Standings section: each entrant's tally of SOL-ExecBench's boards, one stack at a time.

function standingsPage(state) {
  const stacks = Map.groupBy(rowsOf("standings"), (row) => row.stack);
  const about = introduction("SOL-ExecBench standings", DATA.vocabulary.caveats.tally, " Stacks are never mixed.");
  if (!stacks.size) return [about, nothing("No board is loaded. `kernelhouse run --only sol-execbench` fetches them.")];
  const typed = state.stack ?? stacks.keys().next().value;
  const stack = spelledAmong([...stacks.keys()], stacks.has(`v${typed}`) ? `v${typed}` : typed);
  const collections = Map.groupBy(stacks.get(stack) ?? [], (row) => row.collection);
  const overall = rowsOf("overall_standings").filter((row) => row.stack === stack);
  return [
    about,
    h("div.choices", menu("stack", "Evaluation stack", [...stacks.keys()], stack)),
    !stacks.has(stack)
      ? notHere("stack", stack, "Choose one above.")
      : state.entrant
        ? entrantCards(entrantNamed(state.entrant, overall), stack, overall)
        : h(
            "div.stack",
            overallCard(overall, collections),
            h("div.panels", { id: "collections" }, [...collections].map(collectionCard)),
          ),
  ];
}

/** As `standings --user` does, this takes a name in any case, or a part that only one name has. */
function entrantNamed(typed, rows) {
  const names = rows
    .map((row) => row.implementation)
    .filter((name) => name?.toLowerCase().includes(typed.toLowerCase()));
  return names.length === 1 ? names[0] : spelledAmong(names, typed);
}

const entrantLink = (name, stack) =>
  name ? link({ view: "standings", stack, entrant: name }, h("bdi", name)) : "unnamed";

/** The figures of a tally, with each row's firsts drawn as a share of `mostFirsts`. */
const tallyColumns = (mostFirsts) => [
  numberColumn("Firsts", ({ firsts }) => meter(firsts / Math.max(mostFirsts, 1), count(firsts))),
  numberColumn("Boards", ({ boards }) => count(boards)),
  numberColumn("Mean score", ({ mean_score }) => mean_score?.toFixed(4)),
];
const ENTRANT_COLUMN = proseColumn("Entrant", (row) => entrantLink(row.implementation, row.stack));

function overallCard(rows, collections) {
  const firstsIn = ([collection, lines]) =>
    numberColumn(collection, ({ implementation }) => {
      const line = lines.find((one) => one.implementation === implementation);
      return line && `${count(line.firsts)}/${count(line.boards)}`;
    });
  return h(
    "div.card",
    { id: "overall" },
    h("h3", "Overall"),
    quiet("Under each collection: firsts/boards."),
    table([ENTRANT_COLUMN, tallyColumns(rows[0].firsts), [...collections].map(firstsIn)], rows, 10),
  );
}

function collectionCard([collection, rows]) {
  return card(collection, table([ENTRANT_COLUMN, tallyColumns(rows[0].firsts)], rows, 10));
}

/** One entrant's tally on one stack, every board on which it is behind, and then those that it leads. */
function entrantCards(name, stack, overall) {
  const everyone = link({ view: "standings", stack }, "Show every entrant");
  const isOwn = (row) => row.implementation === name && row.stack === stack;
  const [tally, entries] = [overall.find(isOwn), rowsOf("entries").filter(isOwn)];
  if (!tally || !entries.length) return notHere(`${stack} board with the entrant`, name, everyone);
  const { true: led = [], false: behind = [] } = Object.groupBy(entries, ({ rank }) => rank === 1);
  const columns = [
    wideColumn("Kernel", (row) => groupLink(row.group, breakable(row.benchmark))),
    plainColumn("Collection", (row) => row.collection),
    numberColumn("Rank", (row) => `${count(row.rank)} of ${count(row.entrants)}`),
    numberColumn("Score", (row) => row.score?.toFixed(4)),
  ];
  const toGain = [
    numberColumn("Gap to leader", (row) => row.gap?.toFixed(4)),
    proseColumn("Leader", (row) => entrantLink(row.leader, stack)),
  ];
  const boards = (id, title, rows, shown, first) =>
    rows.length > 0 && h("div.card", { id }, h("h3", title), table(shown, rows, first));
  const collections = rowsOf("standings").filter(isOwn);
  return h(
    "div.stack",
    h(
      "div.card",
      { id: "entrant" },
      h("h3", h("bdi", name), ` on stack ${stack}`),
      h(
        "p",
        `Entered ${count(tally.boards)} of ${plural(entries[0].stack_boards, "board")}, first on ${count(tally.firsts)}, `,
        `with a mean score of ${tally.mean_score.toFixed(4)}. `,
        everyone,
      ),
      table([proseColumn("Collection", (row) => row.collection), tallyColumns(tally.firsts)], collections),
    ),
    boards("behind", `Behind on ${plural(behind.length, "board")}, largest gap first`, behind, [columns, toGain]),
    boards("led", `First on ${plural(led.length, "board")}`, led, columns, FIRST_ROWS),
  );
}
