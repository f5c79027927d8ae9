// All that the reader has chosen is in the address's hash, so every state of the page has a link.

const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function linkTo(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

/** Change the address without a new entry in the history, as for each letter of a search. */
function choose(changes) {
  history.replaceState(null, "", linkTo({ ...chosen(), ...changes }));
  dispatchEvent(new HashChangeEvent("hashchange"));
}
