// The filter's conditions, and a panel that sets them from the collection's own metadata.

import { fill, h } from "../dom.js";
import { chips, problem, prose } from "../components.js";
import { go } from "../address.js";
import { isolated, shortened } from "../text.js";
import { canFilter, isObject, written } from "./scope.js";

const OFFERED = 8;
const DAY_MS = 86_400_000;
const DATE = /^\d{4}-\d\d-\d\d$/;
/** How `wordkin add` keeps track of files. They are hashes, and tell a reader nothing. */
export const BOOKKEEPING = ["passage_of", "file_version", "row_of"];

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
  const [from, to] = endsOf(condition) ?? [];
  if (from && to) return `${from} to ${to}`;
  return from ? `from ${from}` : to ? `up to ${to}` : written(condition);
}

function editor({ key, kind, values, least, most }, scope, number) {
  const isRange = kind !== "other";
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
  const boxes = isRange
    ? [end("from", from, least), end("to", to, most)]
    : [h("input", { "aria-label": key, list: `values-${number}`, dir: "auto", placeholder: "Another value" })];

  /** The condition that was typed, as an entry of a filter, if the boxes were changed. */
  function typed() {
    if (boxes.every((box) => box.value === box.defaultValue)) return [];
    const [first, second] = boxes.map((box) => box.value);
    const known = values.filter((value) => written(value) === first);
    const condition = isRange ? range(kind, first, second) : known.length ? known[0] : first;
    return [[key, first || second ? condition : undefined]];
  }

  const suggestions = values.map((value) => h("option", { value: written(value) }));
  const offer = (value) => [shortened(written(value), 40), scope.narrowed({ [key]: value })];
  const element = h(
    ".condition",
    h("strong", isolated(key)),
    h(
      ".stack",
      !isRange && chips(values.slice(0, OFFERED).map(offer)),
      (isRange || values.length > OFFERED) && h(".ends", boxes[0], isRange && [h("span.note", "to"), boxes[1]]),
      kind === "date" && h("p.note", `The dates run from ${least.slice(0, 10)} to ${most.slice(0, 10)}.`),
      !isRange && h("datalist", { id: `values-${number}` }, suggestions),
    ),
  );
  return { element, typed };
}

function editorsOf(fields, scope) {
  const useful = fields.filter(({ key, values }) => values.length && canFilter(key) && !BOOKKEEPING.includes(key));
  const none = "These documents have no metadata to filter by. `wordkin add --metadata COLUMN` stores some.";
  if (!useful.length) return h("p.note", prose(none));
  const editors = useful.map((field, number) => editor(field, scope, number));
  const form = h(
    "form.stack",
    editors.map(({ element }) => element),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    go(scope.narrowed(Object.fromEntries(editors.flatMap(({ typed }) => typed()))));
  };
  if (form.querySelector("input")) form.append(h("button", "Apply"));
  return form;
}

export function filterBar() {
  const [conditions, editors] = [h("p.chips"), h(".card")];
  const panel = h("details", h("summary", "Filter"), editors);
  const element = h(".filters", { hidden: true }, conditions, panel);

  async function open(scope, ask) {
    fill(editors, h("p.note", "Reading the metadata…"));
    try {
      const { fields } = await ask(scope.get("fields"), { quietly: true });
      fill(editors, editorsOf(fields, scope));
    } catch (error) {
      fill(
        editors,
        problem(error, () => open(scope, ask)),
      );
    }
  }

  function show(scope, ask) {
    element.hidden = !scope;
    if (!scope) return;
    const chip = ([key, condition]) =>
      h(
        "a",
        { href: scope.narrowed({ [key]: undefined }), title: "Remove this condition" },
        isolated(key),
        ": ",
        isolated(shortened(described(condition), 80)),
        " ×",
      );
    fill(conditions, Object.entries(scope.filter).map(chip)).hidden = !scope.isNarrowed;
    if (panel.contains(document.activeElement)) document.activeElement.blur();
    panel.open = false;
    fill(editors);
    panel.ontoggle = () => (panel.open ? open(scope, ask) : fill(editors));
  }

  return { element, show };
}
