// Making elements. Text only ever becomes a text node, never markup.

const byId = (id) => document.getElementById(id);

/** h("p.quiet", {title}, "text", node). The properties are optional. A false, null or empty child is left out. */
function h(selector, ...children) {
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

const quiet = (...text) => h("p.quiet", text);
const remark = (...text) => h("p.remark", text);
const card = (title, ...content) => h("div.card", h("h3", title), content);
const code = (text) => h("code", text);
const tag = (text, kind = "plain") => [" ", h(`span.tag.${kind}`, text)];
/** Says why a section is empty. Commands are in backticks. */
const nothing = (text) =>
  h(
    "p.card.empty",
    text.split("`").map((part, n) => (n % 2 ? code(part) : part)),
  );
const introduction = (title, ...text) => [h("h2", title), h("p.lead", text)];
/** A long name, free to wrap after each underscore. */
const breakable = (name) => name.split(/(?<=_)/).map((part) => [part, h("wbr")]);

/** Puts the first items in `parent`, and returns the button that adds the rest, if there are more. */
function firstItems(parent, items, element, first) {
  fill(parent, items.slice(0, first).map(element));
  if (items.length <= first) return null;
  const more = h("button", `Show all ${count(items.length)}`);
  more.onclick = () => {
    parent.append(...items.slice(first).map(element));
    more.remove();
    // The keyboard goes on from the first new item.
    const next = parent.children[first];
    (next.querySelector("a") ?? Object.assign(next, { tabIndex: -1 })).focus({ preventScroll: true });
  };
  return more;
}

/** A table's column. `cell(row)` gives its content, and `kind` its CSS classes. */
const columnOf = (kind, more) => (title, cell) => ({ title, cell, kind, ...more });
const plainColumn = columnOf("");
const numberColumn = columnOf("number");
const proseColumn = columnOf("prose");
const wideColumn = columnOf("prose wide");
const optionalNumberColumn = columnOf("number", { optional: true });

/** A column that is false is left out, and so is one that is `optional` and empty. */
function table(columns, rows, first = Infinity) {
  const hasText = (column) => !column.optional || rows.some((row) => present([column.cell(row)]).length);
  const shown = present(columns).filter(hasText);
  const line = (name, content) => {
    const cells = shown.map((column) => h(name, { className: column.kind ?? "" }, content(column)));
    cells.forEach((cell, n) => (cell.dataset.title = shown[n].title));
    return h("tr", cells);
  };
  const head = line("th", (column) => column.title);
  const body = h("tbody");
  const more = firstItems(body, rows, (row) => line("td", (column) => column.cell(row)), first);
  return [h("div.scrolls", { tabIndex: 0 }, h("table", h("thead", head), body)), more];
}

/** A closed section, whose content is made when it is first opened. */
function folded(summary, content) {
  const details = h("details", h("summary", summary));
  details.addEventListener("toggle", () => details.append(...present([content()])), { once: true });
  return details;
}

/** A bar for a share from 0 to 1, after its text. */
function meter(share, text) {
  const bar = h("span.meter", { ariaHidden: true });
  bar.style.setProperty("--share", `${100 * Math.min(share, 1)}%`);
  return [text, bar];
}

function markCurrent(links, isCurrent) {
  for (const link of links) link.setAttribute("aria-current", isCurrent(link));
}
