// The line under the cursor: its paragraph, and the model's reasons.

import { view } from "./address.js";
import { byId, el, fill, percent } from "./dom.js";
import { t, translated } from "./language.js";
import { passage } from "./line.js";
import { get, oneAtATime } from "./server.js";
import { complain, senseColour, senseName, store, TEXT } from "./store.js";

let wanted = null;
let stamp = "";

export function showDetails(id) {
  const now = JSON.stringify([id, store.state.revision, store.state.word?.version]);
  if (now === stamp) return;
  [wanted, stamp] = [id, now];
  document.body.classList.toggle("has-details", id !== null);
  load().catch(complain);
}

const load = oneAtATime(async () => {
  const id = wanted;
  if (id === null) return fill(byId("details"));
  const line = await get("line", { word: view.word, id });
  if (id !== wanted) return;
  const beside = (text) => text && el("p.passage.beside", TEXT, text);
  const text = el(".paragraphs", {}, beside(line.before), passage(line), beside(line.after));
  const source = line.citation === line.place ? line.place : `${line.citation} · ${line.place}`;
  fill(
    byId("details"),
    el("h2", {}, t("This line")),
    el("p.source", {}, source),
    text,
    line.reasons && reasons(line.reasons),
  );
  const mark = text.querySelector("mark");
  text.scrollTop = mark.offsetTop - text.clientHeight / 2;
});

function reasons(own) {
  const names = { winner: senseName(own.winner), rival: senseName(own.runner_up) };
  // The words that the encoder leans on say more to a reader than the templates do.
  const evidence = (own.removals.length ? own.removals : own.evidence).slice(0, 6);
  const most = Math.max(...evidence.map(([, weight]) => Math.abs(weight)), 1);
  return [
    el("h3", {}, t("The model's guess")),
    own.is_name && el("p.hint", {}, t("It reads this as part of a name.")),
    own.phrase && el("p.hint", {}, t("The phrase {phrase} settles it.", own)),
    own.is_unfamiliar && el("p.hint", {}, t("Unlike any labelled use. It may have a new sense.")),
    own.probs
      .slice(0, 4)
      .map(([sense, share]) => meter(senseName(sense), share, senseColour(sense), percent(share))),
    evidence.length > 0 && el("h3", {}, t("For {winner}, against {rival}", names)),
    evidence.map(([name, weight]) =>
      meter(
        translated(name),
        Math.abs(weight) / most,
        senseColour(weight > 0 ? own.winner : own.runner_up),
        `${weight > 0 ? "+" : "−"}${Math.abs(weight).toFixed(1)}`,
      ),
    ),
  ];
}

function meter(name, share, colour, figure) {
  const bar = el("span.bar", { "--share": share, "--sense": colour });
  return el(".meter", {}, el("span", { title: name }, name), bar, el("span.figure", {}, figure));
}
