import { get } from "../api.js";
import { pause } from "../served.js";
import { h, number } from "../dom.js";
import { chips, hint, paged, unknownWords } from "../components.js";
import { choice, field } from "../forms.js";
import { amend, changed, here, redraw } from "../address.js";
import { excerpt, isolated, shortened, spansIn } from "../text.js";
import { card } from "../collections/cards.js";
import { download, rowOf } from "../collections/download.js";
import { collectionPage } from "../collections/page.js";

const MODES = { hybrid: "Both ways", keyword: "Keywords", centroid: "Meaning" };
const ANSWERS_WELL = 0.5;
const [POLL_MS, TYPING_MS] = [2000, 150];
const [DOWNLOADED_HITS, HITS_AT_ONCE] = [1000, 200];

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

async function nothing({ notice }, mode, ask, scope) {
  const passing = scope.get("documents", { limit: 1, filter: JSON.stringify(scope.filter) });
  const isEmpty = !(await ask(passing, { quietly: true })).documents.length;
  const advice = scope.isNarrowed ? "Try other words, or a wider filter." : "Try other words.";
  const links = [
    !isEmpty && mode !== "hybrid" && [`Match by “${MODES.hybrid}”`, changed({ mode: null })],
    scope.isNarrowed && ["Remove the filter", changed({ filter: null })],
  ];
  return hint(
    "Nothing was found",
    isEmpty ? scope.whyEmpty : (inOurWords(notice) ?? advice),
    chips(links.filter(Boolean)),
  );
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

async function hits({ query, like, mode, as_typed, prefix }, ask, scope) {
  if (!query?.trim() && !like)
    return hint(
      "Type what you are looking for",
      "Or see what the collection is about first.",
      chips([["Browse its themes", scope.link("themes")]]),
    );
  const [route, asked] = like
    ? ["similar", { id: like }]
    : ["search", { query, typos: !as_typed, prefix: prefix ? true : undefined }];
  const request = (offset, more) => scope.filtered(route, { ...asked, mode, offset, ...more });
  const asPage = ({ results, next }) => ({ items: results.map((one) => hit(one, scope)), next });
  const found = await ask(request());
  if (scope.status === "embedding") awaitEmbeddings(scope, ask).catch(() => {});
  if (!found.results.length) return nothing(found, mode, ask, scope);
  const [original] = like ? (await ask(scope.get("documents", { id: like }), { quietly: true })).documents : [];
  const key = [
    h("mark", "the same word"),
    " ",
    found.mode !== "keyword" && h("mark.meaning", "a word of like meaning"),
  ];
  const isWeak = !like && found.results.every(({ relevance }) => relevance < ANSWERS_WELL);
  async function rows() {
    const all = [];
    for (let offset = 0; offset !== null && offset < DOWNLOADED_HITS;) {
      const { results, next } = await ask(request(offset, { k: HITS_AT_ONCE, matches: false }), { quietly: true });
      for (const one of results)
        all.push(rowOf(one, { rank: all.length + 1, relevance: Number(one.relevance.toFixed(3)) }));
      offset = next;
    }
    return all;
  }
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
    unknownWords(like || prefix ? [] : found.unknown),
    h(".downloads", download(`Download up to ${number(DOWNLOADED_HITS)} hits`, `${scope.collection}-hits`, rows)),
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
    let waiting;

    /** The hits follow the box. Back leads to what was shown before the typing began. */
    function follow() {
      if (!box.isConnected || box.value === box.defaultValue) return;
      if (!here().params.prefix) history.pushState(null, "");
      box.defaultValue = box.value;
      amend({ query: box.value, prefix: "yes", like: null, as_typed: null });
      redraw();
    }

    function followSoon() {
      clearTimeout(waiting);
      waiting = setTimeout(follow, TYPING_MS);
    }

    box.addEventListener("compositionend", followSoon);
    box.oninput = ({ isComposing }) => {
      like.value = asTyped.value = "";
      if (!isComposing) followSoon();
    };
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
      (...given) => {
        // Words may have been left in the box on the way to another tab.
        followSoon();
        return hits(...given);
      },
    );
  },
};
