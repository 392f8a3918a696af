// A stored document as a card. Each value of its metadata narrows the view to the documents that share it.

import { h } from "../dom.js";
import { here } from "../address.js";
import { excerpt, isolated } from "../text.js";
import { BOOKKEEPING } from "./filters.js";
import { canFilter, isObject, written } from "./scope.js";

const PLACE = ["source", "heading", "page", "passage", "passages", "lines"];

/** As a filter names them: a nested key becomes `outer.inner`, and a list's items share its key. */
function fieldsOf(value, key) {
  if (Array.isArray(value)) return value.flatMap((part) => fieldsOf(part, key));
  if (!isObject(value)) return [[key, value]];
  return Object.entries(value).flatMap(([inner, part]) =>
    fieldsOf(part, key === undefined ? inner : `${key}.${inner}`),
  );
}

const narrowing = (scope, key, value) =>
  canFilter(key)
    ? h(
        "a",
        { href: scope.narrowed({ [key]: value }), title: `Only ${key}: ${written(value)}` },
        isolated(written(value)),
      )
    : isolated(written(value));

const isPassage = ({ metadata }) => "passage_of" in metadata && typeof metadata.source === "string";

function source({ metadata: { source, heading, page } }, scope) {
  const parts = [heading && [" › ", isolated(written(heading))], page && ` · page ${written(page)}`];
  return h("p.source", narrowing(scope, "source", source), parts);
}

export function facts(document, scope) {
  const elsewhere = isPassage(document) ? [...PLACE, ...BOOKKEEPING] : BOOKKEEPING;
  const fields = fieldsOf(document.metadata).filter(([key]) => !elsewhere.includes(key));
  const fact = ([key, own]) =>
    h(
      "span",
      isolated(key),
      ": ",
      own.map(([, value], at) => [at > 0 && ", ", narrowing(scope, key, value)]),
    );
  const id = !isPassage(document) && h("bdi.id", document.id);
  return h("p.facts", id, [...Map.groupBy(fields, ([key]) => key)].map(fact));
}

export function card(document, scope, text = excerpt(document.text), ...more) {
  const like = scope.link("search", { like: document.id, mode: here().params.mode });
  return h(
    "li.card",
    isPassage(document) && source(document, scope),
    text,
    h(".foot", facts(document, scope), h("a", { href: like }, "More like this"), more),
  );
}
