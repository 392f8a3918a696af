import { get, send } from "../api.js";
import { wordBox } from "../completion.js";
import { fill, h, number } from "../dom.js";
import { form, ranking, restore, unknownWords } from "../components.js";
import { go, here, link } from "../address.js";
import { Scatter } from "../scatter.js";

const NEIGHBOURS = 15;
const POLL_MS = 1500;

const edition = ({ method, clusters }) => JSON.stringify([method, clusters]);

function legend(clusters, chosen) {
  const row = ({ words, size, colour }, cluster) =>
    h(
      "a.row",
      {
        href: link("map", cluster === chosen ? {} : { cluster }),
        vars: { colour },
        "aria-current": cluster === chosen && "true",
      },
      h("span.swatch"),
      h("bdi", words.join(", ")),
      h("span.score", number(size)),
    );
  return [
    h("p.note", "Words that are used alike lie close together. Click one, or search for it, to see its neighbours."),
    h("h3", "Clusters"),
    h(
      "ul.legend",
      clusters.map((one, cluster) => h("li", row(one, cluster))),
    ),
  ];
}

export const map = {
  name: "map",
  title: "Map",
  able: (model) => model.words > 0,

  open({ model, models, signal }) {
    const scatter = new Scatter((word) => (word || here().params.word) && go(link("map", { word })), signal);
    const [output, status] = [
      h("section.output", { "aria-live": "polite" }),
      h("p.status", { role: "status" }, "Loading the map…"),
    ];
    const search = form("", wordBox(model, "word", "Word", "Search for a word"));
    const control = (label, text, onclick) => h("button", { "aria-label": label, title: label, onclick }, text);
    const zoom = (factor) => () =>
      scatter.camera.glide(scatter.camera.x, scatter.camera.y, Math.max(1, scatter.camera.zoom * factor));
    const controls = h(
      ".zoom",
      control("Zoom in", "+", zoom(2)),
      control("Zoom out", "−", zoom(0.5)),
      control("Show all", "⤢", () => scatter.camera.glide(0, 0, 1)),
    );
    const whole = get("map", { model: model.id });
    const places = (word) => get("map", { word, model: model.id });
    let layout, waiting;
    let lit = [];

    function adopt(found) {
      scatter.load((layout = found));
      if (found.pending) waiting ??= awaitTsne().finally(() => (waiting = null));
      const method = found.method === "tsne" ? "t-SNE" : "PCA";
      fill(
        status,
        `${number(found.points.length)} most frequent words · ${method}`,
        found.pending && h("span.working", "t-SNE is on its way"),
      );
    }

    async function awaitTsne() {
      while (layout.pending && !signal.aborted) {
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        // A failure here is not worth a message: the map stays as it is, and the next round tries again.
        try {
          if ((await send(places(layout.points[0].word), signal)).pending) continue;
          const [found, words] = [await send(whole, signal), lit];
          const moved = words.length ? await send(places(words), signal) : null;
          adopt(found);
          if (moved && words === lit) scatter.light(moved.points);
        } catch {}
      }
    }

    async function showWord(word, ask) {
      const { neighbors, unknown } = await ask(get("neighbors", { word, k: NEIGHBOURS, model: model.id }));
      const words = [word, ...neighbors.map((one) => one.word)];
      const [entry, placed] = await Promise.all(
        [get("vector", { word, model: model.id }), places(words)].map((request) => ask(request, { quietly: true })),
      );
      // The model may have been retrained, or t-SNE finished, since the map was fetched.
      if (edition(placed) !== edition(layout)) adopt(await ask(whole, { quietly: true }));
      lit = words;
      scatter.light(placed.points.map((point, place) => (place ? point : { ...point, word: entry.word })));
      const colours = new Map(placed.points.map((point) => [point.word, placed.clusters[point.cluster].colour]));
      const row = (one) => {
        const [on, off] = [() => scatter.hover(one.word), () => scatter.hover()];
        return {
          href: link("map", { word: one.word }),
          vars: { colour: colours.get(one.word) },
          onpointerenter: on,
          onfocus: on,
          onpointerleave: off,
          onblur: off,
        };
      };
      return [
        h(
          ".headword",
          h("h1", h("bdi", entry.word)),
          entry.count > 0 && h("span.note", `seen ${number(entry.count)} times`),
        ),
        unknownWords(unknown, "so made from its spelling"),
        h("h3", "Nearest words, by cosine"),
        ranking(neighbors, row),
        h(
          "p.links",
          h("a", { href: link("map") }, "← Whole map"),
          models.length > 1 && h("a", { href: link("compare", { word }) }, "In another model →"),
        ),
      ];
    }

    return {
      element: h(".atlas", h("aside", search, output), h(".stage", scatter.canvas, status, controls)),
      output,
      async show(params, ask) {
        const [word, cluster] = [params.word, params.cluster && Number(params.cluster)];
        const inPanel = output.contains(document.activeElement);
        restore(search, params);
        scatter.hover();
        if (!layout || !word) {
          const found = await ask(whole, { quietly: Boolean(word) });
          if (!layout || edition(found) !== edition(layout)) adopt(found);
        }
        if (word) fill(output, await showWord(word, ask));
        else {
          scatter.light((lit = []), cluster);
          fill(output, legend(layout.clusters, cluster));
        }
        if (inPanel)
          (output.querySelector("[aria-current]") ?? output.querySelector("a")).focus({ preventScroll: true });
      },
    };
  },
};
