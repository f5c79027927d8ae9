// Searching and filtering the problems, and opening their groups.

const FILTERS = ["q", "source", "gpu"];
const FIRST_PROBLEMS = 100;

const squashed = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}|]/gu, "");
const problemOf = (group) => `${group.source}/${group.benchmark}`;

const RUNS = Map.groupBy(rowsOf("runs").sort((a, b) => a.place - b.place), (run) => run.group);
const GROUPS = new Map(rowsOf("groups").map((group) => [group.id, searchable(group)]));
// The busiest problems first, and each problem's most recent group first.
const PROBLEMS = Map.groupBy([...GROUPS.values()].sort((a, b) => b.entrants - a.entrants), problemOf);
for (const groups of PROBLEMS.values()) groups.sort((a, b) => naturally(day(b.latest_at), day(a.latest_at)));

function searchable(group) {
  const held = RUNS.get(group.id) ?? [];
  const ofRuns = new Set(held.flatMap((run) => [run.name, ...(run.findings ?? []).map(({ code }) => code)]));
  const words = [group.benchmark, group.source, group.title, group.hardware, ...group.keywords, ...ofRuns];
  const names = group.aliases.map((alias) => alias.toLowerCase());
  return { ...group, held, names, text: squashed([...words, ...names].join("|")) };
}

const ALIASES = new Set([...GROUPS.values()].flatMap((group) => group.names));

/** As in `kernelhouse find`: an alias must match whole, and any other word in part, whatever its punctuation. */
function wordTest(word) {
  if (ALIASES.has(word)) return (group) => group.names.includes(word);
  const digest = word.match(/^(?:sha256:|#)?([0-9a-f]{8,12})[0-9a-f]*$/)?.[1];
  const hasDigest = (group) => [group, ...group.held].some(({ id }) => id.startsWith(digest));
  const part = squashed(word);
  return (group) => (part && group.text.includes(part)) || (digest && hasDigest(group));
}

/** For each problem that has some, its groups that pass the filters. */
function matchingProblems({ q = "", source, gpu }) {
  const tests = present(q.toLowerCase().split(/\s+/)).map(wordTest);
  const passes = (group) =>
    (!source || group.source === source) && (!gpu || group.hardware === gpu) && tests.every((test) => test(group));
  return [...PROBLEMS.values()].map((groups) => groups.filter(passes)).filter((groups) => groups.length);
}

function problemItem(groups, state) {
  const [group] = groups;
  const runs = groups.reduce((sum, { runs }) => sum + runs, 0);
  const about = [group.source, group.aliases[0], plural(runs, "run"), groups.length > 1 && plural(groups.length, "group")];
  const link = h(
    "a",
    { href: linkTo({ ...state, group: group.id }) },
    h("span.name", {}, breakable(group.benchmark)),
    h("span.quiet", {}, present(about).join(" · ")),
  );
  link.dataset.problem = problemOf(group);
  return h("li", {}, link);
}

let listed = { filters: null, problems: [] };

function listProblems(state) {
  const filters = JSON.stringify(FILTERS.map((name) => state[name]));
  // Opening a group leaves the list as it is, and with it the focus and the scroll position.
  if (filters === listed.filters) return;
  const problems = matchingProblems(state);
  listed = { filters, problems };
  const cut = problems.length > FIRST_PROBLEMS ? `; the ${FIRST_PROBLEMS} busiest are listed` : "";
  fill(byId("count"), plural(problems.length, "problem"), cut);
  fill(byId("problems"), problems.slice(0, FIRST_PROBLEMS).map((groups) => problemItem(groups, state)));
  byId("problems").scrollTop = 0;
}

function showBoards(state) {
  for (const name of FILTERS) byId(name).value = state[name] ?? "";
  listProblems(state);
  const group = state.group ? GROUPS.get(state.group.replace("sha256:", "").slice(0, 12)) : listed.problems[0]?.[0];
  markCurrent(document.querySelectorAll(".tiles a"), (tile) => tile.dataset.source === state.source);
  markCurrent(byId("problems").querySelectorAll("a"), (link) => link.dataset.problem === (group && problemOf(group)));
  byId("boards").classList.toggle("opened", Boolean(state.group));

  const article = byId("group");
  if (group) {
    fill(article, showGroup(group, PROBLEMS.get(problemOf(group)).filter((other) => other !== group)));
  } else {
    const why = state.group ? "This page does not hold that group." : "Nothing matches.";
    fill(article, h("p.empty", {}, why, " ", h("a", { href: "#" }, "Show every problem")));
  }
  if (!state.group) return;
  if (!byId("problems").contains(document.activeElement) || !byId("problems").offsetParent) {
    article.focus({ preventScroll: true });
  }
  if (article.getBoundingClientRect().top < 0) article.scrollIntoView();
}

function setUpExplorer() {
  for (const [id, column] of [["source", "source"], ["gpu", "hardware"]]) {
    const values = new Set(present([...GROUPS.values()].map((group) => group[column])));
    byId(id).append(...[...values].sort(naturally).map((value) => new Option(value, value)));
  }
  for (const name of FILTERS) byId(name).oninput = () => choose({ [name]: byId(name).value, group: "" });
  document.querySelector("search").onkeydown = moveThroughProblems;
}

function moveThroughProblems(event) {
  const stops = [byId("q"), ...byId("problems").querySelectorAll("a")];
  const here = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (here < 0) return;
  if (step) {
    event.preventDefault();
    stops[here + step]?.focus();
  } else if (event.key === "Enter" && here === 0) {
    stops[1]?.click();
  }
}
