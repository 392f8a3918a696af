import { get } from "../api.js";
import { pause } from "../served.js";
import { h } from "../dom.js";
import { chips, hint, paged, unknownWords } from "../components.js";
import { choice, field } from "../forms.js";
import { changed, redraw } from "../address.js";
import { excerpt, isolated, shortened, spansIn } from "../text.js";
import { card } from "../collections/cards.js";
import { collectionPage } from "../collections/page.js";

const MODES = { hybrid: "Both ways", keyword: "Keywords", centroid: "Meaning" };
const ANSWERS_WELL = 0.5;
const POLL_MS = 2000;

const inOurWords = (notice) => notice?.replace(/mode (hybrid|keyword|centroid)/g, (_, mode) => `“${MODES[mode]}”`);

const mark = (word, { by, query_word, score }) =>
  by === "meaning" ? h("mark.meaning", { title: `${score.toFixed(2)} to “${query_word}”` }, word) : h("mark", word);

function hit(one, scope) {
  const located = spansIn(one.text);
  const spans = one.matches
    .toSorted((a, b) => b.score - a.score)
    .flatMap(({ spans, ...match }) => spans.map((span) => located({ ...match, ...span })));
  const relevance = h(
    "span.score",
    { title: "How well it answers, from 0 to 1" },
    `relevance ${one.relevance.toFixed(2)}`,
  );
  return card(one, scope, excerpt(one.text, located(one.snippet), spans, mark), relevance);
}

function nothing({ notice }, mode, scope) {
  const advice = scope.isNarrowed ? "Try other words, or a wider filter." : "Try other words.";
  const links = [
    mode !== "hybrid" && [`Match by “${MODES.hybrid}”`, changed({ mode: null })],
    scope.isNarrowed && ["Remove the filter", changed({ filter: null })],
  ];
  return hint("Nothing was found", inOurWords(notice) ?? advice, chips(links.filter(Boolean)));
}

const correction = (corrected, typed) =>
  h(
    "p",
    ["Searched for “", isolated(corrected), "”. "],
    h("a", { href: changed({ as_typed: "yes" }) }, ["Search for “", isolated(typed), "” instead"]),
  );

/** Keywords answer while a collection is re-embedded, so its hits are asked for again afterwards. */
async function awaitEmbeddings(scope, ask) {
  const isEmbedding = ({ name, status }) => name === scope.collection && status === "embedding";
  do await pause(POLL_MS);
  while ((await ask(get("collections"), { quietly: true })).collections.some(isEmbedding));
  redraw();
}

async function hits({ query, like, mode, as_typed }, ask, scope) {
  if (!query?.trim() && !like)
    return hint(
      "Type what you are looking for",
      "Or see what the collection is about first.",
      chips([["Browse its themes", scope.link("themes")]]),
    );
  const [route, asked] = like ? ["similar", { id: like }] : ["search", { query, typos: !as_typed }];
  const request = (offset) => scope.filtered(route, { ...asked, mode, offset });
  const asPage = ({ results, next }) => ({ items: results.map((one) => hit(one, scope)), next });
  const found = await ask(request());
  if (scope.status === "embedding") awaitEmbeddings(scope, ask).catch(() => {});
  if (!found.results.length) return nothing(found, mode, scope);
  const [original] = like ? (await ask(scope.get("documents", { id: like }), { quietly: true })).documents : [];
  const key = [
    h("mark", "the same word"),
    " ",
    found.mode !== "keyword" && h("mark.meaning", "a word of like meaning"),
  ];
  const isWeak = !like && found.results.every(({ relevance }) => relevance < ANSWERS_WELL);
  return [
    found.corrected && correction(found.corrected, query),
    h(
      "p.note",
      original && ["Documents like “", isolated(shortened(original.text, 100)), "”. "],
      found.notice && `${inOurWords(found.notice)} `,
      isWeak && "None of the best hits answers well. ",
      "Marked: ",
      key,
    ),
    unknownWords(like ? [] : found.unknown),
    paged("ol.hits", asPage(found), (offset) => ask(request(offset), { quietly: true }).then(asPage)),
  ];
}

export const search = {
  name: "search",
  title: "Search",
  able: () => true,
  ofCollection: true,

  open() {
    const like = h("input", { type: "hidden", name: "like" });
    const box = h("input", { name: "query", type: "search", dir: "auto", placeholder: "Words, or a question" });
    const asTyped = h("input", { type: "hidden", name: "as_typed" });
    box.oninput = () => (like.value = asTyped.value = "");
    const controls = [
      h(".wide", field("Search for", box)),
      field("Match by", choice("mode", Object.entries(MODES))),
      h("button.primary", "Search"),
      like,
      asTyped,
    ];
    return collectionPage(
      "Search a collection",
      "Find stored documents by their words, and by what those mean.",
      controls,
      hits,
    );
  },
};
