// The components that several views share.

import { fill, h } from "./dom.js";
import { changed, go, here } from "./address.js";

/** Sets text in `backticks` as code. */
export const prose = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));

export const hint = (title, text, ...more) => h(".hint", h("h2", title), h("p", prose(text)), more);

export const chips = (links) =>
  h(
    "p.chips",
    links.map(([text, href]) => h("a", { href }, h("bdi", text))),
  );

/** An error, with links to the close spellings of an unknown word. */
export function problem(error) {
  const { params } = here();
  const name = error.param in params ? error.param : "word";
  const suggested = error.suggestions?.map((word) => [word, changed({ [name]: word })]);
  if (!suggested) return h(".problem", { role: "alert" }, h("p", prose(error.message)));
  const advice = suggested.length ? "Did you mean one of these?" : "Try a more common word.";
  return h(
    ".problem",
    { role: "alert" },
    h("p", `${error.message.replace(/ Did you mean .*$/s, "")} ${advice}`),
    suggested.length > 0 && chips(suggested),
  );
}

export const unknownWords = (words, effect) =>
  words.length > 0 && h("p.note", `Not in the vocabulary, ${effect}: ${[...new Set(words)].slice(0, 20).join(", ")}`);

export const bar = (share) => h("span.bar", { vars: { share: Math.max(0, Math.min(share, 1)) } });

/** Words with their scores. `more` gives a row's attributes, such as where it leads. */
export function ranking(found, more) {
  const row = (one) => [h("bdi", one.word), bar(one.score), h("span.score", one.score.toFixed(2))];
  return h(
    "ol.ranking",
    found.map((one) => h("li", h(more ? "a.row" : ".row", more?.(one) ?? {}, row(one)))),
  );
}

export const gauge = (cosine, caption) =>
  h(".gauge", h("strong", cosine.toFixed(2)), h("div", h("p", caption), bar(cosine)));

export const field = (label, control) => h("label.field", h("span", label), control);

export const textBox = (name, placeholder, rows = 3) =>
  h("textarea", { name, placeholder, rows, required: true, dir: "auto" });

/** Submitting puts the named controls' values into the address, in place of all else but the model. */
export function form(selector, ...children) {
  const element = h(`form${selector}`, ...children);
  element.onsubmit = (event) => {
    event.preventDefault();
    const cleared = Object.fromEntries(
      Object.keys(here().params)
        .filter((name) => name !== "model")
        .map((name) => [name, null]),
    );
    go(changed({ ...cleared, ...Object.fromEntries(new FormData(element)) }));
  };
  element.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
  };
  return element;
}

/** The controls show what the address says. */
export function restore(element, params) {
  for (const control of element.querySelectorAll("[name]"))
    control.value = params[control.name] ?? control.options?.[0]?.value ?? "";
}

export const choice = (name, options) =>
  h(
    "select",
    { name, onchange: (event) => event.target.form.requestSubmit() },
    options.map(([value, text]) => h("option", { value }, text ?? value)),
  );

/** The usual view: a heading, controls, and below them whatever `answer` gives for the address. */
export function page(title, lead, controls, answer) {
  const output = h("section.output", { "aria-live": "polite" });
  const element = h(".page", h("h1", title), h("p.lead", lead), controls, output);
  return {
    element,
    output,
    async show(params, ask) {
      restore(element, params);
      fill(output, await answer(params, ask));
    },
  };
}
