import { get, Refusal } from "../api.js";
import { wordBox } from "../completion.js";
import { h, number } from "../dom.js";
import { choice, field, form, hint, page, problem, ranking } from "../components.js";
import { changed } from "../address.js";

const NEIGHBOURS = 15;

export const compare = {
  name: "compare",
  title: "Two models",
  able: (model) => model.words > 0,

  open({ model, models }) {
    // A classifier or tagger has its base's vectors, so it is offered last.
    const others = models
      .filter((one) => one !== model && one.words)
      .sort((a, b) => Boolean(a.labelling) - Boolean(b.labelling));
    const controls =
      others.length > 0 &&
      form(
        ".line",
        field("Word", wordBox(model, "word", "Word")),
        field(
          "Other model",
          choice(
            "other",
            others.map(({ id }) => [id]),
          ),
        ),
        h("button.primary", "Compare"),
      );

    return page(
      "One word in two models",
      "What a word means depends on the text that it was learnt from.",
      controls,
      async ({ word, other }, ask) => {
        if (!controls)
          return hint(
            "Only one model is served",
            "Start the server with two: `wordkin serve first-model second-model`.",
          );
        if (!word) return hint("Type a word", "Its nearest words in both models are listed side by side.");
        const pair = [model, others.find(({ id }) => id === other) ?? others[0]];
        const refused = (error) => (error instanceof Refusal ? { error, neighbors: [] } : Promise.reject(error));
        const found = await Promise.all(
          pair.map(({ id }) => ask(get("neighbors", { word, k: NEIGHBOURS, model: id })).catch(refused)),
        );
        const [first, second] = found.map(({ neighbors }) => neighbors.map((one) => one.word));
        const shared = first.filter((one) => second.includes(one));
        const row = (one) => ({ href: changed({ word: one.word }), "data-shared": shared.includes(one.word) });
        const column = ({ neighbors, error }, side) =>
          h(
            ".card",
            h("h2", pair[side].id),
            h("p.note", `${number(pair[side].words)} words × ${pair[side].dim}`),
            error ? problem(error) : ranking(neighbors, row),
          );
        return [
          h(
            "p.note",
            `Neighbours that both have are marked: ${shared.length} of ${Math.max(first.length, second.length)}.`,
          ),
          h(".pair", found.map(column)),
        ];
      },
    );
  },
};
