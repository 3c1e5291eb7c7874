// The small parts that several views share.

import { h } from "./dom.js";
import { count } from "./format.js";
import { link, numberParam, route } from "./state.js";

/** @import { Child, Children, Props } from "./dom.js" */
/** @import { Piece, Status, Target } from "./protocol.js" */

const ICONS = {
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3l7.5 5L5 13z",
  step: "M3.5 3.5L10 8l-6.5 4.5zM12.5 3.5v9",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3.5v9M3.5 8h9",
  previous: "M10 3.5L5.5 8l4.5 4.5",
  next: "M6 3.5L10.5 8 6 12.5",
  down: "M3.5 6L8 10.5 12.5 6",
  first: "M12 3.5L7.5 8l4.5 4.5M4 3.5v9",
  last: "M4 3.5L8.5 8 4 12.5M12 3.5v9",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.5 10.5l3 3",
  theme: "M13.5 8a5.5 5.5 0 1 1-11 0 5.5 5.5 0 0 1 11 0zM8 2.5v11M10 3v10M12 4.5v7",
  keys: "M2 4h12v8H2zM5 9.5h6M5 6.5h0M8 6.5h0M11 6.5h0",
  history: "M2.7 9.5A5.5 5.5 0 1 0 3.2 5.3M2.8 2.6v2.9h2.9M8 5.2V8l2 1.5",
  breakpoint: "M2.5 4.5h8L13.5 8l-3 3.5h-8z",
  record: "M12 8a4 4 0 1 1-8 0 4 4 0 0 1 8 0z",
  braces: "M6 3C3.5 3 5.5 8 2.5 8c3 0 1 5 3.5 5M10 3c2.5 0 .5 5 3.5 5-3 0-1 5-3.5 5",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  return h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: ICONS[name] }));
}

/** @param {keyof typeof ICONS} name @param {string} label @param {Props} props */
export function iconButton(name, label, props) {
  return h("button.quiet", { type: "button", title: label, "aria-label": label, ...props }, icon(name));
}

/** @param {string} label @param {boolean} on @param {boolean} disabled @param {() => void} onclick */
export function toggle(label, on, disabled, onclick) {
  return h("button.switch", {
    type: "button",
    role: "switch",
    "aria-label": label,
    "aria-checked": on,
    disabled,
    onclick,
  });
}

/** A row of links, one of which is current. @param {string} label @param {[Child, string, boolean][]} choices */
export function segments(label, choices) {
  const choice = (/** @type {[Child, string, boolean]} */ [text, href, current]) =>
    h("a", { href, "aria-current": current }, text);
  return h("nav.segments", { "aria-label": label }, choices.map(choice));
}

/** The place of the context in view. @param {Status} status */
export function currentContext(status) {
  return Math.min(numberParam("context"), Math.max(0, status.contexts.length - 1));
}

/** @param {Status} status */
export function contextPicker(status) {
  const at = route().params.get("at");
  return segments(
    "Context",
    status.contexts.map(({ name, entities }, context) => [
      [name, at === null && h("span.dim", null, count(entities))],
      link(route().view, { context, at }),
      context === currentContext(status),
    ]),
  );
}

/** It leads to the frame in view, unless `at` names another. @param {Target} target @param {string} [text] @param {string | null} [at] */
export function entityLink({ context, id }, text = id, at = route().params.get("at")) {
  return h("a.id", { href: link("entities", { context, id, at }) }, text);
}

/** A value's text, in which each id is a link. @param {Piece[]} pieces */
export function printed(pieces) {
  return pieces.map(({ text, target }) => (target ? entityLink(target, text) : text));
}

/** Each is a golden angle from the one before, so that few components never look alike. @type {Map<string, number>} */
const hues = new Map();

/** A dot in a colour that a component keeps in every view. @param {string} name */
export function swatch(name) {
  if (!hues.has(name)) hues.set(name, (260 + hues.size * 137.5) % 360);
  return h("span.swatch", { style: { "--hue": String(hues.get(name)) } });
}

/** A component's name, leading to the entities that have it. @param {number} context @param {string} name */
export function componentLink(context, name) {
  return h("a.name", { href: link("entities", { context, with: name }) }, swatch(name), name);
}

/** @param {string} text @param {string} [tone] */
export function badge(text, tone) {
  return h("span.badge", { class: tone }, text);
}

/** @param {string} label @param {string} value @param {string} [tone] */
export function figure(label, value, tone) {
  return h("div.figure", { class: tone }, h("span", null, label), h("b", null, value));
}

/** @param {string} title @param {Child} note @param {Children} body */
export function card(title, note, ...body) {
  return h(
    "section.card",
    { key: title, "aria-label": title },
    h("header", null, h("h2", null, title), h("span.dim", null, note)),
    body,
  );
}

/** @param {Children} text */
export function empty(...text) {
  return h("p.empty", null, text);
}

/** One of the game's messages as a sentence, with what it has in backticks as code. @param {string} text */
export function sentence(text) {
  const parts = `${text[0].toUpperCase()}${text.slice(1)}.`.split(/`([^`]*)`/);
  return parts.map((part, place) => (place % 2 ? h("code", null, part) : part));
}

/** @param {string} text */
export function problem(text) {
  return text && h("p.problem", { key: "problem", role: "alert" }, sentence(text));
}

/**
 * @param {[title: string, classes?: string][]} columns
 * @param {Child[]} rows
 * @param {Child} otherwise What to say when there are no rows.
 */
export function table(columns, rows, otherwise) {
  if (rows.length === 0) return empty(otherwise);
  const head = columns.map(([title, classes]) => h("th", { scope: "col", class: classes }, title));
  return h("table", null, h("thead", null, h("tr", null, head)), h("tbody", null, rows));
}

/**
 * A table row that is chosen by a click on it, or by the arrow keys. It holds one `a.pick`.
 * @param {string} key @param {boolean} selected @param {Props} props @param {Children} cells
 */
export function pickRow(key, selected, props, ...cells) {
  const onclick = (/** @type {MouseEvent & {target: Element, currentTarget: Element}} */ event) => {
    if (event.target.closest("a, button")) return;
    const pick = /** @type {HTMLElement} */ (event.currentTarget.querySelector("a.pick"));
    pick.focus();
    pick.click();
  };
  return h(selected ? "tr.pickable.selected" : "tr.pickable", { ...props, key, onclick }, cells);
}
