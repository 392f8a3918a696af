import { get, Refusal } from "../api.js";
import { wordBox } from "../completion.js";
import { h, number } from "../dom.js";
import { hint, page, problem, ranking, unknownWords } from "../components.js";
import { choice, field, form } from "../forms.js";
import { amend, changed, here } from "../address.js";

const NEIGHBOURS = 15;

/** The model that was last on the left. */
let left;

export const compare = {
  name: "compare",
  title: "Two models",
  able: (model) => model.words > 0,

  open({ model, models }) {
    // Choosing the other model for the left swaps the two.
    if (here().params.other === model.id) amend({ other: left !== model.id && left });
    left = model.id;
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
        if (here().params.other && here().params.other !== other) {
          const links = others.map(({ id }) => [id, changed({ other: id })]);
          throw new Refusal({ message: `No other model named “${here().params.other}” has word vectors here.`, links });
        }
        amend({ other });
        if (!word) return hint("Type a word", `Its nearest words in ${model.id} and ${other} are listed side by side.`);
        const pair = [model, others.find(({ id }) => id === other)];
        const refused = (error) =>
          error instanceof Refusal ? { error, neighbors: [], unknown: [] } : Promise.reject(error);
        const found = await Promise.all(
          pair.map(({ id }) => ask(get("neighbors", { word, k: NEIGHBOURS, model: id })).catch(refused)),
        );
        const [first, second] = found.map(({ neighbors }) => neighbors.map((one) => one.word));
        const shared = first.filter((one) => second.includes(one));
        const row = (one) => ({ href: changed({ word: one.word }), "data-marked": shared.includes(one.word) });
        const column = ({ neighbors, unknown, error }, side) =>
          h(
            ".card",
            h("h2", pair[side].id),
            h("p.note", `${number(pair[side].words)} words × ${pair[side].dim}`),
            unknownWords(unknown, "so made from its spelling"),
            error ? problem(error) : ranking(neighbors, row),
          );
        return [
          found.every(({ error }) => !error) &&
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
