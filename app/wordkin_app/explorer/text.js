// Users' text on the page: in its own direction, with parts of it marked, and cut only between graphemes.

import { fill, h } from "./dom.js";

const GRAPHEMES = new Intl.Segmenter();
const ALIGNED = /^( {2}|\t|\|)|\S {3}/;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

/** That of most of its words. A browser goes by the first, which may be a name in another script. */
export function direction(text) {
  const words = text.slice(0, 2000).match(/[\p{L}\p{M}]+/gu) ?? [];
  const leftwards = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  return leftwards && 2 * leftwards >= words.length ? "rtl" : "ltr";
}

export const languageOf = (code) =>
  code ? new Intl.DisplayNames("en", { type: "language" }).of(code) : "not recognised";

export const isolated = (text) => h("bdi", { dir: direction(text) }, text);

/** The last place up to `at` where a text may be cut: at a space if one is near, and never within a grapheme. */
function cutNear(text, at) {
  if (at >= text.length) return text.length;
  const space = text.lastIndexOf(" ", at);
  return GRAPHEMES.segment(text).containing(space > 0 && at - space < 30 ? space : at).index;
}

export const shortened = (word, most = 28) =>
  word.length > most ? `${word.slice(0, GRAPHEMES.segment(word).containing(most - 1).index)}…` : word;

/** Gives a function that converts the server's spans, which count code points, to JavaScript's offsets. */
export function spansIn(text) {
  const offsets = [0];
  for (const character of text) offsets.push(offsets.at(-1) + character.length);
  return (span) => ({ ...span, start: offsets[span.start], end: offsets[span.end] });
}

/** `wrap` makes an element of a span. Of spans that overlap, the first is taken. */
export function marked(text, spans, wrap, { start: from, end: to } = { start: 0, end: text.length }) {
  const parts = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    if (span.start < from || span.end > to) continue;
    parts.push(text.slice(from, span.start), wrap(text.slice(span.start, span.end), span));
    from = span.end;
  }
  return [...parts, text.slice(from, to)];
}

/** A stretch of about `length`, which begins a little before `at`. */
export function stretchAt(text, at = 0, length = 320) {
  const start = at > length / 2 ? cutNear(text, at - length / 4) : 0;
  return { start, end: cutNear(text, start + length) };
}

function kindOf(line) {
  if (/\S\t|^\t.*\t/.test(line)) return "table";
  return !ALIGNED.test(line) && (line.length > 120 || /[.!?。]\s*$/.test(line)) ? "prose" : "short";
}

/** Runs of lines of one kind: a table has tabs, and code is short lines of which some are indented or aligned. */
function blocksOf(text) {
  const runs = [];
  let start = 0;
  for (const line of text.split("\n")) {
    const kind = kindOf(line);
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, lines: [] });
    runs.at(-1).lines.push({ line, start, end: start + line.length });
    start += line.length + 1;
  }
  const blocks = [];
  for (const { kind, lines } of runs) {
    const isCode = kind === "short" && lines.some(({ line }) => ALIGNED.test(line));
    const shown = lines.length > 1 && (isCode ? "code" : kind === "table" && kind);
    if (shown || blocks.at(-1)?.kind !== "prose") blocks.push({ kind: shown || "prose", lines });
    else for (const line of lines) blocks.at(-1).lines.push(line);
  }
  return blocks;
}

function cellsOf({ line, start }) {
  return line.split("\t").map((cell) => ({ start, end: (start += cell.length + 1) - 1 }));
}

/** A stretch of a text with its marks. A table's rows are never cut. */
function laidOut(text, spans, wrap, { start: from, end: to }) {
  const part = (range) => marked(text, spans, wrap, range);
  return blocksOf(text).map(({ kind, lines }) => {
    const shown = lines.filter(({ start, end }) => end >= from && start <= to);
    if (!shown.length) return null;
    const row = (line) =>
      h(
        "tr",
        cellsOf(line).map((cell) => h("td", part(cell))),
      );
    if (kind === "table") return h(".grid", h("table", shown.map(row)));
    const content = part({ start: Math.max(from, shown[0].start), end: Math.min(to, shown.at(-1).end) });
    return kind === "code" ? h("pre", content) : content;
  });
}

/** A stretch of a text, which can be opened to the whole. Its first mark then stays where it was on the screen. */
export function excerpt(text, stretch = stretchAt(text), spans = [], wrap = (word) => h("mark", word)) {
  const element = h(".text", { dir: direction(text), tabindex: -1 });
  const placed = (word, span) => Object.assign(wrap(word, span), { textOffset: span.start });
  const firstMark = () => [...element.querySelectorAll("mark")].find((mark) => mark.textOffset >= stretch.start);
  const whole = () => fill(element, laidOut(text, spans, placed, { start: 0, end: text.length }));
  if (text.length - (stretch.end - stretch.start) < 60) return whole();
  function showAll() {
    const top = firstMark()?.getBoundingClientRect().top;
    whole().focus({ preventScroll: true });
    if (top !== undefined) element.closest("main").scrollBy(0, firstMark().getBoundingClientRect().top - top);
  }
  const [before, after] = [stretch.start > 0 && "… ", stretch.end < text.length && " …"];
  const button = h("button.plain", { onclick: showAll }, "Show all");
  return fill(element, before, laidOut(text, spans, placed, stretch), after, " ", button);
}
