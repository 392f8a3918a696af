import { get } from "../api.js";
import { h, number, svg } from "../dom.js";
import { page } from "../components.js";

const [WIDTH, HEIGHT, LEFT, EDGE] = [860, 240, 56, 26];
const KINDS = {
  words: "Word vectors",
  elmo: "ELMo",
  classifier: "A classifier",
  tagger: "A tagger",
  translator: "A translator",
};

function lossCurve({ losses, kind }) {
  const [low, high] = [Math.min(...losses), Math.max(...losses)];
  const x = (at) => LEFT + ((WIDTH - LEFT - EDGE) * at) / (losses.length - 1);
  const y = (loss) => HEIGHT - 1.5 * EDGE - ((HEIGHT - 2 * EDGE) * (loss - low)) / (high - low || 1);
  const when = (at) =>
    ["elmo", "translator"].includes(kind)
      ? `${Math.round((100 * (at + 1)) / losses.length)}% of the run`
      : `epoch ${at + 1}`;
  const level = (loss) => [
    svg("path", { class: "guide", d: `M${LEFT} ${y(loss)}H${WIDTH - EDGE}` }),
    svg("text", { x: LEFT - 10, y: y(loss) + 4, "text-anchor": "end" }, loss.toPrecision(3)),
  ];
  const dot = (loss, at) =>
    svg("circle", { cx: x(at), cy: y(loss), r: 3.5 }, svg("title", {}, `${when(at)}: ${loss.toPrecision(4)}`));
  return svg(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      class: "curve",
      role: "img",
      "aria-label": `The loss went from ${losses[0].toPrecision(3)} to ${losses.at(-1).toPrecision(3)}`,
    },
    [low, (low + high) / 2, high].map(level),
    svg("polyline", { points: losses.map((loss, at) => [x(at), y(loss)]).join(" ") }),
    losses.length <= 60 && losses.map(dot),
    [0, losses.length - 1].map((at) =>
      svg("text", { x: x(at), y: HEIGHT - 8, "text-anchor": at ? "end" : "start" }, when(at)),
    ),
  );
}

function table(title, values) {
  const shown = (value) =>
    typeof value === "number"
      ? number(value)
      : typeof value === "boolean"
        ? value
          ? "yes"
          : "no"
        : [value]
            .flat()
            .map((part) => [part].flat().join("×"))
            .join(", ");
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
        tokenizer: { rules, ...tokenizer },
      } = model;
      const counted = corpus.estimated
        ? {}
        : { "tokens of text": corpus.tokens, lines: corpus.documents, "distinct words": corpus.distinct_words };
      const figures = { ...(model.words > 0 && { words: model.words }), dimensions: model.dim, ...counted };
      const identity = {
        id: model.model_id,
        created: new Date(1000 * model.created).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" }),
      };
      return [
        h(
          "ul.figures",
          Object.entries(figures).map(([name, value]) =>
            h("li.card", h("strong", number(value)), h("span.note", name)),
          ),
        ),
        model.losses.length > 1 && h(".card", h("h3", "Training loss"), lossCurve(model)),
        h(
          ".columns",
          table("Settings", model.training),
          table("This model version", identity),
          table("Held-out scores", model.held_out),
          table("Tokenizer", tokenizer),
          table("Subwords", model.subwords),
          table("Word pieces", model.pieces),
          table("Text vectors", model.encoder),
          table("Network", (model.elmo ?? model.translator)?.architecture),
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
