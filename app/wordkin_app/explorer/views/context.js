import { post } from "../api.js";
import { h } from "../dom.js";
import { chips, field, form, gauge, hint, page } from "../components.js";
import { changed } from "../address.js";

const EXAMPLE = {
  word: "bank",
  a: "They walked along the bank of the river.",
  b: "She took the money to the bank on Monday.",
};

export const context = {
  name: "context",
  title: "In context",
  able: (model) => model.elmo,
  needs: "Train a model with `wordkin train --algorithm elmo`, and serve it.",

  open({ model }) {
    const box = (label, name) => field(label, h("input", { name, required: true, dir: "auto" }));
    const controls = form(
      ".stack",
      box("First sentence", "a"),
      box("Second sentence", "b"),
      h(".line", box("A word of both", "word"), h("button.primary", "Compare")),
    );

    return page(
      "A word in two sentences",
      "ELMo gives a word another vector in each sentence.",
      controls,
      async ({ word, a, b, at }, ask) => {
        if (!(word && a && b))
          return hint(
            "Give two sentences that share a word",
            "The less alike its two vectors, the likelier that it means two things.",
            chips([["Try an example", changed(EXAMPLE)]]),
          );
        const which = at ? { positions: at.split("-").map(Number) } : { word };
        const { cosine, tokens, positions } = await ask(
          post("contextual/similarity", { a, b, ...which, model: model.id }),
        );
        const token = (side) => (text, place) =>
          h(
            "a",
            {
              href: changed({ at: positions.with(side, place).join("-") }),
              "aria-current": place === positions[side] && "true",
            },
            text,
          );
        return h(
          ".card",
          gauge(cosine, "The cosine of the two marked tokens in the top layer. Choose any others to compare."),
          tokens.map((own, side) => h("p.tokens", { dir: "auto" }, own.map(token(side)))),
        );
      },
    );
  },
};
