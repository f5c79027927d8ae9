// Which groups a search matches. This repeats matching.py, with its vocabulary and patterns, and a test holds the
// two together.

const PATTERNS = DATA.vocabulary.patterns;
const whole = (pattern) => new RegExp(`^(?:${pattern})$`);
const [GPU_VARIANT, DIGEST, LABEL] = [PATTERNS.gpu_variant, PATTERNS.digest, PATTERNS.label].map(whole);
const SPELLINGS = new Map(Object.entries(DATA.vocabulary.spellings));

const squashed = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const wordsOf = (text) => text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
const hasTerm = (group, terms) => terms.some((term) => group.terms.includes(term));

/** The terms of a spelling, if they are of one of these kinds. */
function termsFor(spelling, ...kinds) {
  const terms = SPELLINGS.get(spelling);
  return kinds.includes(terms?.[0].split(":")[0]) ? terms : null;
}

let searchIndex = null;

/** Made at the first search, so that the page opens sooner. */
function buildSearchIndex() {
  const squash = new Map();
  const key = (text) => squash.get(text) ?? squash.set(text, squashed(text)).get(text);
  const names = rowsOf("names");
  const aliases = new Set(names.map(({ term }) => term));
  const models = new Map(names.filter(({ term }) => term.startsWith("model:")).map(({ key, term }) => [key, term]));
  const entrants = new Set();
  for (const group of GROUPS.values()) {
    group.name = key(group.benchmark);
    group.nameWords = wordsOf(group.benchmark);
    group.words = `${group.text}|${key(group.title)}`;
    group.terms = [...group.terms, ...group.aliases.map((alias) => `alias:${alias}`)];
    for (const alias of group.aliases) aliases.add(`alias:${alias}`);
    for (const run of group.held) {
      run.entrant = key(run.name ?? "");
      run.names = present([run.import_name, run.commit_id, run.findings?.map(({ code }) => code)]).map(key);
      if (run.entrant) entrants.add(run.entrant);
    }
  }
  return { aliases, models, entrants };
}

function modelKey(text) {
  const name = wordsOf(text.split("/").at(-1))
    .join("-")
    .replace(/^meta-/, "");
  const key = squashed(name.replace(new RegExp(PATTERNS.model_suffix), ""));
  const inFull = Object.entries(DATA.vocabulary.short_models).find(([short]) => squashed(short) === key);
  return inFull ? squashed(inFull[1]) : key;
}

/** A group matches a word by one of its `terms`, a `part` of its names, all its `nameWords`, or a `run` that passes. */
function knownWord(phrase) {
  const { aliases, models, entrants } = searchIndex;
  const label = phrase.replace(new RegExp(PATTERNS.bare_level), "level").replace(LABEL, "$1$2/$3");
  const alias = [phrase, label].map((name) => `alias:${name}`).find((t) => aliases.has(t));
  if (alias) return { terms: [alias] };
  const part = squashed(phrase);
  const terms = SPELLINGS.get(part);
  if (terms) return { terms, part: DATA.vocabulary.distinctive.includes(terms[0]) && part, nameWords: wordsOf(phrase) };
  const model = models.get(modelKey(phrase));
  const run = entrants.has(part) && (({ entrant }) => entrant === part);
  return model || run ? { terms: model && [model], part, run } : null;
}

/** A word that is in no vocabulary is part of a name, unless it is a GPU's variant, as `a100-40gb` is. */
function otherWords(typed) {
  const [model = "", ...variants] = gpuWords(typed);
  if (variants.length && termsFor(model, "gpu") && variants.every((word) => GPU_VARIANT.test(word)))
    return gpuFilter(typed).map((terms) => ({ typed, terms }));
  const terms = !variants.length && GPU_VARIANT.test(model) && [`gpu:${model}`];
  const part = squashed(typed);
  // The page holds 12 digits of each digest.
  return [{ typed, terms, part, digest: typed.match(DIGEST)?.[1].slice(0, 12), isFree: Boolean(part) }];
}

/** A word may be part of a run's name together with a neighbour, or alone if no problem's name has it. */
function runTest({ typed, part, digest }, before, after) {
  const parts = [...GROUPS.values()].some((group) => group.words.includes(part))
    ? present([before?.isFree && before.part + part, after?.isFree && part + after.part])
    : [part];
  const isId = (id) => id === typed || (/^[a-z]+\/\d+$/.test(id) && id.endsWith(`/${typed}`));
  return (run) =>
    run.names.includes(part) ||
    parts.some((text) => run.entrant.includes(text) || run.names.some((name) => name.includes(text))) ||
    (typed.length >= DATA.vocabulary.shortest_id && run.external_id && isId(run.external_id.toLowerCase())) ||
    (digest && run.id.startsWith(digest));
}

