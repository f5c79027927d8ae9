// Showing the section that the address names, and keeping the reader's place.

const PAGES = new Map([
  ["operations", operationsPage],
  ["layer", layerPage],
  ["standings", standingsPage],
  ["kernelbench", kernelBenchPage],
  ["replications", replicationsPage],
  ["cg", cgPage],
  ["timings", timingsPage],
  ["unknown", ({ view }) => notHere("section", view, link({}, "Show the leaderboards"))],
]);
const SECTIONS = ["boards", "sources", ...PAGES.keys()];

/** What was unfolded, the scroll position and the focus, as the reader left them at each address. */
const places = new Map(history.state?.places);
let current = null;
let width = innerWidth;

const keepPlace = () => places.set(current.address, placeIn(byId(current.view)));

function show(returning = false) {
  const state = chosen();
  const view = !state.view ? "boards" : SECTIONS.includes(state.view) ? state.view : "unknown";
  const address = linkTo(Object.fromEntries(Object.entries(state).sort()));
  const [previous, focused] = [current, document.activeElement];
  if (previous) keepPlace();
  current = { view, address };

  for (const name of SECTIONS) byId(name).hidden = name !== view;
  markCurrent(document.querySelectorAll("nav a"), (item) => item.dataset.view === view);
  if (view === "boards") showBoards(state);
  // A section that is shown again keeps what the reader has unfolded in it.
  if (PAGES.has(view) && byId(view).dataset.address !== address) {
    fill(byId(view), PAGES.get(view)(state));
    byId(view).dataset.address = address;
  }
  // Charts take their width from the window, and miss its changes while they are hidden.
  if (view !== previous?.view) dispatchEvent(new Event("resize"));

  const place = returning && places.get(address);
  if (place) return returnTo(place, byId(view));
  fitTables();
  if (view === "boards") {
    if (view !== previous?.view) scrollTo(0, 0);
    if (state.group) revealGroup();
    else if (!focused.isConnected) byId("q")?.focus({ preventScroll: true });
  } else {
    scrollTo(0, 0);
    if (!focused.isConnected) (byId(focused.id) ?? byId(view)).focus({ preventScroll: true });
  }
}

function followLink(event) {
  const target = event.target.closest('a[href^="#"]');
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(target.getAttribute("href"), { returning: target.matches(".back") });
}

function focusSearch(event) {
  if (event.key !== "/" || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  // The search is hidden in other sections, and on a phone behind an open group.
  if (current.view !== "boards") go("#");
  else if (!byId("q").offsetParent) choose({ group: "" });
  byId("q").focus();
  byId("q").select();
}

function refit() {
  if (width === innerWidth) return;
  width = innerWidth;
  for (const frame of document.querySelectorAll(".blocks")) frame.classList.remove("blocks");
  fitTables();
}

function toggle({ target }) {
  if (target.open) target.unfold?.();
  fitTables();
}

/** The page is loaded anew after a reload, and on coming Back from another site. */
function leavePage() {
  keepPlace();
  history.replaceState({ places }, "");
}

for (const time of document.querySelectorAll("time")) {
  time.textContent = ago(time.dateTime);
}
// The browser would restore a position before the page that it belongs to is back.
history.scrollRestoration = "manual";
setUpExplorer();
addEventListener("popstate", () => show(true));
addEventListener("click", followLink);
addEventListener("keydown", focusSearch);
addEventListener("toggle", toggle, { capture: true });
addEventListener("resize", refit);
addEventListener("beforeunload", leavePage);
show(true);
