// The keyboard, and its legend.

import { byId, el, fill } from "./dom.js";

const CODES = {
  Space: "Space",
  Enter: "Enter",
  NumpadEnter: "Enter",
  Slash: "/",
  Delete: "Backspace",
};
let bindings = [];
let waiting = null;

/** Each binding has `keys`, `run`, and for the legend `label` and `shown`. */
export function bindKeys(list) {
  bindings = list;
  const legend = list.filter((own) => own.label);
  fill(
    byId("keys"),
    legend.map((own) =>
      el(
        "button.key",
        {
          type: "button",
          tabIndex: -1,
          disabled: own.keys.length > 4,
          onclick: () => press({ name: own.keys[0], event: {} }),
        },
        el("kbd", {}, own.shown ?? own.keys[0].toUpperCase()),
        own.label,
      ),
    ),
  );
}

/** Keys wait while the cursor is on its way to another line. They follow if `work` gives true. */
export async function holdKeys(work) {
  const held = (waiting = []);
  const mayFollow = await work;
  waiting = null;
  for (const own of held) if (mayFollow || ["u", "Ctrl+z"].includes(own.name)) press(own);
}

function press({ name, event }) {
  const binding = bindings.find((own) => own.keys.includes(name));
  // If the way into a text box waited, the text would be taken for keys.
  if (waiting && !binding?.startsTyping) waiting.push({ name, event });
  else binding?.run(name, event);
}

export const DIGITS = [..."1234567890"];

/** An input method reports every key as "Process", so its place on the keyboard counts then. */
function nameOf(event) {
  const digit = event.code.match(/^Digit(\d)$/)?.[1];
  if (digit || /^[a-z\d]$/i.test(event.key)) return digit ?? event.key.toLowerCase();
  if (/^(Arrow|Page|Home|End|Escape)/.test(event.key)) return event.key;
  return (
    CODES[event.code] ??
    event.code.replace(/^(Key|Numpad)/, "").replace(/^\w$/, (own) => own.toLowerCase())
  );
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest?.("input, textarea, select");
  if (isTyping && event.key === "Escape" && !event.isComposing) event.target.blur();
  if (isTyping || event.altKey || document.querySelector("dialog[open]")) return;
  const name = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + nameOf(event);
  if (["Enter", "Space"].includes(name) && event.target.closest?.("button, a, summary")) return;
  const binding = bindings.find((own) => own.keys.includes(name));
  if (!binding) return;
  event.preventDefault();
  // A key that is held down must not label lines which nobody has read.
  if (!event.repeat || binding.repeats) press({ name, event });
});

// A button that was clicked would keep the focus, and take the next Enter for itself.
addEventListener("mousedown", (event) => {
  if (event.target.closest?.("button, summary") && !event.target.closest("form")) {
    event.preventDefault();
    document.activeElement?.blur();
  }
});
