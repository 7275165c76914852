// Sorting and filtering, and what to say when no line is left.

import { ALL_LINES, go, view } from "./address.js";
import { button, el, empty, fill, form, menu } from "./dom.js";
import { t } from "./language.js";
import { senses, store, word } from "./store.js";

export const groupingName = (by) =>
  ({ work: t("Book"), section: t("Section"), file: t("File"), folder: t("Folder") })[by] ?? by;

function menus() {
  const { groupings } = store.texts;
  const by = view.by || Object.keys(groupings)[0];
  const sorts = [
    ["place", t("place")],
    ["left", t("left context")],
    ["right", t("right context")],
    ["doubt", t("doubt")],
    ["familiarity", t("least familiar")],
    ["next", t("teaches most")],
    ...(view.sort === "likeness" ? [["likeness", t("likeness")]] : []),
  ];
  const shows = [
    ["uses", t("all uses")],
    ["unlabelled", t("unlabelled")],
    ["labelled", t("labelled")],
    ["doubted", t("doubted labels")],
    ["skipped", t("skipped")],
    ["dropped", t("dropped, passed over")],
  ];
  const all = ["", t("all")];
  const pairs = (names) => [all, ...names.map((name) => [name, name])];
  return [
    menu(t("Sort"), sorts, view.sort, (sort) =>
      go({ sort, show: sort === "next" ? "uses" : view.show }),
    ),
    menu(t("Show"), shows, view.show, (show) =>
      go({ show, sort: view.sort === "next" ? "place" : view.sort }),
    ),
    menu(t("Sense"), pairs(senses().map((own) => own.sense)), view.sense, (sense) => go({ sense })),
    groupings[by] &&
      menu(groupingName(by), pairs(groupings[by]), view.group, (group) => go({ by, group })),
  ];
}

export function toolbar() {
  const search = el("input", {
    id: "search",
    type: "search",
    value: view.search,
    placeholder: `${t("Search the lines")} ↵`,
    "aria-label": t("Search the lines"),
  });
  const [choices, count] = [el(".menus"), el(".count")];
  const element = el(
    ".toolbar",
    {},
    choices,
    form(() => go({ search: search.value }), search),
    count,
  );
  search.oninput = () => view.search && !search.value && go({ search: "" });
  let drawn = [];

  function show(shown) {
    const stamps = [senses().map((own) => own.sense), [shown, store.state.unread > 0]].map((own) =>
      JSON.stringify(own),
    );
    if (stamps[0] !== drawn[0]) fill(choices, menus());
    if (stamps[1] !== drawn[1]) {
      const again = store.state.unread
        ? t("Some lines are not read yet. Sort again")
        : t("Sort again");
      fill(
        count,
        shown.isPartial && button(again, () => go({}, { replaces: true }), "link"),
        shown.selected
          ? el("b", {}, t("{n} selected", { n: shown.selected }))
          : shown.count >= 0 && shown.count !== null && t("{n} line|{n} lines", { n: shown.count }),
      );
    }
    drawn = stamps;
  }
  return { element, show };
}

export function noLines(fault) {
  const all = button(t("Show all uses"), () => go(ALL_LINES), "primary");
  const { uses, statuses } = word().tallies;
  if (fault) return empty(t("This view cannot be shown"), fault, all);
  if (!Object.keys(statuses).length) {
    return empty(
      t("The texts do not have {word}", view),
      t("Check its spelling, or add another word."),
    );
  }
  if (!uses) {
    const passed = button(t("Show them"), () => go({ ...ALL_LINES, show: "dropped" }), "primary");
    return empty(
      t("Every match was passed over"),
      t("They lie inside longer words. Give a sense to any that is a use."),
      passed,
    );
  }
  const isFiltered = view.sense || view.group || view.search;
  const reasons = {
    labelled: [t("No line has a label yet"), t("Go to a line, and press the number of its sense.")],
    doubted: [
      t("The model doubts no label"),
      t("A label is listed here when the other labels speak against it."),
    ],
    skipped: [
      t("No line was skipped"),
      t("Press S on a line that you cannot decide, and it will wait here."),
    ],
    dropped: [
      t("No match was dropped or passed over"),
      t("Press X on a line that is not this word."),
    ],
  };
  const finished = [t("Every line has been dealt with"), t("The counts are under Check.")];
  const none = [t("No line fits these filters"), t("Change them, or show all uses.")];
  return empty(...(isFiltered ? none : (reasons[view.show] ?? finished)), all);
}
