// Graphs. Lines are stretched to fit their box, and labels are ordinary text beside them.

import { h } from "./dom.js";
import { count, span } from "./format.js";
import { redraw } from "./state.js";

/** @param {[number, number][]} points Each from 0 to 1, from the left and from the bottom. */
function plot(points) {
  const line = points.map(([x, y]) => `${(100 * x).toFixed(2)} ${(100 - 100 * y).toFixed(2)}`).join("L");
  return h(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
    points.length > 1 && [h("path.area", { d: `M${line}V100H0Z` }), h("path.line", { d: `M${line}` })],
  );
}

/** A graph the size of a word. @param {number[]} values */
export function sparkline(values) {
  const top = Math.max(1, ...values);
  return h("span.sparkline", null, plot(values.map((value, place) => [place / (values.length - 1), value / top])));
}

/** @param {number} part @param {number} whole */
export function bar(part, whole) {
  const width = `${Math.min(100, whole ? (100 * part) / whole : 0)}%`;
  return h("span.bar", { "aria-hidden": true }, part > 0 && h("span", { style: { width } }));
}

/** Round values that enclose `low` and `high`, for an axis. @param {number} low @param {number} high */
function ticks(low, high) {
  const rough = Math.max(1, (high - low) / 4);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.max(0, Math.floor(low / step) - (low === high ? 1 : 0));
  const last = Math.ceil(high / step) + (low === high ? 1 : 0);
  return Array.from({ length: last - first + 1 }, (_, place) => (first + place) * step);
}

/** The graph under the pointer, and how far along it. */
const hover = { label: "", at: 0 };

/**
 * Counts over time. If they vary little the axis spans only them, so a slow leak among many entities shows.
 * @param {string} label
 * @param {number[]} seconds
 * @param {number[]} values
 */
export function graph(label, seconds, values) {
  if (values.length < 2) return h("div.graph.empty", null, "Collecting samples…");
  const [least, most] = [Math.min(...values), Math.max(...values)];
  // A few entities coming and going should not look like a storm.
  const axis = most <= 10 ? ticks(0, 10) : ticks(least < most / 2 ? 0 : least, most);
  const [low, high] = [axis[0], axis[axis.length - 1]];
  const [start, end] = [seconds[0], seconds[seconds.length - 1]];
  const height = (/** @type {number} */ value) => (value - low) / (high - low);
  const points = values.map((value, place) => {
    return /** @type {[number, number]} */ ([(seconds[place] - start) / (end - start || 1), height(value)]);
  });
  const pointed = hover.label === label ? points.findIndex(([x]) => x >= hover.at) : -1;
  return h(
    "div.graph",
    { role: "img", "aria-label": `${label}: from ${count(values[0])} to ${count(values[values.length - 1])}` },
    h(
      "div.plot",
      {
        onpointermove: (/** @type {PointerEvent & {currentTarget: Element}} */ event) => {
          const box = event.currentTarget.getBoundingClientRect();
          Object.assign(hover, { label, at: (event.clientX - box.left) / box.width });
          redraw();
        },
        onpointerleave: () => {
          hover.label = "";
          redraw();
        },
      },
      axis.map((value) =>
        h("div.tick", { style: { bottom: `${100 * height(value)}%` } }, h("span", null, count(value))),
      ),
      plot(points),
      pointed >= 0 &&
        h(
          "div.cursor",
          { key: "cursor", class: hover.at > 0.5 && "flipped", style: { left: `${100 * points[pointed][0]}%` } },
          h("span", null, h("b", null, count(values[pointed])), ` ${span(end - seconds[pointed])} ago`),
        ),
    ),
    h("div.times", null, h("span", null, `${span(end - start)} ago`), h("span", null, "now")),
  );
}

/** One column for each frame. @param {string} label @param {number[]} values @param {(value: number) => string} format */
export function columns(label, values, format) {
  const top = Math.max(1, ...values);
  const column = (/** @type {number} */ value) =>
    h("span", { title: format(value), style: { height: `${(100 * value) / top}%` } });
  return h("div.columns", { role: "img", "aria-label": label }, values.map(column));
}