/** The words of a search. Neighbours that spell one thing, such as `rms norm`, become one. */
function parseSearch(text) {
  const typed = present(text.toLowerCase().split(/\s+/));
  if (typed.length) searchIndex ??= buildSearchIndex();
  const all = [];
  for (let start = 0, end; start < typed.length; start = end) {
    let word = null;
    for (end = Math.min(start + DATA.vocabulary.longest_phrase, typed.length); ; end--) {
      word = knownWord(typed.slice(start, end).join(" "));
      if (word || end === start + 1) break;
    }
    all.push(...(word ? [{ typed: typed.slice(start, end).join(" "), ...word }] : otherWords(typed[start])));
  }
  const words = all.filter(({ terms, part }) => terms || part);
  if (!words.length) return all;
  return words.map((word, n) => (word.isFree ? { ...word, run: runTest(word, words[n - 1], words[n + 1]) } : word));
}

function matches(group, { terms, part, nameWords, digest, run }) {
  return (
    nameWords?.every((word) => group.nameWords.includes(word)) ||
    (terms && hasTerm(group, terms)) ||
    (part && group.words.includes(part)) ||
    (digest && group.id.startsWith(digest)) ||
    (run && group.held.some(run))
  );
}

/** A name from each of its words on: `RMSNorm_fwd` has `rmsnormfwd` and `fwd`. */
function tailsOf(name) {
  const words = wordsOf(name.replace(/(?<=[a-z])(?=[A-Z])/g, " "));
  return words.map((_, n) => words.slice(n).join(""));
}

const startsAWord = (group, part) => (group.nameTails ??= tailsOf(group.benchmark)).some((t) => t.startsWith(part));

/** A sort key, lowest first. It favours a named run, the exact operation, a match in the name, and the forward pass. */
function distance(group, words) {
  const missed = ({ terms, part, run }) => {
    if (run && group.held.some(run)) return -1;
    const inName = !part || startsAWord(group, part) ? 0 : group.name.includes(part) ? 1 : 2;
    return 4 * Boolean(terms && !group.terms.includes(terms[0])) + inName;
  };
  return total(words, missed) + (words.length > 0 && group.direction !== "forward");
}

const matchingRuns = (group, words) => group.held.filter((run) => words.some((word) => word.run && word.run(run)));

function gpuWords(text) {
  const spaced = text.toLowerCase().replace(new RegExp(PATTERNS.gpu_gap, "g"), " ");
  const words = spaced.match(/[\p{L}\p{N}]+/gu) ?? [""];
  const telling = words.filter((word) => !DATA.vocabulary.brands.includes(word));
  return telling.length ? telling : words;
}

/** A group must have a term of every list. A model covers its variants, and groups that name only its architecture. */
function gpuFilter(gpu) {
  const words = SPELLINGS.has(squashed(gpu)) ? [squashed(gpu)] : gpuWords(gpu);
  return words.map((word) => termsFor(word, "gpu", "arch") ?? [`gpu:${word}`]);
}

function onGpu(groups, gpu) {
  const filter = gpu ? gpuFilter(gpu) : [];
  return groups.filter((group) => filter.every((terms) => hasTerm(group, terms)));
}

/** The options and the value of a menu of these groups' GPUs. Names that choose the same groups are one option. */
function gpuMenu(groups, chosenName) {
  const devices = [...Map.groupBy(groups, (group) => `${group.device} ${group.architecture}`).values()].map(([g]) => g);
  const covered = (name) => onGpu(devices, name).map(({ id }) => id);
  const alike = Map.groupBy([...DATA.vocabulary.gpus, ...present([chosenName])], (name) => covered(name).join());
  alike.delete("");
  const names = [...alike.values()].map(([name]) => name).sort(naturally);
  const hasVariants = (name) =>
    names.some((other) => other !== name && !covered(other).some((id) => !covered(name).includes(id)));
  const options = names.map((name) => [name, hasVariants(name) ? `${name} (every variant)` : name]);
  return [[["", "Every GPU"], ...options], (chosenName && alike.get(covered(chosenName).join())?.[0]) || chosenName];
}

/** The term for a data type, however it is spelled. */
function dtypeTerm(text) {
  const name = text
    .trim()
    .toLowerCase()
    .replace(/^torch\./, "")
    .replace(/(?<=[a-z])[ _-](?=\d)/g, "");
  const informal = new Map(Object.entries(DATA.vocabulary.informal_dtypes));
  return termsFor(squashed(text), "dtype")?.[0] ?? `dtype:${informal.get(name) ?? name}`;
}
