import { Refusal } from "../api.js";
import { counted, h, number } from "../dom.js";
import { bar, chips, hint, paged } from "../components.js";
import { choice, field } from "../forms.js";
import { changed, here } from "../address.js";
import { excerpt, isolated, stretchAt } from "../text.js";
import { card, facts } from "../collections/cards.js";
import { collectionPage } from "../collections/page.js";

const COUNTS = [["", "Automatic"], ...[2, 3, 4, 6, 9, 12, 18, 24].map((count) => [count])];
const UNASSIGNED = { title: "In no theme", cause: "The model knows no word of these documents." };

const titleOf = ({ words }) => words.slice(0, 3).join(", ") || "No distinctive words";

function overview({ themes, unassigned }, scope) {
  const assigned = themes.reduce((sum, { size }) => sum + size, 0);
  const tile = (theme, title, size, ...children) =>
    h(
      "li.card",
      h(
        ".foot",
        h("h2", h("a", { href: changed({ collection: scope.collection, theme }) }, isolated(title))),
        h("span.score", number(size)),
      ),
      bar(size / Math.max(themes[0]?.size ?? 0, unassigned)),
      children,
    );
  const tiles = themes.map((theme, place) =>
    tile(
      place,
      titleOf(theme),
      theme.size,
      chips(theme.words.slice(3).map((query) => [query, scope.link("search", { query })])),
      theme.examples.map((one) => [excerpt(one.text, stretchAt(one.text, 0, 200)), facts(one, scope)]),
    ),
  );
  const rest = unassigned > 0 && tile("none", UNASSIGNED.title, unassigned, h("p.note", UNASSIGNED.cause));
  const sum = `${counted(assigned, "document")} in ${counted(themes.length, "theme")}`;
  const left = unassigned ? `, and ${number(unassigned)} in none` : "";
  return [h("p.note", `${sum}${left}. Click a title to read its documents.`), h("ol.tiles", tiles, rest)];
}

async function documentsOf({ themes, token }, chosen, ask, scope) {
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
    paged("ol.hits", asPage(first), (after) => ask(request(after), { quietly: true }).then(asPage), first.total),
  ];
}

// Another model has other themes, so a theme's number would name one that was never chosen.
addEventListener("modelchange", () => here().params.theme && history.replaceState(null, "", changed({ theme: null })));

export const themes = {
  name: "themes",
  title: "Themes",
  able: () => true,
  ofCollection: true,

  open() {
    let shown;
    return collectionPage(
      "Themes of a collection",
      "Its documents in groups, each with the words that set it apart and its most typical text.",
      field("How many", choice("k", COUNTS)),
      async ({ k, theme }, ask, scope) => {
        const request = scope.filtered("themes", { k: Number(k) || undefined, examples: 1 });
        // A theme is opened from the very themes that were on the screen, and leads back to them.
        const key = `${request.url} ${request.body}`;
        const known = shown?.key === key && (theme || shown.theme) ? shown.found : undefined;
        shown = { key, theme, found: await ask(request, { known }) };
        if (!shown.found.token) return hint("There is nothing to group", scope.whyEmpty);
        return theme ? documentsOf(shown.found, theme, ask, scope) : overview(shown.found, scope);
      },
    );
  },
};
