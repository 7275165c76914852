import { go, view } from "./address.js";
import { button, byId, el, fill, form } from "./dom.js";
import { number, t } from "./language.js";
import { notSaved, refresh, save, store, TEXT, word } from "./store.js";

export function addWordForm(properties = {}) {
  const input = el("input", {
    required: true,
    placeholder: t("Add a word"),
    "aria-label": t("Add a word"),
    ...properties,
  });
  const add = async () => {
    try {
      const added = await save("add-words", { words: input.value });
      input.value = "";
      input.blur();
      await refresh();
      go({ word: added.word, tab: "lines", show: "uses", search: "" });
    } catch (error) {
      notSaved(error);
    }
  };
  return form(add, input, el("button", { "aria-label": t("Add") }, "+"));
}

const list = el("ul");

export function drawWords() {
  if (!list.isConnected) fill(byId("words"), addWordForm(), list);
  fill(
    list,
    store.state.words.map((own) => {
      const figures = el(
        "span.figures",
        {},
        number((own.word === view.word && word()?.tallies?.uses) || (own.matches ?? "…")),
        own.labels > 0 && el("b", {}, `✓ ${number(own.labels)}`),
      );
      const properties = {
        "aria-current": own.word === view.word,
        title: t("{n} label|{n} labels", { n: own.labels }),
      };
      return el(
        "li",
        {},
        button(
          [
            el("span.word", TEXT, own.word),
            own.word === store.state.neediest &&
              el(
                "kbd",
                { title: t("Labels of this word would help most. Press W to go there.") },
                "W",
              ),
            figures,
          ],
          () => go({ word: own.word }),
          "",
          properties,
        ),
      );
    }),
  );
}
