// Calling the public API, with the key if the server wants one.

const dialog = document.querySelector("dialog");
let key = sessionStorage.getItem("key");
let asking;

export class Refusal extends Error {
  constructor({ message, ...details }) {
    super(message);
    Object.assign(this, details);
  }
}

function askForKey() {
  const [form, input] = [dialog.querySelector("form"), dialog.querySelector("input")];
  dialog.querySelector(".problem").hidden = !key;
  dialog.showModal();
  return new Promise((resolve, reject) => {
    dialog.oncancel = () => reject(new Refusal({ message: "This server needs a key. Reload the page to enter one." }));
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem("key", (key = input.value.trim()));
      form.reset();
      dialog.close();
      resolve();
    };
  }).finally(() => (asking = null));
}

/** A request, which can be sent or shown. A list in `query` repeats its name. */
export function get(path, query = {}) {
  const url = new URL(`v1/${path}`, location.href);
  for (const [name, values] of Object.entries(query))
    for (const value of [values].flat()) url.searchParams.append(name, value);
  return { url };
}

export const post = (path, body) => ({ ...get(path), body: JSON.stringify(body) });

export async function send(request, signal) {
  const [{ url, body }, offered] = [request, key];
  const headers = {
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  let response, answer;
  try {
    response = await fetch(url, { method: body ? "POST" : "GET", headers, body, signal });
    answer = await response.json();
  } catch {
    signal?.throwIfAborted();
    throw new Refusal({ message: "The server does not answer. Check that `wordkin serve` is running, and try again." });
  }
  if (response.status === 401) {
    if (offered === key) await (asking ??= askForKey());
    return send(request, signal);
  }
  if (!response.ok)
    throw new Refusal(answer.error ?? { message: `The server answered ${response.status}. Try again.` });
  return answer;
}

export function asCurl({ url, body }) {
  const quoted = (text) => `'${String(text).replaceAll("'", "'\\''")}'`;
  return [
    `curl ${quoted(url)}`,
    key && '-H "Authorization: Bearer $WORDKIN_API_KEY"',
    body && `-H 'Content-Type: application/json' -d ${quoted(body)}`,
  ]
    .filter(Boolean)
    .join(" ");
}
