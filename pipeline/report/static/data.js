// The page's data: the tables of contents.py, and the indexes that several sections share.

const DATA = JSON.parse(document.getElementById("data").textContent);

function rowsOf(table) {
  const columns = Object.entries(DATA.tables[table]);
  // Rows that start as copies of one object are much quicker to fill and to read.
  const blank = Object.fromEntries(columns.map(([name]) => [name, null]));
  const rows = [];
  for (const [name, column] of columns) {
    const values = column.indexes?.map((index) => column.distinct[index]) ?? column;
    values.forEach((value, i) => ((rows[i] ??= { ...blank })[name] = value));
  }
  return rows;
}

const present = (items) => items.flat(Infinity).filter(Boolean);
const distinct = (items) => [...new Set(items)];
const total = (rows, value) => rows.reduce((sum, row) => sum + value(row), 0);
const howMany = (rows, test) => rows.filter(test).length;
const naturally = new Intl.Collator("en", { numeric: true }).compare;

const FAMILIES = new Map(rowsOf("families").map((family) => [family.family, family]));
const RUNS = Map.groupBy(
  rowsOf("runs").sort((a, b) => a.place - b.place),
  (run) => run.group,
);
/** Largest first. `held` is the group's runs that this page holds, in rank order. */
const GROUPS = new Map(
  rowsOf("groups").map((group) => [group.id, Object.assign(group, { held: RUNS.get(group.id) ?? [] })]),
);
const REPLICATIONS = rowsOf("replications");
const NOTES = rowsOf("notes");

/** Users' own runs count under no publisher. */
const originOf = (group) => (group.users_own ? "yours" : group.source);
const sourceLabel = (group) => (group.users_own ? `${group.source}, yours` : group.source);
const problemOf = (group) => `${group.source}/${group.benchmark}`;
const leaderOf = (group) => (group.held[0]?.rank ? group.held[0] : null);
const boundOf = (group) => group.lines?.find(({ kind, time_ns }) => kind === "bound" && time_ns > 0);
