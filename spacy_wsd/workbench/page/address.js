// The view is kept in the address, so that it survives a reload and the Back button.

const DEFAULTS = {
  word: "",
  tab: "lines",
  sort: "place",
  show: "uses",
  sense: "",
  by: "",
  group: "",
  search: "",
  like: "",
  clusters: "6",
  at: "",
  open: "",
};

export const view = {};
let onChange = () => {};
let timer;

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [name, usual] of Object.entries(DEFAULTS)) view[name] = given.get(name) ?? usual;
}

function hash() {
  const changed = Object.entries(view).filter(([name, value]) => value !== DEFAULTS[name]);
  return `#${new URLSearchParams(changed)}`;
}

export function watchAddress(listener) {
  onChange = listener;
  read();
  addEventListener("popstate", () => {
    clearTimeout(timer);
    read();
    onChange();
  });
}

export function go(changes, { replaces = false } = {}) {
  clearTimeout(timer);
  history.replaceState(null, "", hash());
  const isOtherWord = "word" in changes && changes.word !== view.word;
  const kept = isOtherWord
    ? { sense: "", like: "", sort: view.sort === "likeness" ? "place" : view.sort }
    : {};
  Object.assign(view, { at: "" }, kept, changes);
  history[replaces ? "replaceState" : "pushState"](null, "", hash());
  onChange();
}

/** For what changes at each key. Browsers limit how often an address may be written. */
export function note(changes) {
  Object.assign(view, changes);
  clearTimeout(timer);
  timer = setTimeout(() => history.replaceState(null, "", hash()), 150);
}

export const ALL_LINES = {
  tab: "lines",
  sort: "place",
  show: "uses",
  sense: "",
  group: "",
  search: "",
};
