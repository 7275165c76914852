// The lines of a view. Their order is fixed when it opens, so the line under the cursor stays put.

import { go, note, view } from "./address.js";
import { showDetails } from "./details.js";
import { byId, el, fill, toast } from "./dom.js";
import { DIGITS } from "./keys.js";
import { t } from "./language.js";
import { context, verdict } from "./line.js";
import { Scroller } from "./scroller.js";
import { get, link, oneAtATime } from "./server.js";
import { complain, NOT_THIS_WORD, notSaved, save, senses, store, word } from "./store.js";
import { noLines, toolbar } from "./toolbar.js";

const FETCHED_AHEAD = 16;
const IN_SIGHT = 4; // Of the lines that teach most, the present one included.
const MOST_SELECTED = 2000;

export class Concordance {
  constructor() {
    this.view = { ...view };
    this.ids = null;
    this.cursor = this.anchor = 0;
    this.lines = new Map(); // By id.
    this.fresh = new Set(); // The ids of those that were fetched since the last change.
    this.saving = new Map();
    this.selected = new Set();
    this.bar = toolbar();
    this.scroller = new Scroller(
      t("Lines"),
      (index) => this.row(index),
      () => this.onScroll(),
    );
    this.nothing = el(".nothing");
    this.element = el(".concordance", {}, this.bar.element, this.nothing, this.scroller.element);
    this.scroller.element.onmousedown = (event) => this.onPress(event);
    this.load = oneAtATime(() => this.fetchLines().catch(complain));
    this.offer = oneAtATime(() => this.fetchOffers().catch(complain));
  }

  get isNext() {
    return this.view.sort === "next";
  }

  close() {
    this.isClosed = true;
    this.scroller.observer.disconnect();
    showDetails(null);
  }

  /** The server has said something new. */
  update() {
    const stamp = JSON.stringify([store.state.revision, word().version]);
    if (stamp !== this.stamp && this.ids) this.outdate();
    const size = store.state.words.find((own) => own.word === view.word).matches;
    this.isPartial ||= this.ids !== null && size !== this.size;
    this.stamp = stamp;
    const mayHaveLines = this.ids?.length === 0 && store.state.is_settled && this.isPartial;
    if (!this.isOpened || mayHaveLines) this.open().catch((error) => this.fail(error));
    this.size = size;
    this.drawBar();
  }

  fail(error) {
    fill(this.nothing, noLines(error.message));
  }

  async open() {
    this.isOpened = true;
    const { ids, is_partial: isPartial } = await get("view", this.view);
    if (this.isClosed) return;
    const at = Number(view.at || NaN);
    this.ids = this.isNext && view.at ? [at, ...ids.filter((id) => id !== at)] : ids;
    this.isPartial = isPartial;
    fill(this.nothing, this.ids.length === 0 && noLines());
    this.scroller.resize(this.ids.length);
    this.move(Math.max(this.ids.indexOf(at), 0));
  }

  outdate() {
    this.fresh = new Set();
    this.load();
    if (this.isNext) this.offer();
  }

  async fetchLines() {
    if (!this.ids || this.isClosed) return;
    const { fresh } = this;
    const revision = link.revision;
    const [first, end] = this.scroller.range(FETCHED_AHEAD);
    const ids = this.ids.slice(first, end).filter((id) => !fresh.has(id));
    if (!ids.length) return;
    const { lines } = await get("lines", { ...this.view, ids });
    for (const id of ids) fresh.add(id);
    for (const line of lines) {
      // An answer from before a label was saved must not take its place.
      if (!(this.lines.get(line.id)?.savedAt > revision)) this.lines.set(line.id, line);
    }
    if (this.isClosed) return;
    this.draw();
    this.element.dataset.guessed = revision;
  }

