import { get } from "../api.js";
import { pause, send } from "../served.js";
import { wordBox } from "../completion.js";
import { counted, fill, h, number } from "../dom.js";
import { chips, ranking, unknownWords } from "../components.js";
import { form, restore } from "../forms.js";
import { go, here, link } from "../address.js";
import { Scatter } from "../scatter.js";

const NEIGHBOURS = 15;
const POLL_MS = 1500;
const NOTHING = { words: [] };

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
    const output = h("section.output", { "aria-live": "polite", tabindex: -1 });
    const status = h("p.status", { role: "status" });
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
    const choose = (word) => (word || here().params.word) && go(link("map", { word }));
    const scatter = new Scatter(choose, [status, controls], signal);
    const whole = get("map", { model: model.id });
    const places = (word) => get("map", { word, model: model.id });
    let layout;
    // The lit `words` with where the server `placed` them, or a `cluster`.
    let lit = NOTHING;

    // Another worker, or a restarted one, may have placed them on another layout than the screen's.
    const fits = () => !lit.placed || edition(lit.placed) === edition(layout);

    function light(what) {
      lit = what;
      const points = [...(layout?.points ?? []), ...((fits() && lit.placed?.points) || [])];
      scatter.light(
        lit.words.map((word) => points.find((point) => point.word === word)),
        lit.cluster,
      );
    }

    function adopt(found) {
      // Such a worker may also be still making the layout that is on the screen.
      if (found.pending && layout && !layout.pending) return;
      if (!layout || edition(found) !== edition(layout)) scatter.load(found);
      layout = found;
      fill(
        status,
        `${number(found.points.length)} most frequent words · ${found.method === "tsne" ? "t-SNE" : "PCA"}`,
        found.pending && h("span.working", "t-SNE is on its way"),
      );
    }

    async function catchUp() {
      const asked = lit;
      const placed = await send(places(asked.placed ? asked.words : layout.points[0].word), signal);
      if (placed.pending) return;
      adopt(await send(whole, signal));
      light(asked === lit && asked.placed ? { ...asked, placed } : lit);
    }

    async function watch() {
      while (!signal.aborted) {
        // A failure here is not worth a message: the map stays as it is, and the next round tries again.
        if (layout && (layout.pending || !fits())) await catchUp().catch(() => {});
        await pause(POLL_MS);
      }
    }

    async function showWord(word, ask) {
      const found = await ask(get("neighbors", { word, k: NEIGHBOURS, model: model.id }));
      const { neighbors, unknown, suggestions } = found;
      const entry = await ask(get("vector", { word, model: model.id }), { quietly: true });
      const words = [entry.word, ...neighbors.map((one) => one.word)];
      const placed = await ask(places(words), { quietly: true });
      light({ words, placed });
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
          entry.count > 0 && h("span.note", `seen ${counted(entry.count, "time")}`),
        ),
        unknownWords(unknown, "so made from its spelling"),
        suggestions.length > 0 && h("p.note", "Did you mean one of these?"),
        chips(suggestions.map((word) => [word, link("map", { word })])),
        h("h3", "Nearest words, by cosine"),
        ranking(neighbors, row),
        h(
          "p.links",
          h("a", { href: link("map") }, "← Whole map"),
          models.length > 1 && h("a", { href: link("compare", { word }) }, "In another model →"),
        ),
      ];
    }

    async function answer({ word, cluster }, ask) {
      if (!layout) fill(status, "Loading the map…");
      if (!layout || !word) adopt(await ask(whole, { quietly: Boolean(word) }));
      if (word) return showWord(word, ask);
      light({ words: [], cluster: cluster in layout.clusters ? Number(cluster) : undefined });
      return legend(layout.clusters, lit.cluster);
    }

    watch();
    return {
      element: h(".atlas", h("aside", search, output), h(".stage", scatter.canvas, status, controls)),
      output,
      async show(params, ask) {
        scatter.hover();
        fill(output, await answer(restore(search, params), ask));
      },
      failed() {
        light(NOTHING);
        if (!layout) fill(status, "The map could not be loaded");
      },
    };
  },
};
