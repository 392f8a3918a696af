import { counted, h, number } from "../dom.js";
import { hint, paged } from "../components.js";
import { choice, field } from "../forms.js";
import { excerpt, stretchAt } from "../text.js";
import { card } from "../collections/cards.js";
import { collectionPage } from "../collections/page.js";

const THRESHOLDS = [
  ["", "Nearly the same words"],
  ["1", "The same words"],
  ["0.8", "Mostly the same words"],
];
const [GROUPS, FIRST_DOCUMENTS, MORE_DOCUMENTS] = [8, 2, 6];
const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });
const COMPARED_CHARACTERS = 20_000;

const wordsOf = (text) =>
  [...WORDS.segment(text.slice(0, COMPARED_CHARACTERS))]
    .filter(({ isWordLike, segment }) => isWordLike || /[\p{S}%]/u.test(segment))
    .map(({ segment, index }) => ({ word: segment.toLowerCase(), start: index, end: index + segment.length }));

/** The words that are not in the longest sequence which both have. */
function differing(ours, theirs) {
  const longest = Array.from({ length: ours.length + 1 }, () => new Uint16Array(theirs.length + 1));
  const agree = (i, j) => ours[i].word === theirs[j]?.word;
  for (let i = ours.length - 1; i >= 0; i--)
    for (let j = theirs.length - 1; j >= 0; j--)
      longest[i][j] = agree(i, j) ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
  const own = [];
  for (let i = 0, j = 0; i < ours.length;) {
    if (agree(i, j)) [i, j] = [i + 1, j + 1];
    else if (longest[i][j + 1] > longest[i + 1][j]) j++;
    else own.push(ours[i++]);
  }
  return own;
}

/** A text, from its first word that differs from the other's. */
function beside(text, other) {
  const own = differing(wordsOf(text), wordsOf(other));
  return excerpt(text, stretchAt(text, own[0]?.start), own);
}

const slice = (items, from, count) => ({
  some: items.slice(from, from + count),
  next: from + count < items.length ? from + count : null,
});

async function group({ ids, similarity }, ask, scope) {
  let pair;
  async function load(from) {
    const { some, next } = slice(ids, from, from ? MORE_DOCUMENTS : FIRST_DOCUMENTS);
    const { documents } = await ask(scope.get("documents", { id: some }), { quietly: true });
    pair ??= documents;
    const other = (one) => pair.find(({ id }) => id !== one.id) ?? one;
    return { items: documents.map((one) => card(one, scope, beside(one.text, other(one).text))), next };
  }
  const alike = similarity === 1 ? "the same words" : `similarity ${Math.min(similarity, 0.99).toFixed(2)}`;
  return h(
    "li.card.group",
    h(".foot", h("h2", counted(ids.length, "document")), h("span.score", alike)),
    paged("ol", await load(0), load, ids.length),
  );
}

async function groups({ threshold }, ask, scope) {
  const found = await ask(scope.filtered("duplicates", { threshold: Number(threshold) || undefined }));
  const documents = counted(found.documents, "document");
  if (!found.documents) return hint("There is nothing to compare", scope.whyEmpty);
  if (!found.total) return hint("There are no duplicates", `${documents} compared, and none is so like another.`);
  async function load(from) {
    const { some, next } = slice(found.groups, from, GROUPS);
    return { items: await Promise.all(some.map((one) => group(one, ask, scope))), next };
  }
  return [
    h(
      "p.note",
      `${counted(found.total, "group")} among ${documents}. Keeping the first of each would remove `,
      `${number(found.redundant)}. Marked: `,
      h("mark", "words that differ"),
    ),
    paged("ol.hits", await load(0), load, found.total),
  ];
}

export const duplicates = {
  name: "duplicates",
  title: "Duplicates",
  able: () => true,
  ofCollection: true,

  open: () =>
    collectionPage(
      "Near-duplicates",
      "Documents with nearly the same wording, the largest groups first.",
      field("How alike", choice("threshold", THRESHOLDS)),
      groups,
    ),
};
