// A CSV file becomes a collection. A file cannot be part of the address, so this view keeps its own state.

import { change, get, post, Refusal } from "../api.js";
import { counted, fill, h, number } from "../dom.js";
import { chips, hint, page, problem, prose } from "../components.js";
import { field, options } from "../forms.js";
import { amend, go, here, link, showAgain } from "../address.js";
import { isolated, shortened } from "../text.js";
import { pathOf } from "../collections/scope.js";

const LARGEST_MB = 15;
const [SEARCHED_COLLECTIONS, SHOWN_CELLS] = [20, 3];
const NAME_RULE = { pattern: String.raw`[\p{L}\p{N}_][\p{L}\p{N}_.\-]{0,99}`, title: "Letters, digits, _ . and -" };
const ENCODINGS = [
  ["utf-8", "UTF-8"],
  ["windows-1252", "Western (Windows)"],
  ["utf-16le", "UTF-16"],
  ["windows-1250", "Central European (Windows)"],
  ["windows-1251", "Cyrillic (Windows)"],
  ["windows-1256", "Arabic (Windows)"],
  ["gb18030", "Chinese (GB)"],
  ["shift_jis", "Japanese (Shift JIS)"],
];
const HEADERS = [
  ["", "By its look"],
  ["true", "Column names"],
  ["false", "A record"],
];
const ROLES = [
  ["text", "Text"],
  ["metadata", "Metadata"],
  ["id", "Id"],
  ["", "Leave out"],
];

/** The `file` and how to read it; then the `plan` for storing it, and what was `stored`. */
let chosen;

function take(file) {
  if (!file) return;
  chosen = { file, encoding: "utf-8", header: "" };
  go(link("add"));
}

export function takeDroppedFiles() {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    take(event.dataTransfer.files[0]);
  });
}

async function textOf({ file, encoding }) {
  const elsewhere = "Store it with `wordkin add`, which takes";
  if (!/\.(csv|tsv|tab)$/i.test(file.name))
    throw new Refusal({ message: `${file.name} is no CSV or TSV file. ${elsewhere} Excel, PDF, text and more.` });
  if (file.size > LARGEST_MB * 1e6)
    throw new Refusal({ message: `${file.name} has over ${LARGEST_MB} MB. ${elsewhere} any size.` });
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const advice =
      "Choose its encoding above: Excel writes “Western (Windows)” for CSV, and “UTF-16” for Unicode text.";
    throw new Refusal({ message: `${file.name} is not ${encoding.toUpperCase()} text. ${advice}` });
  }
}

function reading() {
  const setting = (label, name, pairs) => {
    const onchange = (event) => {
      chosen = { file: chosen.file, encoding: chosen.encoding, header: chosen.header, [name]: event.target.value };
      showAgain();
    };
    return field(label, h("select", { onchange }, options(pairs, chosen[name])));
  };
  return [setting("Encoding", "encoding", ENCODINGS), setting("First row", "header", HEADERS)];
}

/** A line for each column, the text first, so that any number of them fit. */
function table({ columns, rows }, roles) {
  const line = (place) => {
    const onchange = (event) => (roles[place] = event.target.value);
    const role = h("select", { "aria-label": `Column ${columns[place]}`, onchange }, options(ROLES, roles[place]));
    const cells = rows.slice(0, SHOWN_CELLS).map((row) => h("li", isolated(shortened(row[place], 120))));
    return h("li.column", h("strong", isolated(shortened(columns[place], 60))), role, h("ul.note", cells));
  };
  const isText = (place) => roles[place] === "text";
  return h("ol.card", [...columns.keys()].toSorted((a, b) => isText(b) - isText(a)).map(line));
}

function freeName(file, taken) {
  const stem = file.name.replace(/\.\w+$/, "").normalize();
  const base =
    stem
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 80) ?? "documents";
  let name = base;
  for (let count = 2; taken.includes(name); count++) name = `${base}-${count}`;
  return name;
}

/** The ways on from a refusal, by its `param`. */
const CHOICES = {
  prune: [
    [{ prune: true }, "Remove those rows"],
    [{ keep: true }, "Keep them"],
  ],
  decimal: [
    [{ decimal: "point" }, "Decimals follow a point"],
    [{ decimal: "comma" }, "Decimals follow a comma"],
  ],
  time_format: ["day", "month", "year"].map((part) => [{ time_format: `${part}-first` }, `The ${part} comes first`]),
};

const remarks = (said) => said.map((remark) => h("p.note", remark));

function done({ plan, stored }) {
  const next = { search: "Search it", themes: "See its themes", duplicates: "Find duplicates" };
  const counts = ["new", "changed", "removed", "unchanged"].map((state) => `${number(stored[state])} ${state}`);
  const isAllNew = stored.new === stored.documents && !stored.removed;
  return hint(
    `Stored ${counted(stored.documents, "row")}`,
    `They are in “${plan.name}”${isAllNew ? "" : `: ${counts.join(", ")}`}.`,
    remarks(stored.remarks),
    chips(Object.entries(next).map(([view, text]) => [text, link(view)])),
  );
}

/** The roles that the columns had when an earlier version of the file was stored. A new column is left out. */
async function earlierRoles({ columns, rows, text_column }, name, source, read) {
  const { documents } = await read(name, "documents", { filter: JSON.stringify({ source }) });
  const isKept = (column) => documents.some(({ metadata }) => Object.hasOwn(metadata, column));
  const roles = columns.map((column) => (isKept(column) ? "metadata" : text_column.includes(column) ? "text" : ""));
  for (const place of roles.keys()) {
    const id = rows.map((row) => row[place].trim()).filter(Boolean);
    if (roles[place] || !id.length || !(await read(name, "documents", { id })).documents.length) continue;
    return roles.with(place, "id");
  }
  return roles;
}

