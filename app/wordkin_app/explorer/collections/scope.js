// The documents that a view is about: a collection, and a filter on their metadata.

import { get, parsed, post, Refusal } from "../api.js";
import { changed, link } from "../address.js";
import { h } from "../dom.js";

export const isObject = (value) => value != null && Object.getPrototypeOf(value) === Object.prototype;

export const written = (value) => (value && typeof value === "string" ? value : JSON.stringify(value));

/** In a filter, such a key would be an operator. */
export const canFilter = (key) => !key.startsWith("$");

/** How `wordkin add` keeps track of files. They are hashes, and tell a reader nothing. */
export const BOOKKEEPING = ["passage_of", "file_version", "row_of"];

/** As a filter names them: a nested key becomes `outer.inner`, and a list's items share its key. */
export function fieldsOf(value, key) {
  if (Array.isArray(value)) return value.flatMap((part) => fieldsOf(part, key));
  if (!isObject(value)) return [[key, value]];
  return Object.entries(value).flatMap(([inner, part]) =>
    fieldsOf(part, key === undefined ? inner : `${key}.${inner}`),
  );
}

export const pathOf = (collection, route) => `collections/${encodeURIComponent(collection)}${route ? `/${route}` : ""}`;

export class Scope {
  /** `typed()` gives the conditions that have been typed and not yet applied. */
  constructor({ name, status }, filter, typed) {
    [this.collection, this.status, this.typed] = [name, status, typed];
    try {
      this.filter = parsed(filter || "{}");
    } catch {}
    if (isObject(this.filter)) return;
    const links = [["Remove the filter", changed({ filter: null })]];
    throw new Refusal({ message: "This link's filter is incomplete.", links });
  }

  get isNarrowed() {
    return Object.keys(this.filter).length > 0;
  }

  get whyEmpty() {
    return this.isNarrowed ? "No document passes the filter." : "The collection is empty.";
  }

  get(route, query) {
    return get(pathOf(this.collection, route), query);
  }

  post(route, body) {
    return post(pathOf(this.collection, route), body);
  }

  /** A request for the documents that pass the filter. */
  filtered(route, body) {
    return this.post(route, { ...body, filter: this.isNarrowed ? this.filter : undefined });
  }

  link(view, params) {
    return link(view, { collection: this.collection, ...params });
  }

  /** This view with other conditions on some keys, or with none for `undefined`. Other documents have other themes. */
  narrowed(conditions) {
    const filter = JSON.stringify({ ...this.filter, ...this.typed(), ...conditions });
    return changed({ collection: this.collection, filter: filter !== "{}" && filter, theme: null });
  }

  /** A link to there. It takes along whatever is typed between its drawing and the click. */
  narrowing(conditions, title, ...children) {
    const onclick = ({ currentTarget }) => (currentTarget.href = this.narrowed(conditions));
    return h("a", { href: this.narrowed(conditions), title, onclick }, children);
  }
}
