// A list of any length, of which only the rows in sight exist.

import { el } from "./dom.js";

const ROW = 36; // Pixels, as in lines.css.
const SPARE = 12;

export class Scroller {
  constructor(label, row, onScroll) {
    this.row = row;
    this.length = 0;
    this.rows = el(".rows");
    this.space = el(".space", {}, this.rows);
    const properties = {
      tabIndex: 0,
      role: "listbox",
      "aria-label": label,
      "aria-multiselectable": true,
    };
    this.element = el(".scroller", properties, this.space);
    this.element.onscroll = onScroll;
    this.observer = new ResizeObserver(onScroll);
    this.observer.observe(this.element);
  }

  /** The first index and the end. */
  range(spare = SPARE) {
    const first = Math.floor(this.element.scrollTop / ROW);
    return [Math.max(first - spare, 0), Math.min(first + this.pageSize + 2 + spare, this.length)];
  }

  get pageSize() {
    return Math.floor(this.element.clientHeight / ROW);
  }

  resize(length) {
    this.length = length;
    this.space.style.height = `${length * ROW}px`;
  }

  draw() {
    const [first, end] = this.range();
    this.rows.style.paddingTop = `${first * ROW}px`; // A transform would repaint every row.
    // Laying a row out costs far more than making it, so an unchanged one stays in the page.
    const old = new Map([...this.rows.children].map((row) => [row.id, row]));
    const rows = Array.from({ length: Math.max(end - first, 0) }, (_, n) => {
      const row = this.row(first + n);
      return row.isEqualNode(old.get(row.id)) ? old.get(row.id) : row;
    });
    for (const row of old.values()) if (!rows.includes(row)) row.remove();
    for (const [n, row] of rows.entries()) {
      if (this.rows.children[n] !== row) this.rows.insertBefore(row, this.rows.children[n] ?? null);
    }
  }

  /** With a few rows to spare on each side. */
  reveal(index) {
    const { scrollTop, clientHeight } = this.element;
    const margin = Math.min(3 * ROW, (clientHeight - ROW) / 2);
    const least = (index + 1) * ROW + margin - clientHeight;
    this.element.scrollTop = Math.min(Math.max(scrollTop, least), index * ROW - margin);
  }
}
