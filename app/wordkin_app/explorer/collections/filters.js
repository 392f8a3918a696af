// The filter's conditions, and a panel that sets them from the collection's own metadata.

import { fill, h } from "../dom.js";
import { completing } from "../completion.js";
import { problem, prose } from "../components.js";
import { go } from "../address.js";
import { send } from "../served.js";
import { isolated, shortened } from "../text.js";
import { BOOKKEEPING, canFilter, isObject, written } from "./scope.js";

const OFFERED = 8;
const DAY_MS = 86_400_000;
const DATE = /^\d{4}-\d\d-\d\d$/;

const daysAfter = (date, days) => new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);

/** A range of dates ends before the next day, so that it holds every time of its last one. */
const range = (kind, from, to) =>
  kind === "date"
    ? { $gte: from || undefined, $lt: to ? daysAfter(to, 1) : undefined }
    : { $gte: from ? Number(from) : undefined, $lte: to ? Number(to) : undefined };

/** The two ends, if the condition is one that `range` makes. */
function endsOf(condition) {
  if (!isObject(condition)) return null;
  const { $gte, $lte, $lt, ...others } = condition;
  const isDay = DATE.test($lt) && !Number.isNaN(Date.parse($lt)) && $lte === undefined;
  if (Object.keys(others).length || ($lt !== undefined && !isDay)) return null;
  return [$gte, isDay ? daysAfter($lt, -1) : $lte].map((end) => (end === undefined ? "" : written(end)));
}

function described(condition) {
  if (Array.isArray(condition)) return condition.map(written).join(" or ");
  const [from, to] = endsOf(condition) ?? [];
  if (from && to) return `${from} to ${to}`;
  return from ? `from ${from}` : to ? `up to ${to}` : written(condition);
}

/** Each editor gives its element, and `typed()`: its condition in a list, if the boxes were changed. */
function rangeEditor({ key, kind, least, most }, scope) {
  const end = (label, value, bound) =>
    h("input", {
      type: kind,
      step: "any",
      max: kind === "date" && "9999-12-30",
      "aria-label": `${key} ${label}`,
      placeholder: written(bound),
      value,
    });
  const [from, to] = endsOf(scope.filter[key]) ?? [];
  const [first, last] = [end("from", from, least), end("to", to, most)];
  const dates = kind === "date" && h("p.note", `The dates run from ${least.slice(0, 10)} to ${most.slice(0, 10)}.`);
  function typed() {
    if ([first, last].every((box) => box.value === box.defaultValue)) return [];
    return [first.value || last.value ? range(kind, first.value, last.value) : undefined];
  }
  return { element: [h(".ends", first, h("span.note", "to"), last), dates], typed };
}

/** Part of a value stands for every value that holds it. */
function valueEditor({ key, values }, scope) {
  const known = new Map(values.map((value) => [written(value), value]));
  async function offersFor(contains, signal) {
    const { fields } = await send(scope.get("fields", { contains }), signal);
    const found = fields.find((field) => field.key === key)?.values ?? [];
    for (const value of found) known.set(written(value), value);
    return found.slice(0, OFFERED).map((value) => ({ word: written(value) }));
  }
  const box = completing({ "aria-label": key, placeholder: "Part of a value" }, offersFor);
  function typed() {
    const text = box.querySelector("input").value.trim();
    if (!text || known.has(text)) return text ? [known.get(text)] : [];
    const holding = [...known.values()].filter((value) => written(value).toLowerCase().includes(text.toLowerCase()));
    return [holding.length > 1 ? holding : (holding[0] ?? text)];
  }
  const offer = (value) => scope.narrowing({ [key]: value }, null, isolated(shortened(written(value), 40)));
  const chips = h("p.chips", values.slice(0, OFFERED).map(offer));
  return { element: [chips, values.length > OFFERED && h(".ends", box)], typed };
}

export const usefulFields = ({ fields }) =>
  fields.filter(({ key, values }) => values.length && canFilter(key) && !BOOKKEEPING.includes(key));

export function filterBar() {
  const [conditions, card] = [h("p.chips"), h(".card")];
  const panel = h("details", h("summary", "Filter"), card);
  const element = h(".filters", conditions, panel);
  let editors = [];
  let shown;

  const typed = () => Object.fromEntries(editors.flatMap(({ key, typed }) => typed().map((one) => [key, one])));

  function clear(...children) {
    editors = [];
    fill(card, children);
  }

  function draw(fields, scope) {
    const none = "These documents have no metadata to filter by. `wordkin add --metadata COLUMN` stores some.";
    if (!fields.length) return clear(h("p.note", prose(none)));
    editors = fields.map((field) => ({
      ...field,
      ...(field.kind === "other" ? valueEditor : rangeEditor)(field, scope),
    }));
    const condition = ({ key, element }) => h(".condition", h("strong", isolated(key)), h(".stack", element));
    const form = h("form.stack", editors.map(condition));
    form.onsubmit = (event) => {
      event.preventDefault();
      go(scope.narrowed({}));
    };
    if (form.querySelector("input")) form.append(h("button", "Apply"));
    fill(card, form);
  }

  async function open(scope) {
    clear(h("p.note", "Reading the metadata…"));
    try {
      const found = await send(scope.get("fields"), undefined, false);
      if (scope === shown) draw(usefulFields(found), scope);
    } catch (error) {
      clear(problem(error, () => open(scope)));
    }
  }

  /** The panel stays as it is, with what is typed into it, until the collection or the filter changes. */
  function show(scope) {
    const identity = ({ collection, filter }) => JSON.stringify([collection, filter]);
    if (shown && identity(shown) === identity(scope)) return;
    shown = scope;
    if (panel.contains(document.activeElement)) document.activeElement.blur();
    panel.open = false;
    clear();
    panel.ontoggle = () => (panel.open ? open(scope) : clear());
    const chip = ([key, condition]) => {
      const text = [isolated(key), ": ", isolated(shortened(described(condition), 80)), " ×"];
      return scope.narrowing({ [key]: undefined }, "Remove this condition", text);
    };
    fill(conditions, Object.entries(scope.filter).map(chip)).hidden = !scope.isNarrowed;
  }

  return { element, show, typed };
}
