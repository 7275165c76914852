// The model's accuracy, and each sense's share in each group, with their 95% intervals.

import { ALL_LINES, go } from "./address.js";
import { button, el, percent } from "./dom.js";
import { number, t } from "./language.js";
import { senseColour, TEXT } from "./store.js";

function bar(share, low, high, colour) {
  const interval = low !== null && el("span.interval", { "--low": low, "--high": high });
  return el("span.bar", { "--share": share, "--sense": colour }, interval);
}

const range = (low, high) => `${Math.round(100 * low)}–${percent(high)}`;

function accuracy(own) {
  if (!own) {
    return el(
      "p.hint",
      {},
      t(
        "These are the model's answers, errors and all. Checks correct them, and give them intervals.",
      ),
    );
  }
  const values = { right: percent(own.right), range: range(own.low, own.high), n: own.n_checks };
  return el(
    ".accuracy",
    {},
    el("b.large", {}, values.right),
    el(
      "span",
      {},
      t(
        "The model is right on {right} of the unlabelled uses (95% interval {range}, from {n} checks).",
        values,
      ),
    ),
    bar(own.right, own.low, own.high, "var(--muted)"),
  );
}

function groupAccuracy([group, own]) {
  return el(
    "span",
    {},
    `${group} `,
    el("b", {}, percent(own.right)),
    el("span.range", {}, ` ${range(own.low, own.high)}`),
  );
}

/** No interval allows for these, so the user must look at them. */
function leftOut(counts) {
  const nPassed = counts.passed_over.reduce((sum, [, count]) => sum + count, 0);
  const hosts = counts.passed_over
    .slice(0, 3)
    .map(([host, count]) => `${host} ${number(count)}`)
    .join(", ");
  const reasons = [
    nPassed > 0 &&
      t("Not counted, as parts of longer words: {n} ({hosts}).", { n: nPassed, hosts }),
    counts.dropped > 0 && t("Taken for a name or another word: {n}.", { n: counts.dropped }),
  ].filter(Boolean);
  const show = button(t("Show them"), () => go({ ...ALL_LINES, show: "dropped" }), "link");
  return reasons.length > 0 && el("p.hint", {}, `${reasons.join(" ")} `, show);
}

/** `show` opens the lines behind a bar. */
export function results(counts, hasGroups, show) {
  const bySense = new Map();
  for (const row of counts.rows) bySense.set(row.sense, [...(bySense.get(row.sense) ?? []), row]);
  const panels = [...bySense].map(([sense, rows]) =>
    el(
      ".panel",
      {},
      el("h3", {}, sense, rows[0].gloss && el("span.gloss", TEXT, rows[0].gloss)),
      rows.map((row) => {
        const parts = [
          hasGroups && el("span.group", { ...TEXT, title: row.group }, row.group),
          bar(row.share, row.low, row.high, senseColour(sense)),
          el("b.figure", {}, percent(row.share)),
          el("span.range", {}, row.low !== null && range(row.low, row.high)),
          el("span.figure.total", {}, number(row.count)),
        ];
        return button(parts, () => show(row), hasGroups ? "share.grouped" : "share", {
          title: t("Show the lines that have this label or guess"),
        });
      }),
    ),
  );
  return [
    accuracy(counts.accuracy),
    hasGroups &&
      counts.accuracy &&
      el(".by-group", {}, Object.entries(counts.accuracy_by_group).map(groupAccuracy)),
    counts.skipped > 0 &&
      el(
        "p.hint",
        {},
        t("Skipped checks: {n}. They may have any sense, so they widen the intervals.", {
          n: counts.skipped,
        }),
      ),
    leftOut(counts),
    counts.undrawn > 0 &&
      el(
        "p.hint",
        {},
        t("Uses that no sample has reached: {n}. Draw again to cover them.", { n: counts.undrawn }),
      ),
    el(".panels", {}, panels),
  ];
}
