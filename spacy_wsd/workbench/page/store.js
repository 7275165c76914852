// What the server last said, for every part of the page.

import { view } from "./address.js";
import { toast } from "./dom.js";
import { t } from "./language.js";
import { change, getState, link, oneAtATime } from "./server.js";

export const NOT_THIS_WORD = "-";
export const store = { texts: null, state: null, onState: () => {} };

/** The chosen word, once the server has described it. */
export const word = () => (store.state?.word?.word === view.word ? store.state.word : null);
export const senses = () => word()?.senses ?? [];
export const senseName = (sense) => (sense === NOT_THIS_WORD ? t("not this word") : sense);

export function senseColour(sense) {
  const number = senses().findIndex((own) => own.sense === sense);
  return number < 0 ? "var(--muted)" : `var(--sense-${number % 9})`;
}

export const refresh = oneAtATime(async () => {
  try {
    const { state, isForeign } = await getState(view.word);
    if (isForeign) toast(t("Another tab has made changes. They are shown here now."));
    store.state = state;
  } catch (error) {
    return complain(error);
  }
  store.onState();
});

export function complain(error) {
  if (!link.fault) toast(error.message, "error");
}

/** Saves a change, and then shows what follows from it. */
export async function save(route, body) {
  try {
    return await change(route, { word: view.word, ...body });
  } finally {
    refresh();
  }
}

export function notSaved(error) {
  toast(`${t("Not saved.")} ${error.message}`, "error");
}

/** The attribute that chooses a font's traditional or simplified forms is the browser's own. */
export const TEXT = { lang: navigator.language.startsWith("zh") ? navigator.language : "zh" };
