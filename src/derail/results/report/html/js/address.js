// The address holds the whole view, so reload, Back and a copied link all work.

const listeners = [];

export const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address with these changes. null takes an entry out. */
function addressWith(changes) {
  const entries = Object.entries({ ...address(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

/** `at` names a section to scroll to. It lasts only until the next change. */
export function go(changes) {
  const next = addressWith({ at: null, ...changes });
  if (next !== (location.hash || "#")) history.pushState(null, "", next);
  for (const listener of listeners) listener();
}

export function onAddress(listener) {
  listeners.push(listener);
  addEventListener("popstate", listener);
}
