// The frame around the views: which one is shown, for which model, and the call behind it.
//
// A view is {name, title, able(model, models), open(context)}. `open` gives {element, output, show(params, ask)}, and
// perhaps `failed()`, which clears whatever lies outside `output`. `show` is called whenever the address changes. A view
// that `needs` a special model has a tab only where one is served. One that is `ofCollection` uses that one's own model.

import { asCurl, Refusal } from "./api.js";
import { send, served } from "./served.js";
import { fill, h } from "./dom.js";
import { copying, followTheme } from "./buttons.js";
import { hint, problem } from "./components.js";
import { arriveAt, changed, go, here, link, redraw, tabOf } from "./address.js";
import { focusOn, hasFocus, replace, returnTo, reveal } from "./place.js";
import { adding, takeDroppedFiles } from "./views/adding.js";
import { analogies } from "./views/analogies.js";
import { compare } from "./views/compare.js";
import { context } from "./views/context.js";
import { duplicates } from "./views/duplicates.js";
import { classify, names } from "./views/labelling.js";
import { map } from "./views/map.js";
import { about } from "./views/model.js";
import { search } from "./views/search.js";
import { texts } from "./views/texts.js";
import { themes } from "./views/themes.js";
import { translate } from "./views/translating.js";

const TABS = [map, compare, analogies, search, themes, duplicates, texts, context, classify, names, translate, about];
const [main, nav, footer, picker, call, news] = ["main", "nav", "footer", "#model", "#call", "#news"].map((at) =>
  document.querySelector(at),
);
let opened, showing;

function blank(...children) {
  const output = h("section.output", { tabindex: -1 }, children);
  return { element: h(".page", output), output, show() {} };
}

function enter(view, models, model) {
  opened?.life.abort();
  const life = new AbortController();
  const fix = view.needs ?? "Serve a model from `wordkin train`, or import ELMo again with `--vocabulary`.";
  const shown = model
    ? view.open({ model, models, signal: life.signal })
    : blank(hint("No served model can show this", fix));
  opened = { view, model, models, life, ...shown };
  replace(view, shown.element);
  document.title = `${view.title} · wordkin`;
}

/** Draws the header for the address, and enters its view unless that is open already. */
function frame(models, { view: name, params }) {
  const ableFor = (view) => models.filter((model) => view.able(model, models));
  const usual = [map, translate, context].find((one) => ableFor(one).length) ?? map;
  const view = [...TABS, adding].find((one) => one.name === name) ?? usual;
  arriveAt(view);
  const able = ableFor(view);
  const model = able.find((one) => one.id === params.model) ?? able[0];
  const tab = (one) => h("a", { href: tabOf(one), "aria-current": one === view && "page" }, one.title);
  const tabs = TABS.filter((one) => !one.needs || ableFor(one).length).map(tab);
  const focused = [...nav.children].indexOf(document.activeElement);
  fill(nav, tabs).querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  tabs[focused]?.focus();
  document.querySelector(".brand").href = link(usual.name);
  fill(
    picker,
    able.map(({ id }) => h("option", { value: id, selected: id === model.id }, id)),
  ).hidden = !model || view.ofCollection;
  if (opened?.view !== view || opened.model !== model || opened.models !== models) enter(view, models, model);
  if (params.model && !view.ofCollection && !models.some((one) => one.id === params.model)) {
    const links = able.map(({ id }) => [id, changed({ model: id })]);
    throw new Refusal({ message: `This server has no model named “${params.model}”.`, links });
  }
}

/** Shows what the address says. `inPlace` is for when the user did not ask for it. */
async function route({ inPlace = false } = {}) {
  showing?.abort();
  const [{ signal }, hadFocus] = [(showing = new AbortController()), hasFocus()];
  const ask = (request, { quietly = false, known } = {}) => {
    if (!quietly) call.append(call.textContent && "\n", asCurl(request));
    return known ?? send(request, signal, inPlace);
  };
  fill(call);
  main.ariaBusy = "true";
  try {
    const models = await served();
    signal.throwIfAborted();
    frame(models, here());
    await opened.show(here().params, ask);
  } catch (error) {
    if (signal.aborted) return;
    opened?.failed?.();
    if (opened) fill(opened.output, problem(error));
    else fill(main, h(".page", problem(error)));
    if (error.wait) setTimeout(() => signal.aborted || redraw(), 1000 * error.wait);
  }
  if (signal.aborted) return;
  main.ariaBusy = "false";
  footer.hidden = !call.textContent;
  focusOn(opened?.output ?? main, hadFocus || !opened);
  if (opened && !inPlace) await (history.state ? returnTo : reveal)(opened.output, signal);
}

function announce({ detail: fresh }) {
  const named = fresh.map(({ id, model_id }) => `version ${model_id.slice(0, 8)} of ${id}`).join(" and ");
  fill(news, `The server now has ${named || "other models"}. The page has been drawn anew.`);
  redraw();
}

/** It names what this view shows, and nothing that is only remembered for others. */
function shareable() {
  const own = opened.view.ofCollection ? { model: null } : { model: opened.model.id, collection: null, filter: null };
  return new URL(changed(own), location.href).href;
}

followTheme();
takeDroppedFiles();
copying(document.querySelector("#copy-call"), () => call.textContent);
copying(document.querySelector("#copy-link"), shareable);
picker.onchange = () => go(changed({ model: picker.value }));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  main.querySelector("input:not([type=hidden]), textarea")?.focus();
});
addEventListener("modelchange", announce);
addEventListener("redraw", () => route({ inPlace: true }));
addEventListener("hashchange", () => {
  fill(news);
  route();
});
route();
