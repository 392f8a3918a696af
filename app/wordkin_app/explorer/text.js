// Users' text on the page: in its own direction, with parts of it marked, and cut only between graphemes.

import { fill, h } from "./dom.js";

const GRAPHEMES = new Intl.Segmenter();
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

/** That of most of its words. A browser goes by the first, which may be a name in another script. */
export function direction(text) {
  const words = text.slice(0, 2000).match(/[\p{L}\p{M}]+/gu) ?? [];
  const leftwards = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  return leftwards && 2 * leftwards >= words.length ? "rtl" : "ltr";
}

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

/** A stretch of a text, which can be opened to the whole. */
export function excerpt(text, stretch = stretchAt(text), spans = [], wrap = (word) => h("mark", word)) {
  const element = h("p.text", { dir: direction(text), tabindex: -1 });
  const showAll = () => fill(element, marked(text, spans, wrap));
  if (text.length - (stretch.end - stretch.start) < 60) return showAll();
  const button = h("button.plain", { onclick: () => showAll().focus({ preventScroll: true }) }, "Show all");
  const [before, after] = [stretch.start > 0 && "… ", stretch.end < text.length && " …"];
  return fill(element, before, marked(text, spans, wrap, stretch), after, " ", button);
}
