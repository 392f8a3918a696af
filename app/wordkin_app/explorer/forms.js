// Forms whose controls stand for the parameters of the address.

import { h } from "./dom.js";
import { go, here, link } from "./address.js";
import { direction } from "./text.js";

export const field = (label, control) => h("label.field", h("span", label), control);

export const textBox = (name, rows) => h("textarea", { name, rows, required: true, dir: "auto" });

export const options = (pairs, chosen) =>
  pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text ?? value));

function submit(form) {
  // What is typed from now on is newer than the address, and must outlive its showing.
  for (const box of form.querySelectorAll("input[name], textarea[name]")) box.defaultValue = box.value;
  go(link(here().view, Object.fromEntries(new FormData(form))));
}

/** A choice counts at once, even while a box beside it is still empty. */
export const choice = (name, pairs) =>
  h("select", { name, onchange: ({ target }) => submit(target.form) }, options(pairs));

const turn = (box) => box.dir && (box.dir = direction(box.value));

/** Submitting puts the named controls' values into the address, in place of the view's other parameters. */
export function form(selector, ...children) {
  const element = h(`form${selector}`, ...children);
  element.onsubmit = (event) => {
    event.preventDefault();
    submit(element);
  };
  element.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
  };
  element.oninput = (event) => turn(event.target);
  return element;
}

/**
 * The controls show what the address says. A box keeps what was typed into it until its own parameter changes.
 * Gives the parameters as shown: a list that lacks the address's choice falls back to its first.
 */
export function restore(element, params) {
  const shown = { ...params };
  for (const control of element.querySelectorAll("[name]")) {
    const wanted = params[control.name] ?? "";
    if (control.options) {
      control.selectedIndex = Math.max(0, [...control.options].map(({ value }) => value).indexOf(wanted));
      shown[control.name] = control.value;
    } else if (control.defaultValue !== wanted) turn(Object.assign(control, { defaultValue: wanted, value: wanted }));
  }
  return shown;
}