  /** A line that is in sight stays where it is, so new ones only join at the end. */
  async fetchOffers() {
    const lacking = () => this.cursor + IN_SIGHT + Number(this.isWaiting) - this.ids.length;
    if (lacking() <= 0) return;
    const { ids } = await get("view", { ...this.view, but: this.ids.slice(-200) });
    const offered = ids.filter((id) => !this.ids.includes(id)).slice(0, Math.max(lacking(), 0));
    const { lines } = await get("lines", { ...this.view, ids: offered });
    if (this.isClosed) return;
    for (const line of lines) this.lines.set(line.id, line);
    this.ids.push(...offered);
    this.scroller.resize(this.ids.length);
    if (this.isWaiting && !offered.length) toast(t("Every line has been dealt with"));
    if (this.isWaiting) this.move(this.cursor + 1);
    this.draw();
  }

  onScroll() {
    if (!this.ids) return;
    this.scroller.draw();
    this.load();
  }

  draw() {
    if (this.isClosed) return;
    this.scroller.draw();
    this.scroller.element.setAttribute("aria-activedescendant", `line-${this.ids[this.cursor]}`);
    this.drawBar();
    showDetails(view.open && this.ids.length ? this.ids[this.cursor] : null);
  }

  drawBar() {
    this.bar.show({
      count: this.isNext ? null : this.ids?.length,
      selected: this.selected.size,
      isPartial: this.isPartial,
    });
  }

  row(index) {
    const id = this.ids[index];
    const line = this.lines.get(id);
    const saving = this.saving.get(id);
    const properties = {
      id: `line-${id}`,
      role: "option",
      "aria-selected": this.selected.has(id),
      "data-index": index,
      "data-status": saving ? "saving" : (line?.status ?? "loading"),
    };
    return el(
      index === this.cursor ? ".line.cursor" : ".line",
      properties,
      el("span.tick"),
      line && [
        el(
          "span.citation",
          { title: `${line.citation} (${line.place})` },
          line.citation
            .split(/(?<=》) /)
            .map((part) => el("span", {}, part.replace(/[《》]/g, ""))),
        ),
        context(line),
        el("span.verdict", {}, verdict(line, saving)),
      ],
    );
  }

  onPress(event) {
    const index = Number(event.target.closest(".line")?.dataset.index ?? NaN);
    if (Number.isNaN(index)) return;
    if (event.shiftKey) event.preventDefault();
    if (event.detail === 2) note({ open: "1" });
    if (event.ctrlKey || event.metaKey || event.target.matches(".tick")) this.toggle(index);
    if (index !== this.cursor || event.detail === 2) this.move(index, event.shiftKey, false);
  }

  move(index, selects = false, reveals = true) {
    if (!this.ids?.length) return this.drawBar();
    this.cursor = Math.min(Math.max(index, 0), this.ids.length - 1);
    this.isWaiting = false;
    if (selects) {
      const [first, last] = [this.anchor, this.cursor].sort((a, b) => a - b);
      this.selected = new Set(this.ids.slice(first, Math.min(last + 1, first + MOST_SELECTED)));
    } else {
      this.anchor = this.cursor;
    }
    if (reveals) this.scroller.reveal(this.cursor);
    note({ at: String(this.ids[this.cursor]) });
    this.draw();
    this.load();
    if (this.isNext && !link.unsaved) this.offer();
  }

  toggle(index) {
    const id = this.ids[index];
    if (id !== undefined && !this.selected.delete(id)) this.selected.add(id);
    this.draw();
  }

  /** Goes to a line. One that this view lacks is put at the cursor. */
  async visit(id) {
    if (!this.ids || id === undefined) return;
    if (!this.ids.includes(id)) {
      this.ids.splice(this.cursor, 0, id);
      this.scroller.resize(this.ids.length);
      fill(this.nothing);
    }
    this.move(this.ids.indexOf(id));
    this.fresh = new Set();
    await this.load();
  }

  choose(sense) {
    this.give(this.isNext ? "doubt" : "chosen", () => sense);
  }

