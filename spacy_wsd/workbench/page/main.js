// Puts the parts of the page together, and keeps them up to date.

import { ALL_LINES, go, view, watchAddress } from "./address.js";
import { Check } from "./check.js";
import { Concordance } from "./concordance.js";
import { Discover } from "./discover.js";
import { button, byId, dialog, el, empty, fill, toast } from "./dom.js";
import { drawHeader, drawLink, drawNotices, setTheme } from "./header.js";
import { bindKeys, holdKeys } from "./keys.js";
import { language, t } from "./language.js";
import { drawSenses } from "./senses.js";
import { get, link } from "./server.js";
import { complain, notSaved, refresh, save, store, TEXT, word } from "./store.js";
import { addWordForm, drawWords } from "./words.js";

const TABS = { lines: Concordance, discover: Discover, check: Check };
const drawn = new Map();
let tab = null;
let timer;

/** What is drawn again loses the focus and the pointer, so only what changed is. */
function drawIfChanged(drawPart, ...values) {
  const stamp = JSON.stringify(values);
  if (drawn.get(drawPart) !== stamp) drawPart();
  drawn.set(drawPart, stamp);
}

function draw() {
  const { state } = store;
  const names = state.words.map((own) => own.word);
  if (
    !names.includes(view.word) &&
    (names.length || view.word) &&
    state.revision >= link.revision
  ) {
    return go({ word: names[0] ?? "" }, { replaces: true });
  }
  document.title = [view.word, "spacy-wsd"].filter(Boolean).join(" · ");
  document.body.classList.toggle("is-new", !names.length);
  drawIfChanged(drawWords, state.words, state.neediest, view.word, word()?.tallies?.uses);
  drawIfChanged(drawTabs, view.word, view.tab, view.sort, word()?.can_guess);
  drawIfChanged(drawSensePanel, {
    ...word(),
    tallies: word()?.tallies?.labels,
    version: word()?.version.at(-1),
  });
  drawIfChanged(drawNotices, state.notes, state.anew, state.fault, link.fault);
  drawProgress();
  if (!tab && word()?.tallies) openTab();
  if (tab && word()?.tallies) tab.update();
  else drawIfChanged(drawWaiting, view.word);
  clearTimeout(timer);
  timer = setTimeout(
    poll,
    state.is_settled && !state.work.length ? 1000 : word()?.tallies ? 400 : 100,
  );
}

function poll() {
  timer = setTimeout(poll, 2000); // In case this one fails.
  refresh();
}

const drawSensePanel = () => drawSenses((sense) => tab?.choose?.(sense));

function openTab() {
  tab = new (TABS[view.tab] ?? Concordance)();
  fill(byId("stage"), tab.element);
  drawn.delete(drawWaiting);
  bindKeys([...tab.keys, undoKey, neediestKey]);
}

function drawWaiting() {
  closeTab();
  const welcome = empty(
    t("Which word shall we look at?"),
    t(
      "Type a word, in either script. You will see its uses at once, with ready-made senses if there are any.",
    ),
    addWordForm({ autofocus: true }),
  );
  fill(byId("stage"), view.word ? empty(t("Finding {word}…", view)) : welcome);
}

function closeTab() {
  tab?.close?.();
  tab = null;
  bindKeys(store.state?.undo ? [undoKey] : []);
}

function drawTabs() {
  if (!view.word) return fill(byId("tabs"));
  const names = { lines: t("Lines"), discover: t("Discover"), check: t("Check and count") };
  const isNext = view.tab === "lines" && view.sort === "next";
  const next = () => go({ tab: "lines", sort: "next", show: "uses" });
  fill(
    byId("tabs"),
    el("h2", TEXT, view.word),
    Object.entries(names).map(([own, name]) =>
      button(name, () => go({ tab: own }), "tab", { "aria-current": own === view.tab }),
    ),
    el(".gap"),
    !isNext && button(t("Label what teaches most"), next, "primary"),
    button("✕", removeWord, "plain", {
      title: t("Remove {word}", view),
      "aria-label": t("Remove {word}", view),
    }),
  );
}

function removeWord() {
  const text = el("p", {}, t("Its senses, labels and checks go too. Undo brings them back."));
  dialog(t("Remove {word}", view), text, t("Remove"), () => save("remove-word"));
}

function drawProgress() {
  const { work, unread, words } = store.state;
  const total = words.find((own) => own.word === view.word)?.matches;
  const reading = unread > 0 && { what: "Reading the lines", done: total - unread, total };
  const task = work.find((own) => own.what !== "Finding the words") ?? work[0] ?? reading;
  const bar = task && el("progress", task.total > 1 ? { max: task.total, value: task.done } : {});
  fill(byId("progress"), task && [el("span", {}, t(task.what)), bar]);
}

/** Returns whether the cursor is where the user expects it, so that waiting keys may follow. */
async function undo() {
  try {
    const undone = await save("undo");
    toast(`${t("Undone: {action}", { action: t(undone.action) })} · ${undone.word}`);
    const isCheck = undone.action === "check";
    const isOfLine = isCheck || undone.lines.length > 0;
    const place = isOfLine ? { tab: isCheck ? "check" : "lines" } : {};
    if (isOfLine && undone.word === view.word && place.tab === view.tab) {
      await tab?.visit(undone.lines[0]);
      return true;
    }
    await refresh();
    const isThere = store.state.words.some((own) => own.word === undone.word);
    if (isThere && (isOfLine || undone.word !== view.word)) {
      go({
        ...ALL_LINES,
        tab: view.tab,
        ...place,
        word: undone.word,
        at: String(undone.lines[0] ?? ""),
      });
    }
  } catch (error) {
    if (store.state.undo) notSaved(error);
    else toast(error.message);
  }
  return false;
}

function goToNeediest() {
  if (store.state.neediest) go({ ...ALL_LINES, word: store.state.neediest, sort: "next" });
}

const neediestKey = { keys: ["w"], run: goToNeediest };
const undoKey = { keys: ["u", "Ctrl+z"], label: t("undo"), run: () => holdKeys(undo()) };

document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
setTheme();
link.onChange = () => {
  drawLink();
  drawIfChanged(drawNotices, store.state?.notes, store.state?.anew, store.state?.fault, link.fault);
};
addEventListener("beforeunload", (event) => link.unsaved && event.preventDefault());
watchAddress(() => {
  closeTab();
  drawn.delete(drawWaiting);
  if (word()) draw();
  else refresh();
});
store.onState = draw;
try {
  store.texts = await get("texts");
  drawHeader();
  drawLink();
  poll();
} catch (error) {
  complain(error);
}
