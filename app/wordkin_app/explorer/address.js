// All that a view shows follows from the part of the address after #, which is shareable and reaches no server's log.

export function here() {
  const [path, query] = location.hash.split("?");
  return { view: path.slice(2), params: Object.fromEntries(new URLSearchParams(query)) };
}

/** The model, the collection and its filter stay chosen from view to view. */
export function link(view, params = {}) {
  const { model, collection, filter } = here().params;
  const given = Object.entries({ model, collection, filter, ...params }).filter(([, value]) => value || value === 0);
  return `#/${view}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

/** This view, with some of its parameters changed. */
export const changed = (params) => link(here().view, { ...here().params, ...params });

export const showAgain = () => dispatchEvent(new HashChangeEvent("hashchange"));

export function go(address) {
  if (address === location.hash) showAgain();
  else location.hash = address;
}
