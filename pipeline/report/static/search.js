// Which groups a search matches, by the rules and the vocabulary of `kernelhouse find`. It also finds runs.

const LONGEST_PHRASE = 10;
const GPU_VARIANT = new RegExp(`^(${DATA.vocabulary.gpu_variant})$`);
const SPELLINGS = new Map(Object.entries(DATA.vocabulary.spellings));
const GPUS = new Map(DATA.vocabulary.gpus);

const squashed = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const wordsOf = (text) => text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
const hasTerm = (group, terms) => terms.some((term) => group.terms.includes(term));

let searchIndex = null;

/** Made at the first search, so that the page opens sooner. */
function buildSearchIndex() {
  const squash = new Map();
  const key = (text) => squash.get(text) ?? squash.set(text, squashed(text)).get(text);
  const [aliases, models, runNames] = [new Set(), new Map(), new Set()];
  for (const group of GROUPS.values()) {
    group.name = key(group.benchmark);
    group.nameWords = wordsOf(group.benchmark);
    group.words = `${group.text}|${key(group.title)}`;
    for (const term of group.terms) {
      if (term.startsWith("alias:")) aliases.add(term);
      if (term.startsWith("model:")) models.set(key(term.slice("model:".length)), term);
    }
    for (const run of group.held) {
      const names = [run.name, run.import_name, run.commit_id, run.findings?.map(({ code }) => code)];
      run.names = present(present(names).map(key));
      for (const name of run.names) runNames.add(name);
    }
  }
  return { aliases, models, runNames };
}

/** A group matches a word by one of its `terms`, a `part` of its names, all its `nameWords`, or a `run` that passes. */
function knownWord(phrase) {
  const { aliases, models, runNames } = searchIndex;
  const part = squashed(phrase);
  if (aliases.has(`alias:${phrase}`)) return { terms: [`alias:${phrase}`] };
  const run = runNames.has(part) && (({ names }) => names.includes(part));
  const terms = SPELLINGS.get(part);
  // Other words are parts of unrelated ones: "b200" of "gb200", and "float16" of "bfloat16".
  const isDistinctive = /^(op:|dtype:(nv|mx)?fp[468])/.test(terms?.[0]);
  if (terms) return { terms, part: isDistinctive && part, nameWords: wordsOf(phrase), run };
  const model = models.get(part) ?? models.get(squashed(phrase.split("/").at(-1)));
  if (model) return { terms: [model], part };
  return run ? { part, run } : null;
}

function otherWord(typed) {
  const part = squashed(typed);
  const digest = typed.match(/^(?:sha256:|#)?([0-9a-f]{8,12})[0-9a-f]*$/)?.[1];
  const groups = [...GROUPS.values()];
  const namesRun = ({ id, external_id }) => {
    const external = external_id?.toLowerCase();
    return (
      external === typed || (typed.length > 3 && external?.endsWith(`/${typed}`)) || (digest && id.startsWith(digest))
    );
  };
  if (GPU_VARIANT.test(part)) return { terms: [`gpu:${part.replace(/^sxm\d$/, "sxm")}`], part };
  if (groups.some((group) => group.words.includes(part)))
    return { part, digest, run: /^[\d#]/.test(typed) && namesRun };
  // No problem has it in its name, so it may be part of an entrant's.
  return { digest, run: (run) => namesRun(run) || run.names.some((name) => name.includes(part)) };
}

/** `a100-40gb` is a model and its variant. */
function splitGpu(typed) {
  const [model, ...variants] = wordsOf(typed);
  const isGpu =
    variants.length > 0 &&
    SPELLINGS.get(model)?.[0].startsWith("gpu:") &&
    variants.every((word) => GPU_VARIANT.test(word));
  return isGpu ? [model, ...variants] : [typed];
}

/** The words of a search. Neighbours that spell one thing, such as `rms norm`, become one. */
function parseSearch(text) {
  const typed = text.toLowerCase().split(/\s+/).filter(squashed).flatMap(splitGpu);
  if (typed.length) searchIndex ??= buildSearchIndex();
  const words = [];
  for (let start = 0, end; start < typed.length; start = end) {
    let word = null;
    for (end = Math.min(start + LONGEST_PHRASE, typed.length); ; end--) {
      word = knownWord(typed.slice(start, end).join(" "));
      if (word || end === start + 1) break;
    }
    words.push({ typed: typed.slice(start, end).join(" "), ...(word ?? otherWord(typed[start])) });
  }
  return words;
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

/** The menu's name for a GPU that a link spells as `H100` or `nvidia-h100`. */
function gpuNamed(text) {
  const spellings = ["", "nvidia", "amd"].map((brand) => brand + squashed(text));
  return GPUS.has(text) ? text : ([...GPUS.keys()].find((name) => spellings.includes(squashed(name))) ?? text);
}

/** One name for each filter: the chosen one, or else the longest. */
function gpuChoices(chosenName) {
  const alike = Map.groupBy(GPUS.keys(), (name) => JSON.stringify(GPUS.get(name)));
  const best = (names) => (names.includes(chosenName) ? chosenName : names.sort((a, b) => b.length - a.length)[0]);
  return [...alike.values()].map(best).sort(naturally);
}

/** A model covers its variants, and groups that name only its architecture. */
const isOnGpu = (group, gpu) => !gpu || Boolean(GPUS.get(gpu)?.every((terms) => hasTerm(group, terms)));
