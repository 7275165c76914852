// One line of a concordance. A label is solid and ticked, and a guess is dashed and has a score.

import { el, percent } from "./dom.js";
import { t } from "./language.js";
import { NOT_THIS_WORD, senseColour, senseName, TEXT } from "./store.js";

export function context(line) {
  return [
    el("span.left", TEXT, el("span", {}, line.left)),
    el("mark", TEXT, line.match),
    el("span.right", TEXT, line.right),
  ];
}

export function passage(line) {
  return el("p.passage", TEXT, line.left, el("mark", {}, line.match), line.right);
}

export function chip(kind, sign, sense, title) {
  return el(
    `span.chip.${kind}`,
    { title, "--sense": senseColour(sense) },
    el("i", {}, sign),
    el("span", {}, senseName(sense)),
  );
}

const remark = (text, title) => el("span.remark", { title }, text);

function guess(line, sign, title) {
  const score = line.guess !== NOT_THIS_WORD && line.score !== null && percent(line.score);
  return line.guess && [chip("guess", sign, line.guess, title), el("span.score", {}, score)];
}

/** `saving` is what was given to the line and is not yet on disk. */
export function verdict(line, saving) {
  if (saving) {
    return saving.sense ? chip("saving", "…", saving.sense, t("Saving…")) : remark(t("Saving…"));
  }
  const doubt =
    line.guess &&
    line.guess !== line.sense &&
    remark(`≠ ${senseName(line.guess)}`, t("The model's guess"));
  switch (line.status) {
    case "labelled":
      return [chip("label", "✓", line.sense, t("Your label")), doubt];
    case "accepted":
      return [
        chip(
          "accepted",
          "✓✓",
          line.sense,
          t("An accepted guess, or one of many labels given at once"),
        ),
        doubt,
      ];
    case "checked":
      return chip("label", "◆", line.sense, t("Your check. The model does not learn from it."));
    case "drawn":
      return remark(`◇ ${t("waits for its check")}`);
    case "skipped":
      return line.guess ? guess(line, "↷", t("skipped")) : remark(`↷ ${t("skipped")}`);
    case "held":
      return remark(t("passed over: {host}", { host: line.host }));
    default:
      return line.unfamiliar
        ? guess(line, "!", t("Unlike any labelled use. It may have a new sense."))
        : guess(line, "?", t("The model's guess"));
  }
}
