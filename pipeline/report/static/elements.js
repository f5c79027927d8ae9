// The page's data, and the means to show it. Text only ever becomes a text node, never markup.

const DATA = JSON.parse(document.getElementById("data").textContent);

function rowsOf(name) {
  const { columns, rows } = DATA.tables[name];
  return rows.map((values) => {
    const row = {};
    columns.forEach((column, i) => (row[column] = values[i]));
    return row;
  });
}

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter(Boolean);

/** h("p.quiet", {title}, "text", node). A child that is false, null or empty is left out. */
function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** A column is {title, cell(row), kind}. One that is false is left out. Rows past `first` wait for a click. */
function table(columns, rows, first = Infinity) {
  const shown = present(columns);
  const cell = (tag, column, content) => h(tag, { className: column.kind ?? "" }, content);
  const line = (row) => h("tr", {}, shown.map((column) => cell("td", column, column.cell(row))));
  const head = h("thead", {}, h("tr", {}, shown.map((column) => cell("th", column, column.title))));
  const body = h("tbody", {}, rows.slice(0, first).map(line));
  const frame = h("div.scrolls", { tabIndex: 0 }, h("table", {}, head, body));
  const more = h("button", {}, `Show all ${count(rows.length)}`);
  more.onclick = () => {
    body.append(...rows.slice(first).map(line));
    more.remove();
    frame.focus({ preventScroll: true });
  };
  return [frame, rows.length > first && more];
}

/** A long name, free to wrap after each underscore. */
const breakable = (name) => name.split(/(?<=_)/).map((part) => [part, h("wbr")]);

function markCurrent(links, isCurrent) {
  for (const link of links) link.setAttribute("aria-current", isCurrent(link));
}

const naturally = new Intl.Collator("en", { numeric: true }).compare;
const count = new Intl.NumberFormat("en").format;
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const day = (time) => time?.slice(0, 10) ?? "";
const digits = (value, n) => (value >= 10 ** n ? value.toFixed(0) : value.toPrecision(n));
const times = (ratio) => (ratio == null ? "∞" : `${digits(ratio, 3)}×`);

function duration(ns) {
  if (ns == null) return "";
  const [unit, scale] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, size]) => ns >= size) ?? ["ns", 1];
  return `${digits(ns / scale, 4)} ${unit}`;
}

function ago(time) {
  const hours = Math.floor((Date.now() - Date.parse(time)) / 36e5);
  if (hours < 1) return "this hour";
  return `${hours < 48 ? plural(hours, "hour") : plural(Math.floor(hours / 24), "day")} ago`;
}
