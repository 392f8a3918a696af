import { post } from "../api.js";
import { h } from "../dom.js";
import { chips, gauge, hint, page } from "../components.js";
import { field, form } from "../forms.js";
import { changed } from "../address.js";
import { direction } from "../text.js";

const EXAMPLE = {
  word: "bank",
  a: "They walked along the banks of the river.",
  b: "She took the money to the bank on Monday.",
};

/** Each sentence's tokens, any of which can be chosen. A position is null until one is. */
function sentences(tokens, positions) {
  const token = (side) => (text, place) =>
    h(
      "a",
      {
        href: changed({ at: positions.with(side, place).join("-") }),
        "aria-current": place === positions[side] && "true",
      },
      text,
    );
  return tokens.map((own, side) => h("p.tokens", { dir: direction(own.join(" ")) }, own.map(token(side))));
}

export const context = {
  name: "context",
  title: "In context",
  able: (model) => model.elmo,
  needs: "Train a model with `wordkin train --algorithm elmo`, and serve it.",

  open({ model }) {
    const box = (label, name, required) => field(label, h("input", { name, required, dir: "auto" }));
    const controls = form(
      ".stack",
      box("First sentence", "a", true),
      box("Second sentence", "b", true),
      h(".line", box("A word of both, if any", "word", false), h("button.primary", "Compare")),
    );

    async function compared({ word, a, b, at }, ask) {
      if (!(a && b))
        return hint(
          "Give two sentences that share a word",
          "The less alike its two vectors, the likelier that it means two things.",
          chips([["Try an example", changed(EXAMPLE)]]),
        );
      const request = (which) => post("contextual/similarity", { a, b, ...which, model: model.id });
      const chosen = [0, 1].map((side) => (/^\d+$/.test(at?.split("-")[side]) ? Number(at.split("-")[side]) : null));
      const which = at ? !chosen.includes(null) && { positions: chosen } : word && { word };
      const unplaced = (error) => (["word", "positions"].includes(error.param) ? null : Promise.reject(error));
      const found = which && (await ask(request(which)).catch(unplaced));
      if (found) {
        const caption = "The cosine of the two marked tokens in the top layer. Choose any others to compare.";
        return h(".card", gauge(found.cosine, caption), sentences(found.tokens, found.positions));
      }
      const { tokens } = await ask(request({ positions: [0, 0] }), { quietly: true }).catch((error) => {
        throw error.param === "positions" ? new Error("One of the sentences has no word. Give it some.") : error;
      });
      const positions = tokens.map((own, side) => {
        const place = at ? chosen[side] : own.findIndex((token) => token.toLowerCase() === word?.trim().toLowerCase());
        return place in own ? place : null;
      });
      const cause = word && !at ? `“${word}” is not in both sentences. ` : "";
      return h(".card", h("p.note", `${cause}Choose a token in each sentence.`), sentences(tokens, positions));
    }

    return page("A word in two sentences", "ELMo gives a word another vector in each sentence.", controls, compared);
  },
};
