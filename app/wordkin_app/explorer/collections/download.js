// Downloading rows as a CSV file that Excel opens rightly.

import { fill, h } from "../dom.js";
import { problem } from "../components.js";
import { BOOKKEEPING, fieldsOf, written } from "./scope.js";

// Where decimals follow a comma, Excel expects semicolons.
const [DECIMAL, SEPARATOR] = (1.5).toLocaleString(navigator.language).includes(",") ? [",", ";"] : [".", ","];
/** What a spreadsheet would run as a formula, and numbers whose first zeros or last digits it would drop. */
const MISREAD = /^\s*[-+=@]|^[\t\r]|^0\d+$|^\d{16,}$/;

function cell(value) {
  if (value == null || value === "") return "";
  if (typeof value === "number" && Math.abs(value) < 1e15) return String(value).replace(".", DECIMAL);
  const text = written(value);
  return `"${MISREAD.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** A row is a Map, and the columns are all the rows' keys. Excel takes a file for UTF-8 only by its first mark. */
function asCsv(rows) {
  const columns = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const lines = [columns, ...rows.map((row) => columns.map((column) => row.get(column)))];
  return `\ufeff${lines.map((cells) => `${cells.map(cell).join(SEPARATOR)}\r\n`).join("")}`;
}

/** A document as a row, after some cells of the view's own. */
export function rowOf({ id, text, metadata }, own) {
  const row = new Map(Object.entries({ ...own, id, text }));
  for (let [key, fields] of Map.groupBy(fieldsOf(metadata), ([key]) => key)) {
    if (BOOKKEEPING.includes(key)) continue;
    while (row.has(key)) key = `metadata.${key}`;
    row.set(key, fields.length > 1 ? fields.map(([, value]) => written(value)).join("; ") : fields[0][1]);
  }
  return row;
}

export function download(label, name, rowsOf) {
  const [button, fault] = [h("button.plain", label), h("div")];
  button.onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    fill(fault);
    try {
      const href = URL.createObjectURL(new Blob([asCsv(await rowsOf())], { type: "text/csv" }));
      h("a", { href, download: `${name}.csv` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      fill(fault, problem(error, button.onclick));
    }
    button.ariaBusy = null;
  };
  return [button, fault];
}
