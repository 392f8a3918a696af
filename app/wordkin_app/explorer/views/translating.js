// Sentences by a translator, or a word between two aligned models.

import { get, post } from "../api.js";
import { wordBox } from "../completion.js";
import { h } from "../dom.js";
import { gauge, hint, page, ranking } from "../components.js";
import { choice, field, form, textBox } from "../forms.js";
import { changed } from "../address.js";
import { direction, languageOf } from "../text.js";

const spaceOf = (model) => model.space ?? model.model_id;

const isAligned = (model) => "aligned_with" in model.training;

/** A model built on another, such as a classifier, shares its space without being a translation of it. */
const isLanguage = (model) => spaceOf(model) === model.model_id || isAligned(model);

const partnersOf = (model, models) =>
  models.filter(
    (other) =>
      [model, other].every(isLanguage) && other.model_id !== model.model_id && spaceOf(other) === spaceOf(model),
  );

function sentences(model) {
  const { source_language: from, target_language: into } = model.translator;
  return page(
    "Translate",
    `${from && into ? `From ${languageOf(from)} to ${languageOf(into)}. ` : ""}It knows only text like its own pairs.`,
    form(".stack", field("Text", textBox("text", 4)), h("button.primary", "Translate")),
    async ({ text }, ask) => {
      if (!text) return hint("Type or paste a text", "Names, numbers and unknown words are carried over as they are.");
      const [found] = (await ask(post("translate", { texts: [text], model: model.id }))).results;
      if (!found.score) return hint("Nothing was translated", "The model knows no word of this text.");
      return h(
        ".card",
        h("p.text", { dir: direction(found.text), lang: into }, found.text),
        gauge(found.score, "The model's own confidence, from 0 to 1"),
      );
    },
  );
}

function words(model, partners) {
  if (!partners.length)
    return page("Translate a word", `From ${model.id}.`, null, () =>
      hint(
        "The model that it was aligned with is not served",
        `That was version ${model.space.slice(0, 8)}. If it has been retrained, run \`wordkin align\` again, or bring it back with \`wordkin rollback\`. Otherwise serve it too.`,
      ),
    );
  const into = field(
    "Into",
    choice(
      "target",
      partners.map(({ id }) => [id]),
    ),
  );
  return page(
    "Translate a word",
    `From ${model.id}, into a model that is aligned with it.`,
    form(".line", field("Word", wordBox(model, "word", "Word")), into, h("button.primary", "Translate")),
    async ({ word, target }, ask) => {
      if (!word) return hint("Type a word", "The other model's nearest words are its likely translations.");
      const { neighbors } = await ask(get("translate", { word, model: model.id, target }));
      const back = (one) => ({ href: changed({ word: one.word, model: target, target: model.id }) });
      const note = "Scores are CSLS, which holds back words that are near to many. Click a word to translate it back.";
      return h(".card", ranking(neighbors, back), h("p.note", note));
    },
  );
}

export const translate = {
  name: "translate",
  title: "Translate",
  able: (model, models) => model.translator || isAligned(model) || partnersOf(model, models).length,
  needs: "Serve a translator from `wordkin train-translator`, or a model from `wordkin align` with its target.",
  open: ({ model, models }) => (model.translator ? sentences(model) : words(model, partnersOf(model, models))),
};
