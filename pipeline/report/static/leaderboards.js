// The Leaderboards section: filtering the problems, and opening their groups.

const FIRST_PROBLEMS = 100;
const ORIGINS = distinct([...GROUPS.values()].map(originOf)).sort();

// The busiest problems first, and each problem's most recent group first.
const PROBLEMS = Map.groupBy(GROUPS.values(), problemOf);
for (const groups of PROBLEMS.values()) {
  for (const group of groups)
    group.newest = group.held.reduce((at, run) => (run.observed_at > at ? run.observed_at : at), "").slice(0, 10);
  groups.sort((a, b) => naturally(b.newest, a.newest));
}

/** A source that has only users' own runs, such as `timings`, can be named in a link too. */
const isFrom = (group, source) => !source || (ORIGINS.includes(source) ? originOf(group) : group.source) === source;

/** For each problem that has some, its groups that pass the filters. */
function matchingProblems(words, { source, gpu }) {
  const passes = (group) => isFrom(group, source) && words.every((word) => matches(group, word));
  const onThisGpu = new Set(onGpu([...GROUPS.values()], gpu));
  return [...PROBLEMS.values()]
    .map((groups) => groups.filter((group) => onThisGpu.has(group) && passes(group)))
    .filter((groups) => groups.length)
    .map((groups) => ({ groups, distance: distance(groups[0], words) }))
    .sort((a, b) => a.distance - b.distance)
    .map(({ groups }) => groups);
}

function problemItem(groups, filters) {
  const [group] = groups;
  const about = [
    groups.every(({ users_own }) => users_own) ? sourceLabel(group) : group.source,
    group.label,
    plural(
      total(groups, ({ runs }) => runs),
      "run",
    ),
    groups.length > 1 && plural(groups.length, "group"),
    filters.gpu && !group.device && `GPU not named (${group.architecture})`,
  ];
  const item = link(
    { ...filters, group: group.id },
    h("span.name", breakable(group.benchmark)),
    h("span.quiet", present(about).join(" · ")),
  );
  item.dataset.problem = problemOf(group);
  return h("li", item);
}

let listing = {};

function listProblems(filters) {
  // Opening a group leaves the list as it is, and with it the scroll position.
  if (linkTo(filters) === listing.key) return;
  const words = parseSearch(filters.q);
  const problems = matchingProblems(words, filters);
  listing = { key: linkTo(filters), words, problems };
  fill(byId("count"), plural(problems.length, "problem"));
  fill(
    byId("more"),
    firstItems(byId("problems"), problems, (groups) => problemItem(groups, filters), FIRST_PROBLEMS),
  );
  fill(byId("no-match"), !problems.length && whyNothing(filters, words));
  byId("list").scrollTop = 0;
}

function whyNothing(filters, words) {
  const { source, gpu } = filters;
  const groups = [...GROUPS.values()];
  if (!onGpu(groups, gpu).length) return notHere("GPU", gpu, link({ ...filters, gpu: "" }, "Show every GPU"));
  if (!groups.some((group) => isFrom(group, source)))
    return notHere("source", source, link({ ...filters, source: "" }, "Show every source"));
  const unknown = words.find((word) => !groups.some((group) => matches(group, word)));
  const unfiltered = matchingProblems(words, {}).length;
  const instead = unfiltered
    ? link({ q: filters.q }, `Show the ${count(unfiltered)} of any source and GPU`)
    : link({}, "Show every problem");
  return h("p.empty", unknown ? `Nothing matches “${unknown.typed}”. ` : "Nothing matches all of that. ", instead);
}

function showFilters(filters) {
  if (byId("q").value !== filters.q) byId("q").value = filters.q;
  const sources = distinct([...ORIGINS, ...(listing.problems.length && filters.source ? [filters.source] : [])]);
  offer(
    byId("source"),
    [["", "Every source"], ...sources.map((name) => [name, name === "yours" ? "Your own runs" : name])],
    filters.source,
  );
  offer(byId("gpu"), ...gpuMenu([...GROUPS.values()], filters.gpu));
  const tiles = document.querySelectorAll("#boards .tiles a");
  const isChosen = (tile) => tile.dataset.source === filters.source;
  for (const tile of tiles) tile.href = linkTo({ ...filters, source: isChosen(tile) ? "" : tile.dataset.source });
  markCurrent(tiles, isChosen);
}

function showBoards(state) {
  if (!GROUPS.size) return;
  const filters = { q: state.q ?? "", source: state.source ?? "", gpu: state.gpu ?? "" };
  listProblems(filters);
  showFilters(filters);
  const group = state.group ? GROUPS.get(state.group.replace("sha256:", "").slice(0, 12)) : listing.problems[0]?.[0];
  markCurrent(byId("problems").querySelectorAll("a"), (item) => item.dataset.problem === (group && problemOf(group)));
  byId("boards").classList.toggle("opened", Boolean(state.group));
  const neighbours = group && PROBLEMS.get(problemOf(group)).filter((other) => other !== group);
  fill(
    byId("group"),
    group
      ? groupPage(group, neighbours, matchingRuns(group, listing.words))
      : state.group && notHere("group", state.group, link({}, "Show every problem")),
  );
}

function revealGroup() {
  byId("group").focus({ preventScroll: true });
  if (byId("group").getBoundingClientRect().top < 0) byId("group").scrollIntoView();
}

/** From a group back to its place in the list, which a phone has hidden. */
function leaveGroup() {
  if (!byId("q").offsetParent) choose({ group: "" }, { returning: true });
  else (byId("problems").querySelector('[aria-current="true"]') ?? byId("q")).focus();
}

function moveThroughProblems(event) {
  const stops = [byId("q"), ...byId("list").querySelectorAll("a, button")];
  const here = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (here < 0) return;
  if (step) {
    event.preventDefault();
    stops[here + step]?.focus();
  } else if (event.key === "Enter" && here === 0) {
    byId("problems").querySelector("a")?.click();
  }
}

function setUpExplorer() {
  for (const name of ["q", "source", "gpu"]) {
    byId(name).oninput = () => choose({ [name]: byId(name).value, group: "" }, { typing: name === "q" });
  }
  document.querySelector("search").onkeydown = moveThroughProblems;
  byId("group").onkeydown = (event) => {
    if (event.key === "Escape") leaveGroup();
  };
}
