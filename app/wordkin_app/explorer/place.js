// Keeping the user's place while views are drawn anew: what was typed, the focus, and how far the page is scrolled.

const GLIMPSE = 160;
const main = document.querySelector("main");
const drafts = new Map();
const boxes = () => [...main.querySelectorAll("input[name], textarea[name]")];
let drafting;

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

/** Whatever had the focus is gone with the old result, so the new one takes it. */
export function focusOn(output) {
  if (document.activeElement !== document.body) return;
  (output.querySelector("[aria-current]") ?? output).focus({ preventScroll: true });
}

/** Brings the start of a new result into view. A choice within a result moves nothing. */
export function reveal(output) {
  if (output.contains(document.activeElement) && document.activeElement.matches("[aria-current]")) return;
  const scroller = output.closest("aside") ?? main;
  const [own, seen] = [output, scroller].map((element) => element.getBoundingClientRect());
  if (own.top < seen.top) scroller.scrollTo(0, 0);
  const start = output.getBoundingClientRect().top + Math.min(own.height, GLIMPSE);
  if (start > seen.bottom && !output.querySelector(".hint")) scroller.scrollBy(0, start - seen.bottom + 12);
}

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
