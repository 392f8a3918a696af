import { post, Refusal } from "../api.js";
import { h } from "../dom.js";
import { chips, gauge, hint, page, unknownWords } from "../components.js";
import { field, form, textBox } from "../forms.js";
import { changed } from "../address.js";

const EXAMPLE = { a: "Families cannot afford their medicine.", b: "The cost of prescription drugs keeps rising." };

/** The indexes of the texts that have no vector, or only a guessed one. The server would score them all the same. */
async function meaningless(texts, model, ask) {
  const quietly = (route, body) => ask(post(route, { ...body, model: model.id }), { quietly: true });
  const { no_known_words: empty, unknown } = await quietly("embeddings", { input: texts });
  if (model.subwords || model.pieces) return empty;
  const cut = await Promise.all(texts.map((text) => quietly("tokenize", { text })));
  return [...texts.keys()].filter((at) => cut[at].tokens.every((token) => unknown[at].includes(token)));
}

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
      const empty = await meaningless([a, b], model, ask);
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
        gauge(
          results[0].score,
          "The cosine of the two texts. 1 is the same words; word order counts little or not at all.",
        ),
        unknownWords([...unknown, ...results[0].unknown], effect),
      );
    });
  },
};
