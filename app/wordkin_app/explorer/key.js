// The API key, and the prompt for it.

const dialog = document.querySelector("dialog");
const [form, input, wrong] = ["form", "input", ".problem"].map((at) => dialog.querySelector(at));
let asking;

export let key = sessionStorage.getItem("key");

/** Only a key that the server took is kept, so a mistyped one does not displace it. */
export const accept = (taken) => taken && sessionStorage.setItem("key", taken);

/** Gives whether a key was entered. Requests that fail together share one prompt. */
export function askForKey(toWrite, isUnknown) {
  return (asking ??= new Promise((resolve) => {
    for (const part of dialog.querySelectorAll("[data-to]")) part.hidden = (part.dataset.to === "write") !== toWrite;
    wrong.hidden = !(key && isUnknown);
    form.onsubmit = (event) => {
      event.preventDefault();
      dialog.close(input.value.trim());
    };
    dialog.querySelector("[type=button]").onclick = () => dialog.close("");
    dialog.onclose = () => {
      const entered = dialog.returnValue;
      [key, asking, dialog.returnValue] = [entered || sessionStorage.getItem("key"), null, ""];
      form.reset();
      dispatchEvent(new Event("prompted"));
      resolve(Boolean(entered));
    };
    dialog.showModal();
  }));
}
