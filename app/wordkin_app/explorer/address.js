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

const lastSeen = new Map();

/** Where a view's tab leads: back to what it last showed, but for any part of another collection or filter. */
export function tabOf(name) {
  const { view, params } = here();
  lastSeen.set(view, params);
  const { model, collection, filter, theme, like, ...own } = lastSeen.get(name) ?? {};
  return link(name, { ...own, like: collection === params.collection && like });
}

/** This view, with some of its parameters changed. */
export const changed = (params) => link(here().view, { ...here().params, ...params });

export const showAgain = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** For when the server has changed, and not the address. The user's place is kept. */
export const redraw = () => dispatchEvent(new Event("redraw"));

export function go(address) {
  if (address === location.hash) showAgain();
  else location.hash = address;
}
