// Where a context's memory goes.

import { live } from "../api.js";
import { bar } from "../charts.js";
import { h } from "../dom.js";
import { bytes, count, counted, sum } from "../format.js";
import { badge, card, componentLink, contextPicker, currentContext, problem, table } from "../widgets.js";

/** @import { Context, Status } from "../protocol.js" */

/** @param {Context} description */
function summary({ entities, entity_bytes, components, groups, collectors, indices }) {
  const of = (/** @type {{bytes: number}[]} */ items) => sum(items.map((item) => item.bytes));
  const parts = [
    { name: "Components", size: of(components), hue: "272" },
    { name: "Entities", size: entity_bytes, hue: "170" },
    { name: "Groups", size: of(groups), hue: "75" },
    { name: "Collectors", size: of(collectors), hue: "350" },
    { name: "Indices", size: of(indices), hue: "225" },
  ];
  const total = sum(parts.map(({ size }) => size));
  return card(
    `${bytes(total)} reserved`,
    entities > 0 && `${bytes(total / entities)} for each of ${counted(entities, "entity", "entities")}`,
    h(
      "div.breakdown",
      null,
      h(
        "div.stack",
        { "aria-hidden": true },
        parts.map(({ size, hue }) => size > 0 && h("span", { style: { "--hue": hue, "flex-grow": String(size) } })),
      ),
      h(
        "div.figures",
        null,
        parts.map(({ name, size, hue }) =>
          h(
            "div.figure",
            null,
            h("span", null, h("span.swatch", { style: { "--hue": hue } }), name),
            h("b", null, bytes(size)),
          ),
        ),
      ),
    ),
  );
}

/** @param {number} context @param {Context} description */
function pools(context, { components }) {
  const ranked = components.toSorted((a, b) => b.bytes - a.bytes);
  const rows = ranked.map((component) =>
    h(
      "tr",
      { key: component.name },
      h(
        "td.clip",
        null,
        componentLink(context, component.name),
        component.flag && badge("flag"),
        component.unique && badge("unique", "accent"),
      ),
      h("td.clip.optional", { title: component.type_name }, h("code.dim", null, component.type_name)),
      h("td.number", null, count(component.count)),
      h("td.number.dim.wide", null, bytes(component.size)),
      h("td.number", null, bytes(component.bytes)),
      h("td.wide", null, bar(component.bytes, ranked[0].bytes)),
    ),
  );
  return card(
    "Components",
    "without what the values own on the heap, such as a String's text",
    table(
      [
        ["Name"],
        ["Type", "optional"],
        ["Count", "number"],
        ["Each", "number wide"],
        ["Reserved", "number"],
        ["", "shares wide"],
      ],
      rows,
      "No component types yet.",
    ),
  );
}

/** @param {Status} status */
export function memoryView(status) {
  const context = currentContext(status);
  const { data, error } = live({ op: "context", context }, context);
  return [
    h("div.toolbar", null, contextPicker(status)),
    h("div.cards", null, problem(error), data && [summary(data), pools(context, data)]),
  ];
}
