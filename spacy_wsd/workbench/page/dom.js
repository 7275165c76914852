// Builds elements. A string only ever becomes a text node, so users' text stays text.

import { t } from "./language.js";

/** `el("button.primary", { onclick }, "Save")`. Children that are null or false are left out. */
export function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.includes("-") || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

export const byId = (id) => document.getElementById(id);

export function button(label, onclick, kind = "", properties = {}) {
  return el(`button.${kind}`, { type: "button", onclick, ...properties }, label);
}

/** `options` are pairs of a value and its name. */
export function menu(label, options, value, onchange) {
  const select = el(
    "select",
    { "aria-label": label },
    options.map(([own, name]) => el("option", { value: own, selected: own === value }, name)),
  );
  select.onchange = () => {
    select.blur(); // Or the next digit would choose from it.
    onchange(select.value);
  };
  return el("label.menu", {}, el("span", {}, label), select);
}

export function form(onsubmit, ...children) {
  const element = el("form", {}, ...children);
  element.onsubmit = (event) => {
    event.preventDefault();
    onsubmit();
  };
  return element;
}

export function empty(title, text, ...more) {
  return el(".empty", {}, el("h2", {}, title), text && el("p", {}, text), ...more);
}

export function toast(text, kind = "") {
  const element = el(`.toast.${kind}`, { onclick: () => element.remove() }, text);
  fill(byId("toasts"), element);
  setTimeout(() => element.remove(), kind === "error" ? 10000 : 5000);
}

/** `submit` may throw. The dialog then stays open with all that was typed, and says why. */
export function dialog(title, body, label, submit, ...otherButtons) {
  const fault = el("p.fault", { role: "alert" });
  const element = el("dialog", { onclose: () => element.remove() });
  const send = async () => {
    try {
      await submit();
      element.close();
    } catch (error) {
      fill(fault, error.message);
    }
  };
  const cancel = button(t("Cancel"), () => element.close());
  const buttons = el(
    ".buttons",
    {},
    otherButtons,
    el(".gap"),
    cancel,
    el("button.primary", {}, label),
  );
  element.append(form(send, el("h2", {}, title), body, fault, buttons));
  document.body.append(element);
  element.showModal();
  return element;
}

export const percent = (share) => `${Math.round(100 * share)}%`;
