// The word's senses, and the dialogs that change them.

import { ALL_LINES, go, view } from "./address.js";
import { button, byId, dialog, el, fill, menu, toast } from "./dom.js";
import { DIGITS } from "./keys.js";
import { number, t } from "./language.js";
import { get } from "./server.js";
import { complain, notSaved, refresh, save, senseColour, senses, TEXT, word } from "./store.js";

/** `choose` gives a sense to the present line. */
export function drawSenses(choose) {
  const about = word();
  if (!about) return fill(byId("senses"));
  const more = [
    button(t("Add a sense"), () => editSense()),
    button(t("Ask a language model"), () => askModel().catch(complain)),
  ];
  if (!about.senses.length) {
    const readyMade =
      about.has_ready_made && button(t("Use the ready-made senses"), takeReadyMade, "primary");
    const discover = button(
      t("Discover senses in the texts"),
      () => go({ tab: "discover" }),
      readyMade ? "" : "primary",
    );
    const hint = el("p.hint", {}, t("{word} has no senses yet. Choose a way to start.", about));
    return fill(
      byId("senses"),
      el("h2", {}, t("Senses")),
      hint,
      el(".ways", {}, readyMade, discover, more),
    );
  }
  const hints = [
    about.is_written && t("These senses started as model-written ones, and are no authority."),
    !about.can_guess &&
      about.version.at(-1) &&
      t("Label a line of each sense, and the guesses will start."),
  ];
  fill(
    byId("senses"),
    el(".heading", {}, el("h2", {}, t("Senses")), button(t("Start over"), startOver, "link")),
    el(
      "ol",
      {},
      about.senses.map((own, index) => senseRow(own, index, about.tallies, choose)),
    ),
    el(".buttons", {}, more),
    hints.map((hint) => hint && el("p.hint", {}, hint)),
  );
}

function senseRow(own, index, tallies, choose) {
  const countOf = (counts) => (counts && Object.hasOwn(counts, own.sense) ? counts[own.sense] : 0);
  const text = [el("b", {}, own.sense), own.gloss && el("span.gloss", TEXT, own.gloss)];
  const labels = countOf(tallies?.labels);
  return el(
    "li.sense",
    { "--sense": senseColour(own.sense) },
    button(
      [el("kbd", {}, DIGITS[index] ?? "·"), el("span.names", {}, text)],
      () => choose(own.sense),
      "give",
      { title: own.gloss },
    ),
    button(
      `✓ ${tallies ? number(labels) : "…"}`,
      () => go({ ...ALL_LINES, show: "labelled", sense: own.sense }),
      "tally",
      { title: t("{n} label|{n} labels", { n: labels }) },
    ),
    button("✎", () => editSense(own), "edit", {
      "aria-label": t("Change {sense}", own),
      title: t("Change {sense}", own),
    }),
  );
}

function field(label, value, properties = {}) {
  const input = el("input", { value, ...properties });
  return [input, el("label.field", {}, label, input)];
}

function editSense(old) {
  const [name, nameField] = field(t("Name"), old?.sense ?? "", {
    required: true,
    maxLength: 100,
    name: "sense",
  });
  const [gloss, glossField] = field(t("Gloss"), old?.gloss ?? "", {
    maxLength: 1000,
    name: "gloss",
  });
  const others = senses()
    .map((own) => own.sense)
    .filter((sense) => sense !== old?.sense);
  let into = "";
  const merge = menu(
    t("Merge into"),
    [["", "—"], ...others.map((own) => [own, own])],
    "",
    (sense) => {
      into = sense;
      name.disabled = gloss.disabled = Boolean(sense);
    },
  );
  const submit = () => {
    if (!into && others.includes(name.value.trim())) {
      throw new Error(t("Another sense has this name."));
    }
    return save("sense", {
      sense: into || name.value,
      gloss: gloss.value,
      old: old?.sense ?? null,
    });
  };
  const remove = () => {
    box.close();
    deleteSenses([old.sense]);
  };
  const body = [
    nameField,
    glossField,
    old && others.length > 0 && merge,
    old && el("p.hint", {}, t("Its labels follow it. Undo takes any of this back.")),
  ];
  const title = old ? t("Change {sense}", old) : t("Add a sense");
  const box = dialog(
    title,
    body,
    t("Save"),
    submit,
    old && button(t("Delete, with its labels"), remove, "danger"),
  );
}

function deleteSenses(names) {
  save("delete-senses", { senses: names }).then(
    () => toast(t("Deleted. Press U to undo.")),
    notSaved,
  );
}

function startOver() {
  const text = el(
    "p",
    {},
    t("This deletes all senses of {word}, with their labels. Undo brings them back.", view),
  );
  dialog(t("Start over"), text, t("Delete the senses"), () =>
    save("delete-senses", { senses: senses().map((own) => own.sense) }),
  );
}

async function takeReadyMade() {
  try {
    const added = await save("ready-made");
    await refresh();
    go({ word: added.word }, { replaces: true });
  } catch (error) {
    notSaved(error);
  }
}

async function askModel() {
  const { prompt } = await get("prompt", { word: view.word });
  if (!prompt) return toast(t("Every sense has enough examples."));
  const asked = el("textarea", {
    value: prompt,
    readOnly: true,
    rows: 6,
    name: "prompt",
    "aria-label": t("The prompt"),
  });
  const reply = el("textarea", {
    rows: 6,
    required: true,
    name: "reply",
    "aria-label": t("The reply"),
  });
  const copy = button(t("Copy"), async () => {
    asked.select();
    await navigator.clipboard.writeText(prompt);
    copy.textContent = t("Copied");
  });
  const body = [
    el(
      ".heading",
      {},
      el("p", {}, t("1. Paste this into any chat window. It holds none of your texts.")),
      copy,
    ),
    asked,
    el("p", {}, t("2. Paste the whole reply here.")),
    reply,
  ];
  const box = dialog(t("Ask a language model"), body, t("Add the senses and examples"), () =>
    save("reply", { reply: reply.value }),
  );
  box.oncancel = (event) => reply.value && event.preventDefault();
}