  /** The cursor moves on at once. The line shows its label as saved only when it is on disk. */
  give(how, senseOf = () => null) {
    if (!this.ids?.length || this.isWaiting) return;
    const wanted = this.selected.size ? [...this.selected] : [this.ids[this.cursor]];
    const lines = wanted.map((id) => this.lines.get(id)).filter(Boolean);
    const open = lines.filter((line) => !["drawn", "checked"].includes(line.status));
    const given = open
      .map((line) => ({ line, sense: senseOf(line) }))
      .filter((own) => own.sense !== undefined);
    if (open.length < lines.length) {
      toast(t("Lines that were drawn for checking are answered under Check."));
    } else if (lines.length < wanted.length) {
      toast(t("Lines that you have not yet seen were left as they are."));
    }
    if (!lines.length) return;
    if (given.length) {
      this.send(wanted.length > 1 && ["chosen", "doubt"].includes(how) ? "accepted" : how, given);
    }
    const isLast = this.cursor === this.ids.length - 1;
    this.selected = new Set();
    this.move(this.cursor + (how === "cleared" ? 0 : 1));
    this.isWaiting = isLast && this.isNext && how !== "cleared" && given.length > 0;
  }

  async send(how, given) {
    for (const own of given) this.saving.set(own.line.id, own);
    const ids = given.map((own) => own.line.id);
    try {
      const { revision } = await save("label", { ids, senses: given.map((own) => own.sense), how });
      const status = { chosen: "labelled", doubt: "labelled", cleared: "guessed" }[how] ?? how;
      for (const { line, sense } of given) {
        const isKept =
          line.sense && (how === "skipped" || (how === "accepted" && line.sense === sense));
        if (!isKept) {
          this.lines.set(line.id, { ...line, status, sense, guess: null, savedAt: revision });
        }
      }
      this.outdate();
    } catch (error) {
      this.isWaiting = false;
      notSaved(error);
    }
    for (const own of given) {
      if (this.saving.get(own.line.id) === own) this.saving.delete(own.line.id);
    }
    this.draw();
  }

  get keys() {
    const by = (step) => (_, event) => this.move(this.cursor + step(), event.shiftKey);
    const guessOf = (line) =>
      line.sense || this.saving.has(line.id)
        ? undefined
        : (line.guess ?? (line.host ? NOT_THIS_WORD : undefined));
    const chooseNumber = (digit) => {
      const own = senses()[DIGITS.indexOf(digit)];
      if (own) this.choose(own.sense);
    };
    return [
      { keys: DIGITS, shown: "1–9", label: t("sense"), run: chooseNumber },
      {
        keys: ["Enter", "a"],
        shown: "↵",
        label: t("accept"),
        run: () => this.give("accepted", guessOf),
      },
      { keys: ["s"], label: t("skip"), run: () => this.give("skipped") },
      { keys: ["x"], label: t("not this word"), run: () => this.choose(NOT_THIS_WORD) },
      { keys: ["Backspace"], shown: "⌫", label: t("clear"), run: () => this.give("cleared") },
      { keys: ["n"], label: t("next"), run: () => go({ sort: "next", show: "uses" }) },
      { keys: ["o"], label: t("open"), run: () => this.setOpen(!view.open) },
      {
        keys: ["l"],
        label: t("alike"),
        run: () => view.at && go({ sort: "likeness", like: view.at }),
      },
      {
        keys: ["Space"],
        shown: t("Space"),
        label: t("select"),
        run: () => this.ids && (this.toggle(this.cursor), this.move(this.cursor + 1)),
      },
      { keys: ["ArrowDown", "j"], repeats: true, run: by(() => 1) },
      { keys: ["ArrowUp", "k"], repeats: true, run: by(() => -1) },
      { keys: ["PageDown"], repeats: true, run: by(() => this.scroller.pageSize) },
      { keys: ["PageUp"], repeats: true, run: by(() => -this.scroller.pageSize) },
      { keys: ["Home"], run: by(() => -Infinity) },
      { keys: ["End"], run: by(() => Infinity) },
      { keys: ["/"], startsTyping: true, run: () => byId("search").focus() },
      {
        keys: ["Escape"],
        run: () =>
          this.selected.size ? (this.selected.clear(), this.draw()) : this.setOpen(false),
      },
    ];
  }

  setOpen(isOpen) {
    note({ open: isOpen ? "1" : "" });
    if (this.ids) this.draw();
  }
}
