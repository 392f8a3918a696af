// The frame around the views: which one is shown, for which model, and the call behind it.
//
// A view is {name, title, able(model), open(context)}. `open` gives {element, output, show(params, ask)}, and `show`
// is called whenever the address changes. A view that `needs` a special model has a tab only where one is served.

import { asCurl, get, Refusal, send } from "./api.js";
import { fill, h } from "./dom.js";
import { hint, problem } from "./components.js";
import { changed, go, here, link } from "./address.js";
import { analogies } from "./views/analogies.js";
import { compare } from "./views/compare.js";
import { context } from "./views/context.js";
import { search, texts, themes } from "./views/documents.js";
import { classify, names } from "./views/labelling.js";
import { map } from "./views/map.js";
import { about } from "./views/model.js";
import { translate } from "./views/translating.js";

const VIEWS = [map, compare, analogies, search, themes, texts, context, classify, names, translate, about];
const [main, nav, footer, picker, call] = ["main", "nav", "footer", "#model", "#call"].map((at) =>
  document.querySelector(at),
);
let opened, showing;

function enter(view, models, model) {
  opened?.life.abort();
  const life = new AbortController();
  const fix = view.needs ?? "Serve a model from `wordkin train`, or import ELMo again with `--vocabulary`.";
  const lacking = hint("No served model can show this", fix);
  const shown = model ? view.open({ model, models, signal: life.signal }) : { element: h(".page", lacking), show() {} };
  opened = { view, model, life, ...shown };
  fill(main, shown.element);
  document.title = `${view.title} · wordkin`;
}

async function route(models) {
  const { view: name, params } = here();
  const view = VIEWS.find((one) => one.name === name) ?? [map, translate].find((one) => models.some(one.able)) ?? map;
  const able = models.filter(view.able);
  const model = able.find((one) => one.id === params.model) ?? able[0];
  const tab = (one) => h("a", { href: link(one.name), "aria-current": one === view && "page" }, one.title);
  const tabs = VIEWS.filter((one) => !one.needs || models.some(one.able)).map(tab);
  const focused = [...nav.children].indexOf(document.activeElement);
  fill(nav, tabs).querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  tabs[focused]?.focus();
  fill(
    picker,
    able.map(({ id }) => h("option", { value: id, selected: id === model.id }, id)),
  ).hidden = !model || view.anyModel;
  if (opened?.view !== view || opened.model !== model) enter(view, models, model);

  showing?.abort();
  const { signal } = (showing = new AbortController());
  const ask = (request, { quietly = false } = {}) => {
    if (!quietly) call.append(call.textContent && "\n", asCurl(request));
    footer.hidden = !call.textContent;
    return send(request, signal);
  };
  fill(call);
  main.ariaBusy = "true";
  try {
    if (params.model && !models.some((one) => one.id === params.model)) {
      const message = `This server has no model named “${params.model}”.`;
      throw new Refusal({ message, param: "model", suggestions: able.map(({ id }) => id) });
    }
    await opened.show(params, ask);
  } catch (error) {
    if (!signal.aborted) fill(opened.output ?? main, problem(error));
  }
  if (signal.aborted) return;
  main.ariaBusy = "false";
  footer.hidden = !call.textContent;
}

function copying(button, text) {
  const label = button.textContent;
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = label), 1200);
    } catch {
      // Over plain HTTP, browsers give a page no clipboard.
      prompt("Copy this:", text());
    }
  };
}

function followTheme() {
  const [root, system] = [document.documentElement, matchMedia("(prefers-color-scheme: dark)")];
  const apply = () => {
    root.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
    dispatchEvent(new Event("themechange"));
  };
  document.querySelector("#theme").onclick = () => {
    localStorage.setItem("theme", root.dataset.theme === "dark" ? "light" : "dark");
    apply();
  };
  system.onchange = apply;
  apply();
}

followTheme();
copying(document.querySelector("#copy-call"), () => call.textContent);
copying(document.querySelector("#copy-link"), () => new URL(changed({ model: opened.model.id }), location.href).href);
picker.onchange = () => go(changed({ model: picker.value }));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  main.querySelector("input, textarea")?.focus();
});
try {
  const { data: models } = await send(get("models"));
  addEventListener("hashchange", () => route(models));
  await route(models);
} catch (error) {
  fill(main, h(".page", problem(error)));
}
