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

/** Replaces the children. One that stays and has the focus is not moved, which would interrupt the typing in it. */
function fill(element, ...children) {
  const nodes = present(children);
  const kept = nodes.findIndex((node) => node.parentNode === element && node.contains(document.activeElement));
  if (kept < 0) return element.replaceChildren(...nodes);
  for (const child of [...element.childNodes]) if (child !== nodes[kept]) child.remove();
  element.prepend(...nodes.slice(0, kept));
  element.append(...nodes.slice(kept + 1));
}

const quiet = (...text) => h("p.quiet", text);
const remark = (...text) => h("p.remark", text);
const card = (title, ...content) => h("div.card", h("h3", title), content);
const code = (text) => h("code", text);
const tag = (text, kind = "plain") => [" ", h(`span.tag.${kind}`, text)];
/** One of kernelhouse's own sentences, with what is in backticks as code. */
const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? code(part) : part));
/** Says why a section is empty. */
const nothing = (text) => h("p.card.empty", withCode(text));
const introduction = (title, ...text) => [h("h2", title), h("p.lead", text)];
/** A long name, free to wrap after each underscore. */
const breakable = (name) => name.split(/(?<=_)/).map((part) => [part, h("wbr")]);

/** Outside text that was split at its line breaks. */
const onLines = (lines) => lines && h("bdi", lines.join("\n"));

/** Puts the first items in `parent`, and returns the button that adds the rest, if there are more. */
function firstItems(parent, items, element, first) {
  fill(parent, items.slice(0, first).map(element));
  if (items.length <= first) return null;
  const more = h("button.more", `Show all ${count(items.length)}`);
  more.unfold = () => {
    parent.append(...items.slice(first).map(element));
    // It stays in the page, so that the paths of `placeIn` hold.
    more.hidden = true;
  };
  more.onclick = () => {
    more.unfold();
    fitTables();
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

/** Gives each row of a table a block of its own, if the table is too wide or, on a phone, has long text. */
function fitTables() {
  const isWordy = (frame) => frame.querySelector(".wide, th:nth-child(5), .prose ~ .prose");
  const crowded = (frame) => frame.scrollWidth > frame.clientWidth || (innerWidth <= 600 && isWordy(frame));
  const frames = [...document.querySelectorAll("section:not([hidden]) .scrolls:not(.blocks)")];
  for (const frame of frames.filter(crowded)) frame.classList.add("blocks");
}

/** A closed section, whose content is made when it is first opened. */
function folded(summary, content) {
  const details = h("details", h("summary", summary));
  details.unfold = () => details.children.length === 1 && details.append(...present([content()]));
  return details;
}

/** A key to sort by, which puts the values of `order` first and in that order. */
const placeAmong = (order, value) => (order.includes(value) ? order.indexOf(value) : order.length);

/** A bar for a share from 0 to 1, after its text. */
function meter(share, text) {
  const bar = h("span.meter", { ariaHidden: true });
  bar.style.setProperty("--share", `${100 * Math.min(share, 1)}%`);
  return [text, bar];
}

function markCurrent(links, isCurrent) {
  for (const link of links) link.setAttribute("aria-current", isCurrent(link));
}
