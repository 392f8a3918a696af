import { get, post } from "../api.js";
import { wordBox } from "../completion.js";
import { h, svg } from "../dom.js";
import { form } from "../forms.js";
import { shortened } from "../text.js";
import { chips, hint, page, ranking, unknownWords } from "../components.js";
import { changed } from "../address.js";

const EXAMPLES = [
  "man king woman queen",
  "france paris germany berlin",
  "army soldiers navy sailors",
  "good better bad worse",
  "he his she her",
  "man men woman women",
  "france french spain spanish",
  "high higher low lower",
  "year years month months",
  "go went take took",
].map((words) => words.split(" "));
const OFFERED = 4;
const [WIDTH, HEIGHT, MARGIN] = [480, 360, 62];

/** The four words, turned so that the arrows run from left to right with the first on top. */
function upright(points) {
  const [a, b, c, d] = points;
  const angle = Math.atan2(b.y - a.y + d.y - c.y, b.x - a.x + d.x - c.x);
  const turned = points.map(({ x, y }) => [
    x * Math.cos(angle) + y * Math.sin(angle),
    y * Math.cos(angle) - x * Math.sin(angle),
  ]);
  const down = turned[0][1] > turned[2][1] ? -1 : 1;
  const [across, up] = [0, 1].map((axis) =>
    [Math.min, Math.max].map((end) => end(...turned.map((point) => point[axis]))),
  );
  const scale = Math.min((WIDTH - 2 * MARGIN) / (across[1] - across[0]), (HEIGHT - 2 * MARGIN) / (up[1] - up[0]), 1e4);
  return turned.map(([x, y]) => [
    WIDTH / 2 + (x - (across[0] + across[1]) / 2) * scale,
    HEIGHT / 2 + down * (y - (up[0] + up[1]) / 2) * scale,
  ]);
}

function arrows(points) {
  const places = upright(points);
  const arrow = (kind, [x, y], [toX, toY]) => {
    const [length, degrees] = [Math.hypot(toX - x, toY - y), (Math.atan2(toY - y, toX - x) * 180) / Math.PI];
    const shape = `M10 0H${length - 12}m-9 -6 9 6 -9 6`;
    return (
      length > 24 &&
      svg("path", { class: `arrow ${kind}`, d: shape, transform: `translate(${x} ${y}) rotate(${degrees})` })
    );
  };
  const point = ([x, y], at) =>
    svg(
      "g",
      { class: at < 2 ? "given" : "asked" },
      svg("circle", { cx: x, cy: y, r: 5.5 }),
      svg("text", { x, y: y + (at < 2 ? -15 : 27) }, shortened(points[at].word, 16)),
    );
  const label = `Arrows from ${points[0].word} to ${points[1].word}, and from ${points[2].word} to ${points[3].word}`;
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label, class: "arrows" },
    svg("path", { class: "guide", d: `M${places[0]}L${places[2]}M${places[1]}L${places[3]}` }),
    arrow("given", places[0], places[1]),
    arrow("asked", places[2], places[3]),
    places.map(point),
  );
}

/** Only those that this model gets right. */
async function examples(model, ask) {
  const quietly = (request) => ask(request, { quietly: true });
  const { unknown } = await quietly(post("unknown", { words: EXAMPLES.flat(), model: model.id }));
  const known = EXAMPLES.filter((words) => !words.some((word) => unknown.includes(word)));
  const answers = await Promise.all(
    known.map(([a, b, c]) => quietly(get("analogy", { a, b, c, k: 1, model: model.id }))),
  );
  const right = known.filter((words, at) => answers[at].neighbors[0]?.word.toLowerCase() === words[3]);
  return hint(
    "Give three words",
    "The first two show a relation, and the third asks for its partner.",
    chips(right.slice(0, OFFERED).map(([a, b, c]) => [`${a} : ${b} :: ${c}`, changed({ a, b, c })])),
  );
}

export const analogies = {
  name: "analogies",
  title: "Analogies",
  able: (model) => model.words > 0,

  open({ model }) {
    const [a, b, c] = ["First", "Second", "Third"].map((place, at) => wordBox(model, "abc"[at], `${place} word`));
    const controls = form(
      ".sentence",
      a,
      h("span", "is to"),
      b,
      h("span", "as"),
      c,
      h("button.primary", "is to what?"),
    );

    return page(
      "Analogies",
      "A relation between two words is a direction, which can be followed from a third.",
      controls,
      async ({ a, b, c, d }, ask) => {
        if (!(a && b && c)) return examples(model, ask);
        const { neighbors, unknown } = await ask(get("analogy", { a, b, c, k: 8, model: model.id }));
        if (!neighbors.length)
          return hint("There is no answer", "The model has no other words. Train it on more text.");
        const drawn = (neighbors.find((one) => one.word === d) ?? neighbors[0]).word;
        const { points } = await ask(post("projection", { words: [a, b, c, drawn], model: model.id }));
        const row = ({ word }) => ({ href: changed({ d: word }), "aria-current": word === drawn && "true" });
        return [
          unknownWords(unknown, "so made from their spelling"),
          h(
            ".split",
            h(".card", h("h3", "Answers"), ranking(neighbors, row)),
            h(
              "figure.card",
              arrows(points),
              h("figcaption.note", "The four words by PCA. The nearer to parallel the arrows, the better the analogy."),
            ),
          ),
        ];
      },
    );
  },
};
