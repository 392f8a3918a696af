// A CSV file becomes a collection. A file cannot be part of the address, so this view keeps its own state.

import { answerOf, exchange, get, post, Refusal } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { chips, hint, page, problem, prose } from "../components.js";
import { field, options } from "../forms.js";
import { go, here, link, showAgain } from "../address.js";
import { isolated, shortened } from "../text.js";

const LARGEST_MB = 15;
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
  ["", "Leave out"],
];

/** The `file` and how to read it; then its columns' `roles`, the collection's `name`, and what was `stored`. */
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

function table({ columns, rows }, roles) {
  const heading = (column, place) => {
    const onchange = (event) => (roles[place] = event.target.value);
    const role = h("select", { "aria-label": `Column ${column}`, onchange }, options(ROLES, roles[place]));
    return h("th", h("p", isolated(shortened(column, 60))), role);
  };
  const cell = (text) => h("td", isolated(shortened(text, 120)));
  const body = rows.map((row) => h("tr", row.map(cell)));
  return h(".card.grid", h("table", h("thead", h("tr", columns.map(heading))), h("tbody", body)));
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

function done({ name, stored }) {
  const next = { search: "Search it", themes: "See its themes", duplicates: "Find duplicates" };
  const links = Object.entries(next).map(([view, text]) => [text, link(view, { collection: name, filter: null })]);
  return hint(
    `Stored ${counted(stored.documents, "row")}`,
    `They are in “${name}”.`,
    remarks(stored.remarks),
    chips(links),
  );
}

async function proposal(own, model, ask) {
  const file = { csv: await textOf(own), header: own.header ? own.header === "true" : undefined };
  const preview = await ask(post("csv/preview", file), { quietly: true });
  const taken = (await ask(get("collections"), { quietly: true })).collections.map(({ name }) => name);
  own.roles ??= preview.columns.map((column) => (preview.text_column.includes(column) ? "text" : "metadata"));
  own.name ??= freeName(own.file, taken);
  const [effect, fault, button] = [h("p.note"), h("div"), h("button.primary", "Store the rows")];
  const name = h("input", { value: own.name, required: true, dir: "auto", oninput: rename, ...NAME_RULE });

  function rename() {
    own.name = name.value.trim();
    const adds = "That collection exists, so the rows are added to it. Those that this file gave before are stored once.";
    fill(effect, taken.includes(own.name) ? adds : `A new collection, searched with the model ${model.id}.`);
  }

  async function store(event, answers = {}) {
    event.preventDefault();
    const [text_column, metadata] = ["text", "metadata"].map((role) =>
      preview.columns.filter((_, at) => own.roles[at] === role),
    );
    if (!text_column.length) return fill(fault, problem({ message: "Choose “Text” above the column that holds it." }));
    const body = { ...file, ...answers, text_column, metadata, source: own.file.name };
    if (!taken.includes(own.name)) body.model = model.id;
    [button.disabled, button.textContent] = [true, "Storing…"];
    fill(fault);
    try {
      // Leaving the view does not abort it, and its answer holds nothing of a model's.
      own.stored = answerOf(await exchange(post(`collections/${encodeURIComponent(own.name)}/csv`, body)));
      if (here().view === adding.name) showAgain();
    } catch (error) {
      const choice = ([value, label]) =>
        h("button", { type: "button", onclick: (event) => store(event, { ...answers, ...value }) }, label);
      const choices = CHOICES[error.param] ?? [];
      // The buttons take the place of the last sentence, which names a request's fields.
      const message = choices.length ? error.message.replace(/ (Give|Pass) `[^]*$/, "") : error.message;
      fill(fault, problem({ ...error, message }, null), choices.length > 0 && h(".line", choices.map(choice)));
      [button.disabled, button.textContent] = [false, "Store the rows"];
    }
  }

  rename();
  return [
    remarks(preview.remarks),
    table(preview, own.roles),
    h("form.stack", { onsubmit: store }, h(".line", field("Collection", name), button), effect, fault),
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
