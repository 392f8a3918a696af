import { post, Refusal } from "../api.js";
import { h } from "../dom.js";
import { chips, gauge, hint, page, unknownWords } from "../components.js";
import { field, form, textBox } from "../forms.js";
import { changed } from "../address.js";

const EXAMPLE = { a: "Families cannot afford their medicine.", b: "The cost of prescription drugs keeps rising." };

export const texts = {
  name: "texts",
  title: "Two texts",
  able: (model) => model.words > 0,

  open({ model }) {
    const controls = form(
      ".stack",
      h(".pair", field("First text", textBox("a", 5)), field("Second text", textBox("b", 5))),
      h("button.primary", "Compare"),
    );
    return page("Compare two texts", "Texts can be alike without sharing a word.", controls, async ({ a, b }, ask) => {
      if (!(a && b))
        return hint(
          "Paste two texts",
          "Each becomes a weighted sum of its words' vectors.",
          chips([["Try an example", changed(EXAMPLE)]]),
        );
      // The similarity route refuses a first text with no vector, but scores a second one 0.
      const { no_known_words: empty } = await ask(post("embeddings", { input: [a, b], model: model.id }), {
        quietly: true,
      });
      if (empty.length) {
        const which = empty.length > 1 ? "either text" : `the ${["first", "second"][empty[0]]} text`;
        throw new Refusal({ message: `The model knows no word of ${which}. Use words like those it was trained on.` });
      }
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
