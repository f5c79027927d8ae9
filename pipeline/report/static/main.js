// Showing the section that the address names.

const VIEWS = new Map([
  ["boards", showBoards],
  ["cg", showCg],
  ["kernelbench", showKernelBench],
  ["sources", () => {}],
]);

function show() {
  const state = chosen();
  const view = VIEWS.has(state.view) ? state.view : "boards";
  if (byId(view).hidden) scrollTo(0, 0);
  for (const name of VIEWS.keys()) byId(name).hidden = name !== view;
  markCurrent(document.querySelectorAll("nav a"), (link) => link.dataset.view === view);
  VIEWS.get(view)(state);
}

function focusSearch(event) {
  if (event.key !== "/" || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  // The search is hidden in other sections, and on a phone behind an open group.
  if (!byId("q").offsetParent) choose({ view: "", group: "" });
  byId("q").focus();
  byId("q").select();
}

for (const time of document.querySelectorAll("time")) {
  Object.assign(time, { title: time.dateTime, textContent: ago(time.dateTime) });
}
setUpExplorer();
addEventListener("hashchange", show);
addEventListener("keydown", focusSearch);
show();
