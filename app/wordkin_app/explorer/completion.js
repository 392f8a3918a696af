// A box that offers to complete what is typed.

import { get } from "./api.js";
import { send } from "./served.js";
import { fill, h, number } from "./dom.js";

let boxes = 0;

/** `offersFor(typed, signal)` gives a list of {word, count}. */
export function completing(attributes, offersFor) {
  const id = `offers-${++boxes}`;
  const list = h("ul", { id, role: "listbox", "aria-label": "Completions", hidden: true });
  const input = h("input", {
    ...attributes,
    dir: "auto",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    role: "combobox",
    "aria-autocomplete": "list",
    "aria-controls": id,
    "aria-expanded": "false",
  });
  let offers = [];
  let active = -1;
  let pending;

  function offer(words, at = -1) {
    [offers, active] = [words, at];
    const option = ({ word, count }, place) =>
      h(
        "li",
        { id: `${id}-${place}`, role: "option", "aria-selected": String(place === at), onclick: () => take(word) },
        h("bdi", word),
        count != null && h("span.score", number(count)),
      );
    fill(list, words.map(option)).hidden = !words.length;
    input.ariaExpanded = String(words.length > 0);
    if (at < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", `${id}-${at}`);
    list.children[at]?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function close() {
    pending?.abort();
    offer([]);
  }

  function take(word) {
    input.value = word;
    close();
    const empty = input.form.querySelector(":invalid");
    if (empty) empty.focus();
    else input.form.requestSubmit();
  }

  input.oninput = async () => {
    const prefix = input.value.trim();
    if (!prefix) return close();
    pending?.abort();
    const { signal } = (pending = new AbortController());
    // Typing goes on without suggestions. The search itself will say what is wrong.
    const found = await offersFor(prefix, signal).catch(() => []);
    if (!signal.aborted) offer(found);
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: offers.length - (active >= 0) }[event.key];
    if (event.isComposing) return;
    if (step !== undefined && offers.length) offer(offers, (active + step) % offers.length);
    else if (event.key === "Enter" && input.value.trim()) take(offers[active]?.word ?? input.value.trim());
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  };
  input.onblur = close;
  list.onmousedown = (event) => event.preventDefault();
  return h(".completing", input, list);
}

/** It offers the model's most frequent words that begin with what is typed. */
export function wordBox(model, name, label, placeholder = "") {
  const offersFor = async (prefix, signal) =>
    (await send(get("vocabulary", { prefix, k: 8, model: model.id }), signal)).words;
  return completing({ name, placeholder, required: true, "aria-label": label }, offersFor);
}
