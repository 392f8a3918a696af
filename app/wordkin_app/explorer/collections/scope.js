// The documents that a view is about: a collection, and a filter on their metadata.

import { get, parsed, post, Refusal } from "../api.js";
import { changed, link } from "../address.js";

export const isObject = (value) => value != null && Object.getPrototypeOf(value) === Object.prototype;

export const written = (value) => (value && typeof value === "string" ? value : JSON.stringify(value));

/** In a filter, such a key would be an operator. */
export const canFilter = (key) => !key.startsWith("$");

export class Scope {
  constructor({ name, status }, filter) {
    [this.collection, this.status] = [name, status];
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
    return get(this.#path(route), query);
  }

  post(route, body) {
    return post(this.#path(route), body);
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
    const filter = JSON.stringify({ ...this.filter, ...conditions });
    return changed({ collection: this.collection, filter: filter !== "{}" && filter, theme: null });
  }

  #path(route) {
    return `collections/${encodeURIComponent(this.collection)}/${route}`;
  }
}
