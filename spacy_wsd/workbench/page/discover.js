// Clusters of uses. Naming one makes a sense, and labels only the lines that are shown and ticked.

import { ALL_LINES, go, view } from "./address.js";
import { el, empty, fill, form, menu, toast } from "./dom.js";
import { t } from "./language.js";
import { context, verdict } from "./line.js";
import { get, oneAtATime } from "./server.js";
import { complain, notSaved, save, senses, store, word } from "./store.js";

export class Discover {
  keys = [{ keys: ["n"], label: t("next"), run: () => go({ ...ALL_LINES, sort: "next" }) }];

  constructor() {
    this.word = view.word;
    const sizes = [2, 3, 4, 6, 8, 12].map((n) => [String(n), String(n)]);
    this.names = el("datalist", { id: "sense-names" });
    this.cards = el(".clusters", {}, el("p.hint", {}, t("Comparing the uses…")));
    const hint = el(
      "p.hint",
      {},
      t(
        "Uses that look alike. Name a cluster that is one sense, and untick any line that does not belong.",
      ),
    );
    const size = menu(t("Clusters"), sizes, view.clusters, (clusters) => go({ clusters }));
    this.element = el(".discover", {}, el(".toolbar", {}, size, hint), this.names, this.cards);
    this.rows = new Map(); // By the id of the line.
    this.load = oneAtATime(() => this.fetch().catch(complain));
  }

  update() {
    const stamp = JSON.stringify([store.state.revision, word().version]);
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    fill(
      this.names,
      senses().map((own) => el("option", { value: own.sense })),
    );
    this.load();
  }

  async fetch() {
    const isNew = !this.clusters;
    this.clusters ??= (await get("clusters", { word: this.word, count: view.clusters })).clusters;
    const { lines } = await get("lines", {
      word: this.word,
      ids: this.clusters.flatMap((own) => own.ids),
    });
    const byId = new Map(lines.map((line) => [line.id, line]));
    if (isNew) {
      const none = empty(
        t("There are no uses to compare"),
        t("Look at the lines, or add another word."),
      );
      fill(
        this.cards,
        this.clusters.length ? this.clusters.map((own) => this.card(own, byId)) : none,
      );
    }
    for (const [id, { state, tick }] of this.rows) {
      const line = byId.get(id);
      fill(state, line?.sense && verdict(line));
      if (line?.sense) tick.checked = false;
    }
  }

  card(cluster, lines) {
    const total = this.clusters.reduce((sum, own) => sum + own.size, 0);
    const ids = cluster.ids.filter((id) => lines.has(id));
    const rows = ids.map((id) => {
      const row = {
        tick: el("input", { type: "checkbox", checked: true }),
        state: el("span.verdict"),
      };
      this.rows.set(id, row);
      return el(
        "label.line",
        { title: lines.get(id).citation },
        row.tick,
        context(lines.get(id)),
        row.state,
      );
    });
    const name = el("input", {
      name: "sense",
      required: true,
      maxLength: 100,
      placeholder: t("Name of the sense"),
      "aria-label": t("Name of the sense"),
      autocomplete: "off",
    });
    name.setAttribute("list", this.names.id);
    const gloss = el("input", {
      name: "gloss",
      maxLength: 1000,
      placeholder: t("Gloss (optional)"),
      "aria-label": t("Gloss"),
      autocomplete: "off",
    });
    const submit = () => {
      const seen = ids.filter((id) => this.rows.get(id).tick.checked);
      document.activeElement.blur();
      save("cluster", { sense: name.value, gloss: gloss.value, ids: seen }).then(
        () =>
          toast(
            t("{n} line is labelled {sense}.|{n} lines are labelled {sense}.", {
              n: seen.length,
              sense: name.value,
            }),
          ),
        notSaved,
      );
    };
    const size = el(
      ".size",
      {},
      el("b", {}, t("about {n} use|about {n} uses", { n: cluster.size })),
      el("span.bar", { "--share": cluster.size / total }),
    );
    return el(
      "section.cluster",
      {},
      form(submit, size, name, gloss, el("button", {}, t("Label these lines"))),
      rows,
    );
  }
}
