import { post } from "../api.js";
import { h } from "../dom.js";
import { field, form, gauge, hint, page, textBox } from "../components.js";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

export const translate = {
  name: "translate",
  title: "Translate",
  able: (model) => model.translator,
  needs: "Make a translator with `wordkin train-translator`, and serve it.",

  open({ model }) {
    const { source_language: from, target_language: into } = model.translator;
    return page(
      "Translate",
      `${from && into ? `From ${LANGUAGES.of(from)} to ${LANGUAGES.of(into)}. ` : ""}It knows only text like its own pairs.`,
      form(".stack", field("Text", textBox("text", "", 4)), h("button.primary", "Translate")),
      async ({ text }, ask) => {
        if (!text) return hint("Type or paste a text", "Names, numbers and unknown words are carried over as they are.");
        const [found] = (await ask(post("translate", { texts: [text], model: model.id }))).results;
        if (!found.score) return hint("Nothing was translated", "The model knows no word of this text.");
        return h(
          ".card",
          h("p.text", { dir: "auto", lang: into }, found.text),
          gauge(found.score, "The model's own confidence, from 0 to 1"),
        );
      },
    );
  },
};
