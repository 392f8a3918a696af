// All that a view shows follows from the part of the address after #, which is shareable and reaches no server's log.

export function here() {
  const [path, query] = location.hash.split("?");
  return { view: path.slice(2) || "map", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(view, params = {}) {
  const given = Object.entries({ model: here().params.model, ...params }).filter(([, value]) => value || value === 0);
  return `#/${view}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

/** This view, with some of its parameters changed. */
export const changed = (params) => link(here().view, { ...here().params, ...params });

export function go(address) {
  if (address === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}
