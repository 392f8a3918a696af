// What the views of a collection share: choosing it, and narrowing it down.

import { get, Refusal } from "../api.js";
import { fill, h, number } from "../dom.js";
import { chips, hint, page } from "../components.js";
import { choice, field, form, options, restore } from "../forms.js";
import { here, link } from "../address.js";
import { filterBar } from "./filters.js";
import { Scope } from "./scope.js";

/** `answer` is given the `Scope` besides the usual. */
export function collectionPage(title, lead, controls, answer) {
  const [picker, filters] = [choice("collection", []), filterBar()];
  const element = form(".line", field("Collection", picker), controls, h("input", { type: "hidden", name: "filter" }));
  const top = h(".stack", element, filters.element);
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
    filters.show(null);
    if (wanted && wanted !== params.collection) {
      const links = collections.map(({ name }) => [name, link(here().view, { collection: name, filter: null })]);
      throw new Refusal({ message: `This server has no collection named “${wanted}”.`, links });
    }
    const scope = new Scope(
      collections.find(({ name }) => name === params.collection),
      params.filter,
    );
    filters.show(scope, ask);
    return answer(params, ask, scope);
  });
}
