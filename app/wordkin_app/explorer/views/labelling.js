import { post } from "../api.js";
import { h } from "../dom.js";
import { direction, marked, spansIn } from "../text.js";
import { hint, page, paged, scored } from "../components.js";
import { field, form, textBox } from "../forms.js";

const LISTED = 12;

const oneText = (action) => form(".stack", field("Text", textBox("text", 4)), h("button.primary", action));

export const classify = {
  name: "classify",
  title: "Classify",
  able: (model) => model.kind === "classifier",
  needs: "Make a classifier with `wordkin train-classifier`, and serve it.",

  open({ model }) {
    const known = model.labelling.labels;
    const lead = `Labels: ${known.slice(0, LISTED).join(", ")}${known.length > LISTED ? ", …" : "."}`;
    return page("Classify a text", lead, oneText("Classify"), async ({ text }, ask) => {
      if (!text) return hint("Type or paste a text", "It is labelled, and gets each label's probability.");
      const [{ labels, scores }] = (await ask(post("classify", { texts: [text], model: model.id }))).results;
      const isGiven = (word) => labels.includes(word);
      const rows = Object.entries(scores)
        .map(([word, score]) => ({ word, score }))
        .sort((a, b) => isGiven(b.word) - isGiven(a.word) || b.score - a.score)
        .map((one) => scored(one, { "data-marked": isGiven(one.word) }));
      const first = Math.max(LISTED, labels.length);
      const isOutscored =
        labels.length > 0 && known.some((one) => !isGiven(one) && scores[one] > scores[labels.at(-1)]);
      return h(
        ".card",
        h("h2", labels.join(", ") || "No label"),
        h(
          "p.note",
          "Each label's probability, with those given marked.",
          isOutscored && " A rare label is given at a lower probability than a common one.",
        ),
        paged(
          "ol.ranking",
          { items: rows.slice(0, first), next: rows.length > first ? first : null },
          (from) => ({ items: rows.slice(from), next: null }),
          rows.length,
        ),
      );
    });
  },
};

export const names = {
  name: "names",
  title: "Names",
  able: (model) => model.kind === "tagger",
  needs: "Make a tagger with `wordkin train-tagger`, and serve it.",

  open({ model }) {
    const kinds = [...new Set(model.labelling.labels.map((tag) => tag.slice(2)).filter(Boolean))].sort();
    return page("Find names", `Kinds: ${kinds.join(", ")}.`, oneText("Find names"), async ({ text }, ask) => {
      if (!text) return hint("Type or paste a text", "The names in it are marked with their kinds.");
      const [{ entities }] = (await ask(post("tag", { texts: [text], model: model.id }))).results;
      if (!entities.length)
        return hint("No names were found", "The tagger leans on capitals, and knows only the kinds above.");
      const wrap = (name, { label }) =>
        h("mark.name", { vars: { hue: 250 + (360 * kinds.indexOf(label)) / kinds.length } }, name, h("small", label));
      return h(".card", h("p.text.tagged", { dir: direction(text) }, marked(text, entities.map(spansIn(text)), wrap)));
    });
  },
};
