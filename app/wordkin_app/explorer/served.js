// The served models. The page shows one version of each at a time, and this is the one place that notices another.

import { answerOf, exchange, get, Refusal } from "./api.js";

const CHECK_MS = 10_000;
const [TRIES, PAUSE_MS] = [12, 400];
let models;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const served = async () => (models ??= answerOf(await exchange(get("models"))).data);

/** Fires `modelchange`, with the models that are new or of a new version, if the list is no longer the page's. */
async function check() {
  const { answer, refusal } = await exchange(get("models"), { unasked: true });
  if (refusal || JSON.stringify(answer.data) === JSON.stringify(models)) return;
  const before = models.map((one) => JSON.stringify(one));
  models = answer.data;
  dispatchEvent(
    new CustomEvent("modelchange", { detail: models.filter((one) => !before.includes(JSON.stringify(one))) }),
  );
}

/** Gives only an answer from the model version that the page shows. */
export async function send(request, signal, unasked = true) {
  for (let tries = 0; tries < TRIES; tries++) {
    const { version, ...outcome } = await exchange(request, { signal, unasked });
    const isShown = ({ id, model_id }) => model_id === version && id === (request.model ?? id);
    if (outcome.refusal?.code === "model_not_found") await check();
    if (!version || models.some(isShown)) return answerOf(outcome);
    // A new version redraws the page, which aborts this. Otherwise the answer came from a worker that lags behind.
    await check();
    await pause(PAUSE_MS);
  }
  throw new Refusal({
    message: "The server's workers do not all have the same model version yet.",
    retry: "Try again",
  });
}

const checkIfSeen = () => models && !document.hidden && check();
setInterval(checkIfSeen, CHECK_MS);
addEventListener("focus", checkIfSeen);
