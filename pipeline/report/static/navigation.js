// All that the reader has chosen is in the address's hash, so every state of the page has a link.

const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const linkTo = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
const link = (state, ...text) => h("a", { href: linkTo(state) }, text);
/** A link to a group, unless a limit left the group out. */
const groupLink = (id, text) => (GROUPS.has(id) ? link({ group: id }, text) : text);

/** Each change is an entry in the history, except that the letters of one search share one. */
function go(address, { typing = false, returning = false } = {}) {
  const replaces = (typing && history.state?.typing) || address === linkTo(chosen());
  history[replaces ? "replaceState" : "pushState"]({ typing }, "", address);
  show(returning);
}

const choose = (changes, how) => go(linkTo({ ...chosen(), ...changes }), how);

/** The one of these names that an address means, in any case. If there is none, what the address has. */
const spelledAmong = (names, typed) =>
  names.includes(typed) ? typed : (names.find((name) => name?.toLowerCase() === typed.toLowerCase()) ?? typed);

/** Fills a select. An option is [value, label, heading], or just a value. A value that it does not offer is shown as such. */
function offer(select, options, value) {
  const entries = options.map((entry) => [entry].flat());
  const option = ([key, label]) => new Option(label ?? key, key);
  const sections = [...Map.groupBy(entries, ([, , heading]) => heading)];
  fill(
    select,
    entries.every(([key]) => key !== value) && h("option", { value, disabled: true }, `${value} (not in this page)`),
    sections.map(([label, own]) => (label ? h("optgroup", { label }, own.map(option)) : own.map(option))),
  );
  select.value = value;
  return select;
}

/** A labelled select for one key of the address. Choosing also makes the changes in `besides`. */
function menu(key, label, options, value, besides = {}) {
  const select = h("select", { id: `choose-${key}`, ariaLabel: label });
  select.oninput = () => choose({ ...besides, [key]: select.value });
  return h("label", label, offer(select, options, value));
}

/** A labelled search box for one key of the address. Make it once, and set its `control`'s value on each visit. */
function searchBox(key, label, placeholder) {
  const input = h("input", { id: `choose-${key}`, type: "search", autocomplete: "off", placeholder });
  input.oninput = () => choose({ [key]: input.value }, { typing: true });
  return h("label", label, input);
}

/** Where the reader is in a section. An element is known by its path, as the section may be drawn again. */
function placeIn(section) {
  const pathOf = (node) =>
    node === section ? [] : [...pathOf(node.parentNode), [...node.parentNode.children].indexOf(node)];
  const folds = [...section.querySelectorAll("details, .more[hidden]")];
  return {
    folds: folds.map((fold) => [pathOf(fold), fold.open ?? true]),
    focused: section.contains(document.activeElement) ? pathOf(document.activeElement) : [],
    top: scrollY,
    listTop: byId("list").scrollTop,
  };
}

function returnTo({ folds, focused, top, listTop }, section) {
  const at = (path) => path.reduce((node, n) => node?.children[n], section);
  // A fold inside another exists only once that one is open.
  for (let waiting = folds, before; waiting.length !== before;) {
    before = waiting.length;
    waiting = waiting.filter(([path, open]) => {
      const fold = at(path);
      if (fold?.matches("details")) fold.open = open;
      if (open && !fold?.hidden) fold?.unfold?.();
      return !fold;
    });
  }
  fitTables();
  (at(focused) ?? section).focus({ preventScroll: true });
  if (section.contains(byId("list"))) byId("list").scrollTop = listTop;
  scrollTo(0, top);
}

/** The message for a link to something that this page does not hold. */
function notHere(noun, value, instead) {
  return h("p.empty", { role: "status" }, `This page has no ${noun} “`, h("bdi", value), "”. ", instead);
}
