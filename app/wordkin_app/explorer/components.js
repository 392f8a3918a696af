// The components that several views share.

import { fill, h, number } from "./dom.js";
import { changed, here, showAgain } from "./address.js";
import { restore } from "./forms.js";
import { isolated } from "./text.js";

/** Sets text in `backticks` as code. */
export const prose = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));

export const hint = (title, text, ...more) => h(".hint", h("h2", title), h("p", prose(text)), more);

export const chips = (links) =>
  links.length > 0 &&
  h(
    "p.chips",
    links.map(([text, href]) => h("a", { href }, isolated(text))),
  );

/** An error, with what may mend it: the close spellings of an unknown word, its own links, or another try. */
export function problem(error, retry = showAgain) {
  let { message, links = [] } = error;
  if (error.suggestions) {
    const name = error.param in here().params ? error.param : "word";
    links = error.suggestions.map((word) => [word, changed({ [name]: word })]);
    message = message.replace(/ Did you mean .*$/s, "");
    message += links.length ? " Did you mean one of these?" : " Try a more common word.";
  }
  const again = error.retry && retry && h("button", { type: "button", onclick: retry }, error.retry);
  return h(".problem", { role: "alert" }, h("p", prose(message)), chips(links), again);
}

export const unknownWords = (words, effect) =>
  words.length > 0 &&
  h("p.note", `Not in the vocabulary${effect ? `, ${effect}` : ""}: ${[...new Set(words)].slice(0, 20).join(", ")}`);

export const bar = (share) => h("span.bar", { vars: { share: Math.max(0, Math.min(share, 1)) } });

/** A word with its score. `attributes` may say where it leads. */
export const scored = ({ word, score }, attributes = {}) =>
  h(
    "li",
    h(attributes.href ? "a.row" : ".row", attributes, h("bdi", word), bar(score), h("span.score", score.toFixed(2))),
  );

export const ranking = (found, attributes) =>
  h(
    "ol.ranking",
    found.map((one) => scored(one, attributes?.(one))),
  );

export const gauge = (cosine, caption) =>
  h(".gauge", h("strong", cosine.toFixed(2)), h("div", h("p", caption), bar(cosine)));

/** A list that grows a page at a time. A page is {items, next}, and `load(next)` gives the one that follows. */
export function paged(selector, first, load, total) {
  const [list, foot] = [h(selector), h(".more")];
  function add({ items, next }) {
    list.append(...items);
    const shown = number(list.children.length);
    const more = Object.assign(h("button", "Show more"), { onclick: extend });
    async function extend() {
      const button = foot.querySelector("button");
      if (button.disabled) return;
      button.disabled = true;
      try {
        const [item] = add(await load(next));
        item?.setAttribute("tabindex", -1);
        item?.focus({ preventScroll: true });
      } catch (error) {
        fill(foot, problem(error, extend));
      }
    }
    if (next === null) fill(foot, list.children.length > first.items.length && h("span.note", `All ${shown} shown`));
    else fill(foot, h("span.note", total ? `${shown} of ${number(total)} shown` : `The best ${shown} shown`), more);
    return items;
  }
  add(first);
  return [list, foot];
}

/** Asks before something is done that cannot be undone. Gives whether it was done. */
export function confirmed(question, consequence, action, act) {
  const [fault, cancel] = [h("div"), h("button", { type: "button", autofocus: true }, "Cancel")];
  const form = h(
    "form",
    h("h2", question),
    h("p", consequence),
    fault,
    h("p.line", h("button.primary", action), cancel),
  );
  const dialog = document.body.appendChild(h("dialog", { "aria-label": question }, form));
  cancel.onclick = () => dialog.close();
  form.onsubmit = (event) => {
    event.preventDefault();
    if (event.submitter.disabled) return;
    event.submitter.disabled = true;
    act().then(
      () => dialog.close("done"),
      (error) => {
        fill(fault, problem(error, null));
        event.submitter.disabled = false;
      },
    );
  };
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    };
  });
}

/** The usual view: a heading, controls, and below them whatever `answer` gives for the address. */
export function page(title, lead, controls, answer) {
  const output = h("section.output", { "aria-live": "polite", tabindex: -1 });
  const element = h(".page", h("h1", title), h("p.lead", lead), controls, output);
  let latest;
  return {
    element,
    output,
    async show(params, ask) {
      const own = (latest = answer(restore(element, params), ask));
      const result = await own;
      if (own === latest) fill(output, result);
    },
  };
}
