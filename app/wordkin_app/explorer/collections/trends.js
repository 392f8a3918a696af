// A theme's counts for each value of a metadata key, drawn as columns along time or numbers, or else as bars.

import { h, number } from "../dom.js";
import { bar } from "../components.js";
import { isolated, shortened } from "../text.js";

const LISTED_VALUES = 8;
const ARROWS = { growing: "↗", shrinking: "↘" };

const sum = (numbers) => numbers.reduce((total, one) => total + one, 0);

const percent = (part, whole) => `${Math.round((100 * part) / (whole || 1))}%`;

export const countsOf = (theme, { values }) => values.map((value) => theme.counts[value]);

/** Its share of the documents before and after the value that halves them best. */
function change(theme, by) {
  const [counts, all] = [countsOf(theme, by), sum(by.totals)];
  let before = 0;
  const gaps = by.totals.slice(0, -1).map((total) => Math.abs((before += total) - all / 2));
  const middle = gaps.indexOf(Math.min(...gaps)) + 1;
  const share = (...ends) => percent(sum(counts.slice(...ends)), sum(by.totals.slice(...ends)));
  const way = by.per ? `${theme.trend} share` : `${theme.trend} share with ${by.key}`;
  return `${ARROWS[theme.trend]} ${way}: ${share(0, middle)} before ${by.values[middle]}, ${share(middle)} from there on`;
}

function columns(theme, by, most) {
  const counts = countsOf(theme, by);
  const told = (at) => `${by.values[at]}: ${number(counts[at])} of ${number(by.totals[at])}`;
  const column = (count, at) => h("span", { title: told(at), vars: { share: count / most } });
  return [
    h(".columns-by", { role: "img", "aria-label": counts.map((_, at) => told(at)).join(", ") }, counts.map(column)),
    h(".times.note", h("span", by.values[0]), h("span", by.values.at(-1))),
    theme.trend !== "steady" && h(`p.trend.${theme.trend}`, change(theme, by)),
  ];
}

function bars(theme, by) {
  const row = (count, at) =>
    h(
      "li.row",
      { title: `${percent(count, by.totals[at])} of its ${number(by.totals[at])}` },
      isolated(shortened(by.values[at], 40)),
      bar(count / by.totals[at]),
      h("span.score", number(count)),
    );
  return h("ol.bars-by", countsOf(theme, by).slice(0, LISTED_VALUES).map(row));
}

/** Gives a function that draws one theme, on a scale that all share. */
export function charting({ themes, by }) {
  if (!by) return () => null;
  const most = Math.max(1, ...themes.map((theme) => Math.max(...countsOf(theme, by))));
  return (theme) => (theme.trend ? columns(theme, by, most) : bars(theme, by));
}

export function legend({ themes, by }) {
  const left = by.missing ? ` ${number(by.missing)} have no ${by.key}.` : "";
  if (themes[0]?.trend) return `The columns count documents by ${by.per ?? by.key}.${left}`;
  const listed = by.values.length > LISTED_VALUES ? `, for the ${LISTED_VALUES} commonest of ${by.values.length}` : "";
  return `A bar is the theme's share of the documents with that ${by.key}${listed}.${left}`;
}