/** Plans to update the collection that holds a file of this name, or else to make a new one. */
async function planFor(file, preview, tablesOf, taken, read) {
  // A browser numbers a file that it downloads again.
  const unnumbered = (name) => name.replace(/ ?\(\d+\)(?=\.\w+$)/, "");
  const likeliest = [here().params.collection, freeName(file, []), ...taken].filter((name) => taken.includes(name));
  for (const name of [...new Set(likeliest)].slice(0, SEARCHED_COLLECTIONS)) {
    const sources = await tablesOf(name);
    const source = [file.name, ...sources].find(
      (one) => sources.includes(one) && unnumbered(one) === unnumbered(file.name),
    );
    if (source) return { name, source, roles: await earlierRoles(preview, name, source, read) };
  }
  const role = (column) => (preview.text_column.includes(column) ? "text" : /^id$/i.test(column) ? "id" : "metadata");
  return { name: freeName(file, taken), source: file.name, roles: preview.columns.map(role) };
}

async function proposal(own, model, ask) {
  const file = { csv: await textOf(own), header: own.header ? own.header === "true" : undefined };
  const preview = await ask(post("csv/preview", file), { quietly: true });
  const taken = (await ask(get("collections"), { quietly: true })).collections.map(({ name }) => name);
  const read = (name, route, query) => ask(get(pathOf(name, route), query), { quietly: true });
  const tablesOf = async (name) =>
    (await read(name, "files")).files
      .filter(({ kind, source }) => kind === "rows" && source)
      .map(({ source }) => source);
  const plan = (own.plan ??= await planFor(own.file, preview, tablesOf, taken, read));
  const [effect, fault, button] = [h("p.note"), h("div"), h("button.primary")];
  const name = h("input", { value: plan.name, required: true, dir: "auto", oninput: rename, ...NAME_RULE });
  const versions = h("select", { onchange: describe });
  const versionField = field("The file is", versions);
  let sources;

  async function rename() {
    const typed = (plan.name = name.value.trim());
    const held = taken.includes(typed) ? await tablesOf(typed).catch(() => []) : [];
    if (typed !== plan.name) return;
    sources = held;
    const others = sources.includes(own.file.name) ? [] : [[own.file.name, "Another file"]];
    const pairs = sources.map((source) => [source, `A new version of ${source}`]);
    fill(versions, options([...others, ...pairs], plan.source));
    versionField.hidden = !sources.length;
    describe();
  }

  function describe() {
    plan.source = versions.value;
    const updates = sources.includes(plan.source);
    const follows =
      "With an “Id” column, an edited row takes the place of its old version. You are asked before any row is removed.";
    const adds = taken.includes(plan.name)
      ? "The rows are added to that collection."
      : `A new collection, searched with the model ${model.id}.`;
    fill(effect, updates ? follows : adds);
    fill(button, updates ? "Update the collection" : "Store the rows");
  }

  function request(answers) {
    const having = (role) => preview.columns.filter((_, at) => plan.roles[at] === role);
    const [text_column, metadata, ids] = ["text", "metadata", "id"].map(having);
    if (!text_column.length) throw new Refusal({ message: "Choose “Text” for the column that holds it." });
    if (ids.length > 1) throw new Refusal({ message: "Choose “Id” for one column only." });
    const body = { ...file, ...answers, text_column, metadata, id_column: ids[0], source: plan.source };
    return post(pathOf(plan.name, "csv"), taken.includes(plan.name) ? body : { ...body, model: model.id });
  }

  async function store(event, answers = {}) {
    event.preventDefault();
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    fill(button, "Storing…").focus();
    fill(fault);
    try {
      own.stored = await change(request(answers));
      if (here().view !== adding.name) return;
      amend({ collection: plan.name, filter: null });
      showAgain();
    } catch (error) {
      const choice = ([value, label]) =>
        h("button", { type: "button", onclick: (event) => store(event, { ...answers, ...value }) }, label);
      const choices = CHOICES[error.param] ?? [];
      // The buttons take the place of the last sentence, which names a request's fields.
      const message = choices.length ? error.message.replace(/ (Give|Pass) `[^]*$/, "") : error.message;
      fill(fault, problem({ ...error, message }, null), choices.length > 0 && h(".line", choices.map(choice)));
      button.ariaBusy = null;
      describe();
    }
  }

  await rename();
  const controls = h(".line", field("Collection", name), versionField, button);
  return [
    remarks(preview.remarks),
    h("form.stack", { onsubmit: store }, controls, effect, fault),
    table(preview, plan.roles),
  ];
}

export const adding = {
  name: "add",
  title: "Add a CSV file",
  able: (model) => model.words > 0,

  open({ model }) {
    const input = h("input", { type: "file", accept: ".csv,.tsv,.tab" });
    input.onchange = () => {
      take(input.files[0]);
      input.value = "";
    };
    const [named, settings] = [h("span"), h(".line")];
    let shown;
    const lead = prose("Each row becomes a document. For other formats, and for folders, use `wordkin add`.");
    const controls = h(".stack", h("label.drop", input, named), settings);
    return page(adding.title, lead, controls, async (_, ask) => {
      const isOpen = chosen && !chosen.stored;
      fill(named, isOpen ? isolated(chosen.file.name) : "Drop a CSV file here, or choose one");
      // Drawn once for each file, so that a list keeps the focus while its choices are tried.
      if (!isOpen || shown !== chosen.file) fill(settings, isOpen && reading());
      shown = isOpen && chosen.file;
      if (isOpen) return proposal(chosen, model, ask);
      const outcome = chosen && done(chosen);
      chosen = undefined;
      return outcome;
    });
  },
};
