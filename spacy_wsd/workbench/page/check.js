// Checks of a random sample, with no guess in sight, and what they say of the model and the counts.

import { ALL_LINES, go, note, view } from "./address.js";
import { results } from "./chart.js";
import { button, el, empty, fill, menu } from "./dom.js";
import { DIGITS } from "./keys.js";
import { t } from "./language.js";
import { chip, passage } from "./line.js";
import { get, link, oneAtATime } from "./server.js";
import { complain, NOT_THIS_WORD, notSaved, save, senses, store, word } from "./store.js";
import { groupingName } from "./toolbar.js";

const NO_GROUPS = "none";

export function grouping() {
  if (view.by === NO_GROUPS) return "";
  return view.by || store.texts.by;
}

export class Check {
  constructor() {
    this.query = { word: view.word, by: grouping() };
    this.checks = null;
    this.cursor = 0;
    this.saving = new Map();
    this.card = el("section.sample");
    this.results = el("section.results");
    const ways = [
      [NO_GROUPS, t("no groups")],
      ...Object.keys(store.texts.groupings).map((by) => [by, groupingName(by)]),
    ];
    const by =
      ways.length > 1 &&
      menu(t("Group by"), ways, grouping() || NO_GROUPS, (own) => go({ by: own, group: "" }));
    const hint = el(
      "p.hint",
      {},
      t("Random lines, with the guess hidden. The model never learns from your answers."),
    );
    this.element = el(
      ".check",
      {},
      el(".toolbar", {}, by, hint),
      el(".sheet", {}, this.card, this.results),
    );
    this.load = oneAtATime(() => this.fetchChecks().catch(complain));
    this.count = oneAtATime(() => this.fetchCounts());
  }

  update() {
    const stamp = JSON.stringify([store.state.revision, word().version, word().can_guess]);
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    if (word().can_guess) return void Promise.all([this.load(), this.count()]);
    const lines = button(t("Go to the lines"), () => go(ALL_LINES), "primary");
    fill(
      this.card,
      empty(
        t("There is nothing to check yet"),
        t("Give {word} its senses and label a few lines. Then come back to count.", view),
        lines,
      ),
    );
    fill(this.results);
  }

  async fetchChecks() {
    const revision = link.revision;
    const { checks } = await get("checks", this.query);
    if (revision !== link.revision) return;
    const present = this.checks ? this.checks[this.cursor]?.id : view.at;
    const known = new Set(this.checks?.map((own) => own.id));
    const wasDone = this.checks && !present;
    this.checks = checks;
    this.cursor = checks.findIndex((own) => (wasDone ? !known.has(own.id) : own.id === present));
    if (this.cursor < 0) {
      this.cursor = wasDone ? checks.length : checks.findLastIndex((own) => own.sense) + 1;
    }
    this.move(this.cursor);
  }

  async fetchCounts() {
    if (!this.results.childElementCount) fill(this.results, el("p.hint", {}, t("Counting…")));
    this.results.ariaBusy = true;
    try {
      const counts = await get("counts", this.query);
      const show = (row) =>
        go({
          ...ALL_LINES,
          sense: row.sense,
          by: this.query.by,
          group: this.query.by && row.group,
        });
      fill(this.results, results(counts, Boolean(this.query.by), show));
    } catch (error) {
      fill(this.results, el("p.fault", {}, error.message));
    }
    this.results.ariaBusy = false;
  }

  move(index) {
    if (!this.checks) return;
    this.cursor = Math.min(Math.max(index, 0), this.checks.length);
    if (this.element.isConnected) note({ at: this.checks[this.cursor]?.id ?? "" });
    this.draw();
  }

  visit() {
    this.checks = null;
    note({ at: "" });
    return this.load();
  }

  draw() {
    const { checks } = this;
    const check = checks[this.cursor];
    const nDone = checks.filter((own) => own.sense).length;
    const dots = checks.map((own, index) =>
      button("", () => this.move(index), own.sense ? "dot.done" : "dot", {
        "aria-label": String(index + 1),
        "aria-current": index === this.cursor,
        tabIndex: -1,
      }),
    );
    const heading =
      checks.length > 0 &&
      el(
        ".heading",
        {},
        el("b", {}, t("{done} of {n} checked", { done: nDone, n: checks.length })),
        el(".dots", {}, dots),
      );
    if (!check) {
      const text = checks.length
        ? t("Stop when the intervals are narrow enough for your purpose.")
        : t(
            "Checks tell how often the model is right, and correct the counts. They come twenty for each group at a time.",
          );
      const draw = button(
        checks.length ? t("Draw more") : t("Draw a sample"),
        () => this.drawMore(draw),
        "primary",
      );
      return fill(this.card, heading, el(".offer", {}, el("p", {}, text), draw));
    }
    const saving = this.saving.get(check.id);
    const answer = saving?.sense
      ? chip("saving", "…", saving.sense)
      : check.sense && chip("label", "◆", check.sense);
    const text = passage(check);
    fill(
      this.card,
      heading,
      text,
      el(".heading", {}, el("span.source", {}, check.citation), answer),
    );
    text.scrollTop = text.querySelector("mark").offsetTop - text.clientHeight / 2;
  }

  drawMore(pressed) {
    pressed.disabled = true;
    save("draw", this.query).catch((error) => {
      pressed.disabled = false;
      notSaved(error);
    });
  }

  async choose(sense) {
    const check = this.checks?.[this.cursor];
    if (!check) return;
    const given = { sense };
    this.saving.set(check.id, given);
    this.move(this.cursor + (sense ? 1 : 0));
    try {
      await save("check", { id: check.id, sense });
      for (const own of this.checks ?? []) if (own.id === check.id) own.sense = sense;
    } catch (error) {
      notSaved(error);
    }
    if (this.saving.get(check.id) === given) this.saving.delete(check.id);
    if (this.checks) this.draw();
  }

  get keys() {
    const chooseNumber = (digit) => {
      const own = senses()[DIGITS.indexOf(digit)];
      if (own) this.choose(own.sense);
    };
    return [
      { keys: DIGITS, shown: "1–9", label: t("sense"), run: chooseNumber },
      { keys: ["x"], label: t("not this word"), run: () => this.choose(NOT_THIS_WORD) },
      {
        keys: ["s", "ArrowDown", "ArrowRight", "j"],
        label: t("skip"),
        run: () => this.move(this.cursor + 1),
      },
      {
        keys: ["ArrowUp", "ArrowLeft", "k"],
        shown: "↑",
        label: t("back"),
        repeats: true,
        run: () => this.move(this.cursor - 1),
      },
      { keys: ["Backspace"], shown: "⌫", label: t("clear"), run: () => this.choose(null) },
    ];
  }
}
