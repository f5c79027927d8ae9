// The results of `kernelhouse best` at the sizes that a reader asks for. leaders.py gives all that does not depend on
// the question, and this repeats `compare` of axes.py and `nearest` of sizes.py. A test holds the two together.

const USUAL_AXES = new Map(Object.entries(DATA.vocabulary.axes));
const usualAxis = (name) => USUAL_AXES.get(name.toLowerCase()) ?? name.toLowerCase();

/** Each operation's ranked groups, in the order of `best`. */
const OPERATIONS = Map.groupBy(
  rowsOf("leaders")
    .map(({ group, sizes, measures, said }) => Object.assign(GROUPS.get(group), { sizes, measures }, said))
    .filter(leaderOf),
  (group) => group.operation,
);

const measuresOf = (group) => (group.everyMeasure ??= new Map(Object.entries({ ...group.sizes, ...group.measures })));

/** A number, the ends of a suite's list, or undefined. */
function measure(group, name) {
  const measures = measuresOf(group);
  return measures.get(measures.has(name.toLowerCase()) ? name.toLowerCase() : usualAxis(name)) ?? undefined;
}

/** `m=64,m=128,N=8` as a map from each axis to its values, or the first part that is no axis. */
function askedAxes(text) {
  const axes = new Map();
  for (const part of present(text.split(",").map((part) => part.trim()))) {
    const [, typed, value] = part.match(/^([\p{L}\p{N}_]+)\s*=\s*(\d{1,18})(?:\.0*)?$/u) ?? [];
    if (!typed) return { axes, unreadable: part };
    const name = [...axes.keys()].find((other) => usualAxis(other) === usualAxis(typed)) ?? typed;
    axes.set(
      name,
      distinct([...(axes.get(name) ?? []), Number(value)]).sort((a, b) => a - b),
    );
  }
  return { axes };
}

/** Each combination of the values, as a list of [axis, value]. */
const askedSizes = (axes) =>
  [...axes].reduce((sizes, [name, values]) => sizes.flatMap((size) => values.map((n) => [...size, [name, n]])), [[]]);

/** Each axis that was asked for, beside the group's value of it. */
function compared(group, size) {
  const asked = new Map(size.map((axis) => [usualAxis(axis[0]), axis]));
  const restate = (name, ...others) => {
    const factors = others.filter((other) => asked.has(other)).map((other) => asked.get(other)[1]);
    for (const other of others) asked.delete(other);
    if (factors.length && !asked.has(name)) asked.set(name, [name, factors.reduce((a, b) => a * b)]);
  };
  if (group.reading === "rows" || (group.reading === "sequences" && asked.has("batch_size")))
    restate("num_tokens", "batch_size", "seq_len");
  else if (group.reading === "decode" && asked.get("seq_len")?.[1] > 1) restate("context_len", "seq_len");
  return [...asked.values()].map(([name, wanted]) => ({ name, wanted, has: measure(group, name) }));
}

function matchOf(group, size) {
  const axes = compared(group, size);
  const steps = axes
    .filter(({ has, wanted }) => Number.isInteger(has) && has !== wanted)
    .map(({ has, wanted }) => Math.log(Math.max(has, 0.5) / Math.max(wanted, 0.5)));
  const rounded = (each) => Number(total(steps, each).toFixed(9));
  const kind = group.suite_cases ? "suite" : !steps.length ? "exact" : rounded(Number) < 0 ? "below" : "above";
  return { group, axes, kind, differing: steps.length, factor: rounded(Math.abs) };
}

function withLeast(matches, key) {
  const least = matches.reduce((least, match) => Math.min(least, match[key]), Infinity);
  return matches.filter((match) => match[key] === least);
}

/** The single cases at this size or next below and above it, and the suites that span it. */
function atSize(groups, size) {
  const matches = groups.map((group) => matchOf(group, size));
  const spans = ({ has, wanted }) => [has].flat()[0] <= wanted && wanted <= [has].flat().at(-1);
  const isCase = ({ kind, axes }) => kind !== "suite" && axes.every(({ has }) => Number.isInteger(has));
  const cases = withLeast(matches.filter(isCase), "differing");
  // A kernel that was timed at several sizes gives its own nearest. The others compete with each other.
  const contests = [...Map.groupBy(cases, ({ group }) => group.benchmark).values()].flatMap((own, kernel) => {
    const isSwept = distinct(own.map(({ axes }) => JSON.stringify(axes))).length > 1;
    return own.map((match) => ({ ...match, contest: `${match.kind} ${isSwept && kernel}` }));
  });
  return [
    ...[...Map.groupBy(contests, ({ contest }) => contest).values()].flatMap((rivals) => withLeast(rivals, "factor")),
    ...matches.filter(({ kind, axes }) => kind === "suite" && axes.every(spans)),
  ];
}

/** A match with the `remarks` and `caveats` of its size, and then those of its group. */
function described({ group, kind, axes }) {
  const varied = axes.filter(({ has }) => has.length > 1).map(({ name, wanted }) => [name, wanted]);
  const ofCase = ({ name, has, wanted }) => [
    has !== wanted && `${name}=${has}, not ${wanted}`,
    usualAxis(name) === "batch_size" && group.batch_remark,
  ];
  const ofSize = kind === "suite" ? varied.length > 0 && `not the time at ${sizesText(varied)}` : axes.map(ofCase);
  const countsTokens = kind !== "suite" && axes.some(({ name }) => name === "num_tokens");
  return {
    group,
    kind,
    remarks: present([ofSize, group.remarks]),
    caveats: present([countsTokens && DATA.vocabulary.caveats.tokens, group.caveats]),
  };
}

/** `matches` is the lines of `best`, and `missing` the sizes that no single case has. */
function bestAt(groups, sizes) {
  const bySize = sizes.map((size) => atSize(groups, size));
  const nearestFirst = bySize.flat().sort((a, b) => a.differing - b.differing || a.factor - b.factor);
  const ofGroup = Map.groupBy(nearestFirst, ({ group }) => group);
  const matches = groups.filter((group) => ofGroup.has(group)).map((group) => described(ofGroup.get(group)[0]));
  return {
    matches: matches.sort((a, b) => (a.kind === "suite") - (b.kind === "suite")),
    missing: sizes.filter((_, n) => bySize[n].some(({ kind }) => kind === "below" || kind === "above")),
  };
}
