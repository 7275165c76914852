// Talks to the server. Changes go one at a time, in order, each naming the revision it follows.

import { t, translated } from "./language.js";

export const link = { revision: null, unsaved: 0, fault: "", onChange: () => {} };
let queue = Promise.resolve();
let nSent = 0;

export async function call(route, query = {}, options = {}) {
  let response;
  try {
    response = await fetch(`api/${route}?${new URLSearchParams(query)}`, options);
  } catch {
    response = null;
  }
  const isLost = !response || response.status === 403;
  const fault = isLost
    ? t(
        "The workbench has stopped, so nothing more can be saved. Every label that was shown as saved is on disk. Start it again, and open the new address that it prints.",
      )
    : "";
  if (fault !== link.fault) {
    link.fault = fault;
    link.onChange();
  }
  if (isLost) throw new Error(t("The workbench has stopped."));
  if (!response.ok) {
    const said = await response.json().catch(() => ({ error: response.statusText }));
    throw Object.assign(new Error(translated(said.error)), { status: response.status });
  }
  return response;
}

export const get = async (route, query) => (await call(route, query)).json();

export async function post(route, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await call(route, {}, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** It resolves when the change is on disk. */
export function change(route, body = {}) {
  link.unsaved += 1;
  nSent += 1;
  link.onChange();
  const sent = queue.then(async () => {
    try {
      const result = await post(route, { ...body, revision: link.revision });
      link.revision = result.revision;
      return result;
    } finally {
      link.unsaved -= 1;
      link.onChange();
    }
  });
  queue = sent.catch(() => {});
  return sent;
}

/** The state, and whether another tab has changed it. */
export async function getState(word) {
  const [wasIdle, before] = [!link.unsaved, nSent];
  const state = await get("state", { word });
  const isCurrent = wasIdle && before === nSent;
  const isForeign = isCurrent && link.revision !== null && state.revision > link.revision;
  if (isForeign || link.revision === null) link.revision = state.revision;
  return { state, isForeign };
}

/** A function that runs `work`, and once more afterwards if it was called in the meantime. */
export function oneAtATime(work) {
  let running = null;
  let isWanted = false;
  return () => {
    isWanted = true;
    running ??= (async () => {
      await null;
      try {
        while (isWanted) {
          isWanted = false;
          await work();
        }
      } finally {
        running = null;
      }
    })();
    return running;
  };
}
