// Keeping the user's place while views are drawn anew: what was typed, the focus, and how far the page is scrolled.

const GLIMPSE = 160;
const main = document.querySelector("main");
const drafts = new Map();
const boxes = () => [...main.querySelectorAll("input[name], textarea[name]")];
const scrollerOf = (output) => output.closest("aside") ?? main;
const lengthOf = (output) => output.querySelector(":scope > .hits")?.children.length ?? 0;
let drafting;
let wasPrompted = false;

/** Shows another element of a view, with whatever was typed into its last one. */
export function replace(view, element) {
  const focused = view === drafting && boxes().find((box) => box === document.activeElement)?.name;
  drafts.set(
    drafting,
    boxes().map(({ name, defaultValue, value, dir }) => ({ name, defaultValue, value, dir })),
  );
  main.replaceChildren(element);
  if (view !== drafting) main.scrollTo(0, 0);
  drafting = view;
  for (const box of boxes()) {
    Object.assign(
      box,
      drafts.get(view)?.find(({ name }) => name === box.name),
    );
    if (box.name === focused) box.focus({ preventScroll: true });
  }
}

export const hasFocus = () => main.contains(document.activeElement);

addEventListener("prompted", () => (wasPrompted = true));

/** If whatever had the focus is gone with the old result or with a prompt, the new result takes it. */
export function focusOn(output, hadFocus) {
  const isDue = hadFocus || wasPrompted;
  wasPrompted = false;
  if (!isDue) return;
  if (document.activeElement !== document.body && document.activeElement.checkVisibility()) return;
  (output.querySelector("[aria-current], .problem button") ?? output).focus({ preventScroll: true });
}

/** Brings the start of a new result into view. A choice within a result moves nothing. */
export function reveal(output) {
  if (output.contains(document.activeElement) && document.activeElement.matches("[aria-current]")) return;
  const scroller = scrollerOf(output);
  const [own, seen] = [output, scroller].map((element) => element.getBoundingClientRect());
  if (own.top < seen.top) scroller.scrollTo(0, 0);
  const start = output.getBoundingClientRect().top + Math.min(own.height, GLIMPSE);
  if (start > seen.bottom && !output.querySelector(".hint")) scroller.scrollBy(0, start - seen.bottom + 12);
}

/** After Back: as many pages as there were, the same scroll, and the focus on the link that was followed. */
export async function returnTo(output, signal) {
  const { length, top, followed } = history.state;
  history.replaceState(null, "");
  const more = () => output.querySelector(":scope > .more > button");
  while (lengthOf(output) < length && more() && !signal.aborted) await more().onclick();
  if (signal.aborted) return;
  output.querySelectorAll("a")[followed]?.focus({ preventScroll: true });
  scrollerOf(output).scrollTo(0, top);
}

/** Has the next showing of this address return to where an element of the result is. */
export function markPlace(element) {
  const output = element.closest(".output");
  const followed = [...output.querySelectorAll("a")].indexOf(element);
  history.replaceState({ length: lengthOf(output), top: scrollerOf(output).scrollTop, followed }, "");
}

main.addEventListener("click", ({ target }) => {
  const followed = target.closest(".output a");
  if (followed && followed.hash !== location.hash) markPlace(followed);
});

// The first click of two has drawn another result, so the second would land on something that was never chosen.
main.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("a, canvas")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
