// A document's text with its matching words marked, cut down to the part around the first of them.

import { fill, h } from "./dom.js";

const UNSPACED = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}]";
const LETTER = `(?!${UNSPACED})[\\p{L}\\p{N}]`;

/** The server names words as its tokenizer spells them: in lower case, with straight apostrophes. */
function pattern(word) {
  const loose = word
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replaceAll("'", "['’]")
    .replaceAll("i", "[iİ]")
    .replaceAll("ı", "[ıI]");
  return new RegExp(UNSPACED, "u").test(word) ? `(${loose})` : `(?<!${LETTER})(${loose})(?!${LETTER})`;
}

function places(text, matches) {
  if (!matches.length) return [];
  const ordered = matches.toSorted((a, b) => b.word.length - a.word.length || b.score - a.score);
  const found = text.matchAll(new RegExp(ordered.map((match) => pattern(match.word)).join("|"), "giu"));
  return [...found].map((one) => ({
    start: one.index,
    end: one.index + one[0].length,
    ...ordered[one.slice(1).findIndex(Boolean)],
  }));
}

/** `spans` are in order, and `wrap` makes an element of one. */
export function marked(slice, spans, wrap, from = 0, to = Infinity) {
  const parts = [];
  for (const span of spans.filter(({ start, end }) => start >= from && end <= to)) {
    parts.push(slice(from, span.start), wrap(slice(span.start, span.end), span));
    from = span.end;
  }
  return [...parts, slice(from, to)];
}

export function excerpt(given, matches, length = 420) {
  const text = given.normalize();
  const spans = places(text, matches);
  const wrap = (word, { by, query_word, score }) =>
    by === "meaning" ? h("mark.meaning", { title: `${score.toFixed(2)} to “${query_word}”` }, word) : h("mark", word);
  const part = (from, to) => marked((start, end) => text.slice(start, end), spans, wrap, from, to);
  const element = h("p.text", { dir: "auto" });
  if (text.length <= 1.2 * length) return fill(element, part());
  const atSpace = (at) => at + Math.max(text.slice(at, at + 30).indexOf(" "), 0);
  const from = spans[0]?.start > length / 2 ? atSpace(spans[0].start - length / 4) : 0;
  const to = atSpace(from + length);
  return fill(
    element,
    from > 0 && "…",
    part(from, to),
    to < text.length && "…",
    " ",
    h("button.plain", { onclick: () => fill(element, part()) }, "Show all"),
  );
}
