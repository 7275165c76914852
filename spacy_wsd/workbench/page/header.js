// The top of the page: what is open, whether all is saved, and ways to take the work away.

import { view } from "./address.js";
import { grouping } from "./check.js";
import { button, byId, el, fill, toast } from "./dom.js";
import { language, preference, t, translated } from "./language.js";
import { call, link, post } from "./server.js";
import { complain, refresh, store } from "./store.js";

const saved = el("span.saved", { id: "saved" });
const dismissed = new Set();

export function drawHeader() {
  const { texts } = store;
  const style = texts.style === "classical" ? t("Classical Chinese") : t("modern Chinese");
  const about = [
    t("{n} file|{n} files", { n: texts.files }),
    t("{n} characters", { n: texts.characters }),
    style,
  ];
  const switchLanguage = () => {
    preference("language", language === "zh" ? "en" : "zh");
    location.reload();
  };
  fill(
    byId("header"),
    el("img", { src: "icon.svg", alt: "" }),
    el("h1", {}, texts.folder),
    el("span.about", { title: texts.account.join("\n") }, about.join(" · ")),
    el("", { id: "progress", role: "status" }),
    saved,
    button(t("Save the model"), (event) => saveModel(event.currentTarget)),
    downloads(),
    button(language === "zh" ? "English" : "中文", switchLanguage, "plain"),
    button("◐", () => setTheme(isDark() ? "light" : "dark"), "plain", {
      "aria-label": t("Light or dark"),
      title: t("Light or dark"),
    }),
  );
}

const isDark = () => document.documentElement.dataset.theme === "dark";

export function setTheme(chosen) {
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  document.documentElement.dataset.theme = preference("theme", chosen) ?? usual;
}

export function drawLink() {
  const state = link.fault ? "lost" : link.unsaved ? "saving" : "saved";
  saved.dataset.state = state;
  saved.textContent = {
    lost: t("Not connected"),
    saving: t("Saving…"),
    saved: t("Labels are saved"),
  }[state];
}

export function drawNotices() {
  const { notes = [], anew = [], fault } = store.state ?? {};
  const learnt =
    anew.length > 0 &&
    t(
      "The model that you started from cannot take more labels of {words}. These words are learnt from your labels alone.",
      { words: anew.join(", ") },
    );
  const all = [...notes.map(translated), learnt].filter((text) => text && !dismissed.has(text));
  const close = () => {
    all.forEach((text) => dismissed.add(text));
    drawNotices();
  };
  fill(
    byId("notices"),
    [link.fault, fault].map((text) => text && el(".notice.error", {}, text)),
    all.length > 0 &&
      el(
        ".notice",
        {},
        el(
          "div",
          {},
          all.map((text) => el("p", {}, text)),
        ),
        button(t("Close"), close, "link"),
      ),
  );
}

async function saveModel(pressed) {
  pressed.disabled = true;
  setTimeout(refresh, 100);
  await post("save").then(
    ({ path }) => toast(t("The model is saved in {path}", { path })),
    complain,
  );
  pressed.disabled = false;
}

function downloads() {
  const files = [
    [t("These lines"), "concordance.xlsx", "concordance.csv"],
    [t("Counts of all words"), "counts.xlsx", "counts.csv"],
    [t("This word's figure"), "shares.svg"],
    [t("Report with all figures"), "report.html"],
  ];
  const choice = (name) => {
    const start = () => {
      list.open = false;
      download(name).catch(complain);
    };
    return button(name.split(".")[1].toUpperCase(), start, "", { name });
  };
  const rows = files.map(([title, ...names]) =>
    el(".choice", {}, el("span", {}, title), names.map(choice)),
  );
  const list = el(
    "details.downloads",
    {},
    el("summary", {}, t("Download")),
    el(".choices", {}, rows),
  );
  addEventListener("click", (event) => {
    if (!list.contains(event.target)) list.open = false;
  });
  return list;
}

async function download(name) {
  const lines = { ...view, sort: view.sort === "next" ? "place" : view.sort };
  const query = name.startsWith("concordance") ? lines : { word: view.word, by: grouping() };
  setTimeout(refresh, 100);
  const href = URL.createObjectURL(await (await call(`download/${name}`, query)).blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
