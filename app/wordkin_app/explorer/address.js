// All that a view shows follows from the part of the address after #, which is shareable and reaches no server's log.

export function here() {
  const [path, query] = location.hash.split("?");
  return { view: path.slice(2), params: Object.fromEntries(new URLSearchParams(query)) };
}

const lastSeen = new Map();
/** The model of the last view that any model will do for, while one is shown that needs a special model. */
let [usualModel, isSpecial] = [undefined, false];

/** The collection and its filter stay chosen from view to view, and so does any model but a special view's own. */
export function link(view, params = {}) {
  const { model, collection, filter } = here().params;
  const kept = { model: isSpecial && view !== here().view ? usualModel : model, collection, filter };
  const given = Object.entries({ ...kept, ...params }).filter(([, value]) => value || value === 0);
  return `#/${view}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

/** Notes the view that is shown, and names it in an address that did not. */
export function arriveAt({ name, needs }) {
  const { view, params } = here();
  if (view !== name) history.replaceState(null, "", link(name, params));
  lastSeen.set(name, params);
  isSpecial = Boolean(needs);
  if (!isSpecial) usualModel = params.model;
}

/** Where a view's tab leads: back to what it last showed, but for any part of another collection or filter. */
export function tabOf({ name, needs }) {
  const { model, collection, filter, theme, like, ...own } = lastSeen.get(name) ?? {};
  return link(name, {
    ...own,
    ...(needs && model && { model }),
    like: collection === here().params.collection && like,
  });
}

/** This view, with some of its parameters changed. */
export const changed = (params) => link(here().view, { ...here().params, ...params });

/** Changes some parameters, but draws nothing and leaves no step for Back. */
export const amend = (params) => history.replaceState(history.state, "", changed(params));

export const showAgain = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** For when the user has not asked for an answer. Their place is kept, and no prompt interrupts them. */
export const redraw = () => dispatchEvent(new Event("redraw"));

/** What was searched for while it was being typed is no step to go back to. */
export function go(address) {
  if (address === location.hash) showAgain();
  else if (here().params.prefix) location.replace(address);
  else location.hash = address;
}
