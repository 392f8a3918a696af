import { get } from "../api.js";
import { h, number, svg } from "../dom.js";
import { page } from "../components.js";
import { languageOf } from "../text.js";

const KINDS = {
  words: "Word vectors",
  elmo: "ELMo",
  classifier: "A classifier",
  tagger: "A tagger",
  translator: "A translator",
};

/** The plot stretches to any width, and its labels are ordinary text beside it. */
function lossCurve({ losses, kind }) {
  const [low, high] = [Math.min(...losses), Math.max(...losses)];
  const places = losses.map((loss, at) => [at / (losses.length - 1), (high - loss) / (high - low || 1)]);
  const when = (at) =>
    ["elmo", "translator"].includes(kind)
      ? `${Math.round((100 * (at + 1)) / losses.length)}% of the run`
      : `epoch ${at + 1}`;
  const dot = (place, at) =>
    svg("path", { class: "dot", d: `M${place}h0` }, svg("title", {}, `${when(at)}: ${losses[at].toPrecision(4)}`));
  const label = `The loss went from ${losses[0].toPrecision(3)} to ${losses.at(-1).toPrecision(3)}`;
  return h(
    ".curve.note",
    h(
      ".levels",
      [high, (low + high) / 2, low].map((loss) => h("span", loss.toPrecision(3))),
    ),
    svg(
      "svg",
      { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img", "aria-label": label },
      svg("path", { class: "guide", d: "M0 0H1M0 0.5H1M0 1H1" }),
      svg("polyline", { points: places.join(" ") }),
      losses.length <= 60 && places.map(dot),
    ),
    h(".times", h("span", when(0)), h("span", when(losses.length - 1))),
  );
}

/** A whole number is shown as it would be typed, since it may be a seed. */
function shown(value, within = 0) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
  if (Array.isArray(value)) return value.map((part) => shown(part, within + 1)).join(within ? "×" : ", ");
  return typeof value === "string" ? value : JSON.stringify(value);
}

function table(title, values) {
  const rows = Object.entries(values ?? {}).filter(([, value]) => value !== null && shown(value) !== "");
  return (
    rows.length > 0 &&
    h(
      ".card",
      h("h3", title),
      h(
        "dl",
        rows.map(([name, value]) => [h("dt", name.replaceAll("_", " ")), h("dd", shown(value))]),
      ),
    )
  );
}

export const about = {
  name: "model",
  title: "Model",
  able: () => true,

  open: ({ model: { id, kind } }) =>
    page(id, `${KINDS[kind] ?? kind}: what it was made from, and how.`, null, async (_, ask) => {
      const model = await ask(get(`models/${encodeURIComponent(id)}`));
      const {
        corpus,
        index,
        translator,
        tokenizer: { rules, ...tokenizer },
      } = model;
      const figures = {
        ...(model.words > 0 && {
          words: model.words,
          [model.elmo ? "dimensions for a word alone" : "dimensions"]: model.dim,
        }),
        ...(model.elmo && { "dimensions in context": 2 * model.elmo.architecture.projection }),
        "tokens of text": corpus.tokens,
        lines: corpus.documents,
        "distinct words": corpus.distinct_words,
      };
      const identity = {
        id: model.model_id,
        created: new Date(1000 * model.created).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long" }),
      };
      return [
        h(
          "ul.figures",
          Object.entries(figures)
            .filter(([, value]) => value !== null)
            .map(([name, value]) => h("li.card", h("strong", number(value)), h("span.note", name))),
        ),
        model.losses.length > 1 && h(".card", h("h3", "Training loss"), lossCurve(model)),
        h(
          ".columns",
          table("Settings", model.training),
          table("This model version", identity),
          table("Held-out scores", model.held_out),
          translator
            ? table("Languages", {
                from: languageOf(translator.source_language),
                into: languageOf(translator.target_language),
              })
            : table("Tokenizer", tokenizer),
          table("Subwords", model.subwords),
          table("Word pieces", { pieces: model.pieces?.rows ?? null }),
          table("Text vectors", model.encoder),
          table("Network", (model.elmo ?? translator)?.architecture),
          model.words > 0 &&
            table("Index", {
              kind: index.kind,
              "recall of neighbours": index.recall.words,
              "recall of analogies": index.recall.analogies,
            }),
        ),
      ];
    }),
};
