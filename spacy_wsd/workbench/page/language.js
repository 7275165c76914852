import { CHINESE, CHINESE_MESSAGES } from "./chinese.js";

/** A choice that outlives the server: cookies, unlike storage, are not kept apart by port. */
export function preference(name, value) {
  if (value) document.cookie = `wsd_${name}=${value}; path=/; max-age=31536000; samesite=strict`;
  return document.cookie.match(new RegExp(`\\bwsd_${name}=(\\w+)`))?.[1];
}

export const language =
  preference("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");

/** The English text is the key. `{name}` takes a value, and `one|many` is chosen by `n`. */
export function t(english, values = {}) {
  const forms = ((language === "zh" && CHINESE[english]) || english).split("|");
  return forms.at(values.n === 1 ? 0 : -1).replace(/\{(\w+)\}/g, (_, name) => number(values[name]));
}

export const number = (value) => (typeof value === "number" ? value.toLocaleString("en") : value);

/** What the server said. */
export function translated(message) {
  const found = language === "zh" && CHINESE_MESSAGES.find(([pattern]) => pattern.test(message));
  return found ? message.replace(...found) : message;
}
