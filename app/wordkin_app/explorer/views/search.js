import { get, post } from "../api.js";
import { fill, h, number } from "../dom.js";
import { excerpt } from "../highlights.js";
import { bar, chips, choice, field, form, gauge, hint, page, restore, textBox, unknownWords } from "../components.js";
import { changed, link } from "../address.js";

const MODES = [
  ["hybrid", "Both ways"],
  ["keyword", "Keywords"],
  ["centroid", "Meaning"],
];

const inCollection = (name, route) => `collections/${encodeURIComponent(name)}/${route}`;

function facts({ id, metadata }) {
  const shown = ([name, value]) =>
    h("span", `${name}: `, h("bdi", typeof value === "string" ? value : JSON.stringify(value)));
  return h("p.facts", h("bdi.id", id), Object.entries(metadata).slice(0, 6).map(shown));
}

/** A view of one collection, which is chosen from those that the server has now. */
function collectionPage(title, lead, controls, answer) {
  const picker = choice("collection", []);
  const element = form(".line", field("Collection", picker), controls);
  element.noValidate = true;
  return page(title, lead, element, async (params, ask) => {
    const { collections } = await ask(get("collections"), { quietly: true });
    element.hidden = !collections.length;
    if (element.hidden)
      return hint(
        "There is no collection yet",
        "Store some documents with `wordkin add notes my-notes.csv`, and reload this page.",
      );
    fill(
      picker,
      collections.map(({ name, documents }) => h("option", { value: name }, `${name} (${number(documents)})`)),
    );
    restore(element, params);
    return answer({ collection: collections[0].name, ...params }, ask);
  });
}

function hit(one, collection) {
  const like = h("a", { href: link("search", { collection, like: one.id }) }, "More like this");
  return h(
    "li.card",
    excerpt(one.text, one.matches),
    h(".foot", facts(one), like, h("span.score", one.score.toFixed(2))),
  );
}

export const search = {
  name: "search",
  title: "Search",
  able: () => true,
  anyModel: true,

  open() {
    const box = h("input", { name: "query", type: "search", dir: "auto", placeholder: "Words, or a question" });
    const controls = [
      h(".wide", field("Search for", box)),
      field("Match by", choice("mode", MODES)),
      h("button.primary", "Search"),
    ];
    return collectionPage(
      "Search a collection",
      "Find stored documents by their words, and by what those mean.",
      controls,
      async (params, ask) => {
        const { collection, query, like, mode } = params;
        if (!query?.trim() && !like)
          return hint(
            "Type what you are looking for",
            "Or see what the collection is about first.",
            chips([["Browse its themes", link("themes", { collection })]]),
          );
        const found = await ask(
          like
            ? post(inCollection(collection, "similar"), { id: like, mode })
            : post(inCollection(collection, "search"), { query, mode }),
        );
        if (!found.results.length)
          return hint("Nothing was found", found.notice ?? "Try other words, or search by meaning.");
        const key = [h("mark", "the same word"), " ", h("mark.meaning", "a word of like meaning")];
        return [
          h(
            "p.note",
            like && ["Documents like ", h("bdi", like), ". "],
            found.notice && `${found.notice} `,
            "Marked: ",
            key,
          ),
          unknownWords(like ? [] : found.unknown, "so matched only as keywords"),
          h(
            "ol.hits",
            found.results.map((one) => hit(one, collection)),
          ),
        ];
      },
    );
  },
};

export const themes = {
  name: "themes",
  title: "Themes",
  able: () => true,
  anyModel: true,

  open() {
    const counts = [["", "Automatic"], ...[4, 6, 9, 12, 18, 24].map((count) => [count])];
    return collectionPage(
      "Themes of a collection",
      "Its documents in groups, each with the words that set it apart and its most typical text.",
      field("How many", choice("k", counts)),
      async ({ collection, k }, ask) => {
        const { themes } = await ask(post(inCollection(collection, "themes"), { k: k && Number(k), examples: 1 }));
        if (!themes.length)
          return hint("There is nothing to group", `Add documents in the model's language with \`wordkin add\`.`);
        const card = ({ size, words, examples }) =>
          h(
            "li.card",
            h(
              ".foot",
              h(
                "h2",
                h(
                  "a",
                  { href: link("search", { collection, query: words.join(" ") }) },
                  words.slice(0, 3).join(", ") || "No distinctive words",
                ),
              ),
              h("span.score", number(size)),
            ),
            bar(size / themes[0].size),
            chips(words.slice(3).map((query) => [query, link("search", { collection, query })])),
            examples.map((one) => [excerpt(one.text, [], 200), facts(one)]),
          );
        return h("ol.tiles", themes.map(card));
      },
    );
  },
};

export const texts = {
  name: "texts",
  title: "Two texts",
  able: (model) => model.words > 0,

  open({ model }) {
    const controls = form(
      ".stack",
      h(".pair", field("First text", textBox("a", "", 5)), field("Second text", textBox("b", "", 5))),
      h("button.primary", "Compare"),
    );
    return page("Compare two texts", "Texts can be alike without sharing a word.", controls, async ({ a, b }, ask) => {
      const example = {
        a: "Families cannot afford their medicine.",
        b: "The cost of prescription drugs keeps rising.",
      };
      if (!(a && b))
        return hint(
          "Paste two texts",
          "Each becomes the weighted mean of its words' vectors.",
          chips([["Try an example", changed(example)]]),
        );
      const { results, unknown } = await ask(
        post("documents/similarity", { query: a, documents: [b], model: model.id }),
      );
      const otherwise = model.encoder ? "but counted all the same" : "so left out";
      const effect = model.subwords || model.pieces ? "so made from their spelling" : otherwise;
      return h(
        ".card",
        gauge(results[0].score, "The cosine of the two texts. 1 is the same words; word order plays no part."),
        unknownWords([...unknown, ...results[0].unknown], effect),
      );
    });
  },
};
