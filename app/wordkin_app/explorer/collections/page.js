// What the views of a collection share: choosing it, and narrowing it down.

import { change, get, Refusal } from "../api.js";
import { counted, fill, h, number } from "../dom.js";
import { chips, confirmed, hint, page } from "../components.js";
import { choice, field, form, options, restore } from "../forms.js";
import { go, here, link } from "../address.js";
import { filterBar } from "./filters.js";
import { pathOf, Scope } from "./scope.js";

async function deleteCollection({ name, documents }) {
  const remove = () => change({ ...get(pathOf(name)), method: "DELETE" });
  const consequence = `Its ${counted(documents, "document")} cannot be brought back.`;
  if (await confirmed(`Delete “${name}”?`, consequence, "Delete", remove))
    go(link(here().view, { collection: null, filter: null }));
}

/** `answer` is given the `Scope` besides the usual. */
export function collectionPage(title, lead, controls, answer) {
  const [picker, filters] = [choice("collection", []), filterBar()];
  const element = form(".line", field("Collection", picker), controls, h("input", { type: "hidden", name: "filter" }));
  const deleting = h("button.plain", "Delete this collection");
  const tools = h(".scope", { hidden: true }, filters.element, deleting);
  const top = h(".stack", element, tools);
  // These name parts of the collection that was chosen before.
  picker.oninput = () => element.querySelectorAll("[type=hidden]").forEach((input) => (input.value = ""));

  return page(title, [lead, " ", h("a", { href: link("add") }, "Add a CSV file")], top, async (_, ask) => {
    const { collections } = await ask(get("collections"), { quietly: true });
    top.hidden = !collections.length;
    if (top.hidden)
      return hint(
        "There is no collection yet",
        "Drop a CSV file on this page, or store any files with `wordkin add reviews reviews.csv`.",
        chips([["Choose a CSV file", link("add")]]),
      );
    fill(picker, options(collections.map(({ name, documents }) => [name, `${name} (${number(documents)})`])));
    const [wanted, params] = [here().params.collection, restore(element, here().params)];
    const chosen = collections.find(({ name }) => name === params.collection);
    tools.hidden = true;
    if (wanted && wanted !== params.collection) {
      const links = collections.map(({ name }) => [name, link(here().view, { collection: name, filter: null })]);
      throw new Refusal({ message: `This server has no collection named “${wanted}”.`, links });
    }
    const scope = new Scope(chosen, params.filter, filters.typed);
    filters.show(scope);
    tools.hidden = false;
    deleting.onclick = () => deleteCollection(chosen);
    return answer(params, ask, scope);
  });
}
