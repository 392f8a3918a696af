import { Refusal } from "../api.js";
import { counted, fill, h, number } from "../dom.js";
import { bar, chips, hint, paged } from "../components.js";
import { choice, field, options } from "../forms.js";
import { amend, changed, here } from "../address.js";
import { excerpt, isolated, stretchAt } from "../text.js";
import { card, facts } from "../collections/cards.js";
import { download, rowOf } from "../collections/download.js";
import { usefulFields } from "../collections/filters.js";
import { collectionPage } from "../collections/page.js";
import { charting, countsOf, legend } from "../collections/trends.js";

const COUNTS = [["", "Automatic"], ...[2, 3, 4, 6, 9, 12, 18, 24].map((count) => [count])];
const PERIODS = [["", "Automatic"], ...["day", "week", "month", "year"].map((period) => [period])];
const DOCUMENTS_AT_ONCE = 1000;
const UNASSIGNED = { title: "In no theme", cause: "The model knows no word of these documents." };

const titleOf = ({ words }) => words.slice(0, 3).join(", ") || "No distinctive words";

function summary({ themes, by }) {
  const row = (theme) => {
    const own = { theme: titleOf(theme), documents: theme.size, words: theme.words.join(", ") };
    const counts = by ? countsOf(theme, by).map((count, at) => [`${by.key} ${by.values[at]}`, count]) : [];
    const trend = theme.trend ? [["trend", theme.trend]] : [];
    return new Map([...Object.entries(own), ["example", theme.examples[0]?.text], ...trend, ...counts]);
  };
  return themes.map(row);
}

/** The documents of some themes, given by their places, as rows. */
async function documentRows({ themes, token }, places, ask, scope) {
  const rows = [];
  for (const theme of places) {
    const own = { theme: theme === null ? UNASSIGNED.title : titleOf(themes[theme]) };
    let after;
    do {
      const request = scope.post("themes/documents", { theme, after, token, limit: DOCUMENTS_AT_ONCE });
      const { documents, next } = await ask(request, { quietly: true });
      rows.push(...documents.map((one) => rowOf(one, own)));
      after = next;
    } while (after);
  }
  return rows;
}

function trends({ themes }, opening) {
  if (!themes[0]?.trend) return null;
  const growing = [...themes.entries()].filter(([, { trend }]) => trend === "growing");
  if (!growing.length) return h("p", "No theme's share grows by more than chance would explain.");
  return h(".line.growing", h("strong", "Growing"), chips(growing.map(([at, theme]) => [titleOf(theme), opening(at)])));
}

function overview(found, ask, scope) {
  const { themes, unassigned, by } = found;
  const chart = charting(found);
  const opening = (theme) => changed({ collection: scope.collection, theme });
  const assigned = themes.reduce((sum, { size }) => sum + size, 0);
  const tile = (theme, title, size, ...children) =>
    h(
      "li.card",
      h(".foot", h("h2", h("a", { href: opening(theme) }, isolated(title))), h("span.score", number(size))),
      bar(size / Math.max(themes[0]?.size ?? 0, unassigned)),
      children,
    );
  const tiles = themes.map((theme, place) =>
    tile(
      place,
      titleOf(theme),
      theme.size,
      chart(theme),
      chips(theme.words.slice(3).map((query) => [query, scope.link("search", { query })])),
      theme.examples.map((one) => [excerpt(one.text, stretchAt(one.text, 0, 200)), facts(one, scope)]),
    ),
  );
  const rest = unassigned > 0 && tile("none", UNASSIGNED.title, unassigned, h("p.note", UNASSIGNED.cause));
  const sum = `${counted(assigned, "document")} in ${counted(themes.length, "theme")}`;
  const left = unassigned ? `, and ${number(unassigned)} in none` : "";
  const everyDocument = () => documentRows(found, [...themes.keys(), null], ask, scope);
  return [
    h("p.note", `${sum}${left}. Click a title to read its documents. `, by && legend(found)),
    trends(found, opening),
    h(
      ".downloads",
      download("Download the themes", `${scope.collection}-themes`, () => summary(found)),
      download("Download each document with its theme", `${scope.collection}-documents`, everyDocument),
    ),
    h("ol.tiles", tiles, rest),
  ];
}

async function documentsOf(found, chosen, ask, scope) {
  const { themes, token } = found;
  const [theme, back] = [chosen === "none" ? null : Number(chosen), changed({ theme: null })];
  if (theme !== null && !themes[theme])
    throw new Refusal({ message: "There is no such theme now.", links: [["All themes", back]] });
  const request = (after) => scope.post("themes/documents", { theme, after, token });
  const asPage = ({ documents, next }) => ({ items: documents.map((one) => card(one, scope)), next });
  const first = await ask(request());
  const order = theme === null ? UNASSIGNED.cause : "The most typical come first.";
  return [
    h(
      ".headword",
      h("h2", isolated(theme === null ? UNASSIGNED.title : titleOf(themes[theme]))),
      h("a", { href: back }, "← All themes"),
    ),
    h(
      "p.note",
      `${counted(first.total, "document")}. ${order}`,
      first.changed && " The collection has changed since the themes were found.",
    ),
    h(
      ".downloads",
      download("Download them", `${scope.collection}-theme`, () => documentRows(found, [theme], ask, scope)),
    ),
    paged("ol.hits", asPage(first), (after) => ask(request(after), { quietly: true }).then(asPage), first.total),
  ];
}

// Another model has other themes, so a theme's number would name one that was never chosen.
addEventListener("modelchange", () => here().params.theme && amend({ theme: null }));

export const themes = {
  name: "themes",
  title: "Themes",
  able: () => true,
  ofCollection: true,

  open() {
    const [keys, periods] = [choice("by", []), choice("per", PERIODS)];
    const counting = [field("Count by", keys), field("For each", periods)];
    let shown, fields;
    for (const control of counting) control.hidden = true;

    /** Offers the collection's keys, and gives the `by` and `per` that fit it. */
    async function offerKeys(ask, scope) {
      if (fields?.collection !== scope.collection)
        fields = { ...(await ask(scope.get("fields"), { quietly: true })), collection: scope.collection };
      const offered = usefulFields(fields).filter(({ values }) => values.length > 1);
      const chosen = offered.find(({ key }) => key === here().params.by);
      fill(keys, options([["", "Nothing"], ...offered.map(({ key }) => [key])], chosen?.key));
      counting[0].hidden = !offered.length;
      counting[1].hidden = chosen?.kind !== "date";
      return { by: chosen?.key, per: (chosen?.kind === "date" && periods.value) || undefined };
    }

    return collectionPage(
      "Themes of a collection",
      "Its documents in groups, each with the words that set it apart and its most typical text.",
      [field("How many", choice("k", COUNTS)), counting],
      async ({ k, theme }, ask, scope) => {
        const request = scope.filtered("themes", {
          k: Number(k) || undefined,
          examples: 1,
          ...(await offerKeys(ask, scope)),
        });
        // A theme is opened from the very themes that were on the screen, and leads back to them.
        const key = `${request.url} ${request.body}`;
        const known = shown?.key === key && (theme || shown.theme) ? shown.found : undefined;
        shown = { key, theme, found: await ask(request, { known }) };
        if (!shown.found.token) return hint("There is nothing to group", scope.whyEmpty);
        return theme ? documentsOf(shown.found, theme, ask, scope) : overview(shown.found, ask, scope);
      },
    );
  },
};
