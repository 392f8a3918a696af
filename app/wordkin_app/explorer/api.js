// Calling the public API, with the key if the server wants one.

import { accept, askForKey, key } from "./key.js";

/** An error to show. `links` lead to a mend. `retry` labels a button to try again, and `wait` does so unasked. */
export class Refusal extends Error {
  constructor({ message, ...details }) {
    super(message);
    Object.assign(this, details);
  }
}

/** A request, which can be sent or shown. A list in `query` repeats its name. */
export function get(path, query = {}) {
  const url = new URL(`v1/${path}`, location.href);
  for (const [name, values] of Object.entries(query))
    for (const value of [values].flat()) url.searchParams.append(name, value);
  return { url, model: query.model };
}

export const post = (path, body) => ({ ...get(path), model: body.model, body: JSON.stringify(body) });

/** Metadata may hold whole numbers of 64 bits, whose last digits JavaScript's own numbers would change. */
export function parsed(json) {
  const exact = (_, value, { source } = {}) =>
    source && Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(source) : value;
  return JSON.parse(json, /[[:,]\s*-?\d{16}/.test(json) ? exact : undefined);
}

/** Gives the `answer` or the `refusal`, and the `version` of the model behind it. `unasked` never prompts for a key. */
export async function exchange(request, { signal, unasked = false, writing = false } = {}) {
  const [{ url, body, method = body ? "POST" : "GET" }, offered] = [request, key];
  const headers = {
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  let response, answer;
  try {
    response = await fetch(url, { method, headers, body, signal });
    answer = parsed(await response.text());
  } catch {
    signal?.throwIfAborted();
    const message = "The server does not answer. Check that `wordkin serve` is running.";
    return { refusal: new Refusal({ message, retry: "Try again", wait: 5 }) };
  }
  const { ok, status } = response;
  const isReadOnly = answer.error?.code === "read_only_key";
  const toWrite = writing || isReadOnly;
  if (status !== 401) accept(offered);
  if (status === 401 || isReadOnly) {
    if (offered !== key || (!unasked && (await askForKey(toWrite, status === 401))))
      return exchange(request, { signal, unasked, writing: toWrite });
    const message = toWrite ? "This needs a key that may write." : "This server needs a key.";
    return { refusal: new Refusal({ message, retry: "Enter a key" }) };
  }
  const details = { retry: status >= 500 && "Try again", wait: Number(response.headers.get("Retry-After")) };
  const refusal = !ok && new Refusal({ message: `The server answered ${status}.`, ...answer.error, ...details });
  return { answer, refusal, version: response.headers.get("X-Model-Id") };
}

export function answerOf({ answer, refusal }) {
  if (refusal) throw refusal;
  return answer;
}

/** Leaving the view does not abort a change, and its answer holds nothing of a model's. */
export const change = async (request) => answerOf(await exchange(request));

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
