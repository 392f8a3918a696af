import { post } from "../api.js";
import { h } from "../dom.js";
import { marked } from "../highlights.js";
import { field, form, hint, page, ranking, textBox } from "../components.js";

const oneText = (action) => form(".stack", field("Text", textBox("text", "", 4)), h("button.primary", action));

export const classify = {
  name: "classify",
  title: "Classify",
  able: (model) => model.kind === "classifier",
  needs: "Make a classifier with `wordkin train-classifier`, and serve it.",

  open: ({ model }) =>
    page(
      "Classify a text",
      `Labels: ${model.labelling.labels.slice(0, 12).join(", ")}${model.labelling.labels.length > 12 ? ", …" : "."}`,
      oneText("Classify"),
      async ({ text }, ask) => {
        if (!text) return hint("Type or paste a text", "It is labelled, and gets each label's probability.");
        const [{ labels, scores }] = (await ask(post("classify", { texts: [text], model: model.id }))).results;
        const rows = Object.entries(scores).map(([word, score]) => ({ word, score }));
        const given = labels.join(", ") || "No label";
        return h(".card", h("h2", given), ranking(rows.sort((a, b) => b.score - a.score).slice(0, 12)));
      },
    ),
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
      // The server counts code points, and JavaScript's strings do not.
      const characters = [...text];
      const wrap = (name, { label }) =>
        h("mark.name", { vars: { hue: 250 + (360 * kinds.indexOf(label)) / kinds.length } }, name, h("small", label));
      return h(
        ".card",
        h(
          "p.text.tagged",
          { dir: "auto" },
          marked((start, end) => characters.slice(start, end).join(""), entities, wrap),
        ),
      );
    });
  },
};
