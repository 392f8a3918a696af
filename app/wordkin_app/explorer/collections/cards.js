// A stored document as a card. Each value of its metadata narrows the view to the documents that share it.

import { change } from "../api.js";
import { h } from "../dom.js";
import { here, showAgain } from "../address.js";
import { confirmed } from "../components.js";
import { markPlace } from "../place.js";
import { excerpt, isolated, shortened } from "../text.js";
import { BOOKKEEPING, canFilter, fieldsOf, written } from "./scope.js";

const PLACE = ["source", "heading", "page", "passage", "passages", "lines"];
const LONGEST_LINK = 200;

function narrowing(scope, key, value) {
  const text = written(value);
  if (text.length > LONGEST_LINK) return excerpt(text);
  return canFilter(key) ? scope.narrowing({ [key]: value }, `Only ${key}: ${text}`, isolated(text)) : isolated(text);
}

function deleting({ id, text }, scope) {
  const remove = () => change(scope.post("delete", { ids: [id] }));
  async function onclick({ target }) {
    const consequence = ["“", isolated(shortened(text, 160)), "” cannot be brought back."];
    if (!(await confirmed("Delete this document?", consequence, "Delete", remove))) return;
    if (target.isConnected) markPlace(target);
    showAgain();
  }
  return h("button.plain", { onclick }, "Delete");
}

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
      "div",
      isolated(key),
      ": ",
      own.map(([, value], at) => [at > 0 && ", ", narrowing(scope, key, value)]),
    );
  const id = !isPassage(document) && h("bdi.id", document.id);
  return h(".facts", id, [...Map.groupBy(fields, ([key]) => key)].map(fact));
}

export function card(document, scope, text = excerpt(document.text), ...more) {
  const like = scope.link("search", { like: document.id, mode: here().params.mode });
  return h(
    "li.card",
    isPassage(document) && source(document, scope),
    text,
    h(".foot", facts(document, scope), h("a", { href: like }, "More like this"), deleting(document, scope), more),
  );
}
