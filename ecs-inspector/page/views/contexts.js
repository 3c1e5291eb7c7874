// Each context's entity count over time, beside the components that grew most.

import { live } from "../api.js";
import { graph, sparkline } from "../charts.js";
import { h } from "../dom.js";
import { change, count, counted } from "../format.js";
import { link, linkHere, route } from "../state.js";
import { badge, componentLink, figure, problem, segments, table } from "../widgets.js";

/** @import { History, Status } from "../protocol.js" */

const MAX_COMPONENTS = 50;

/** @param {number[]} counts */
function growth(counts) {
  return (counts.at(-1) ?? 0) - (counts[0] ?? 0);
}

/** Whether the lowest count rose in each quarter of the span, as a leak's does. @param {number[]} counts */
function keepsGrowing(counts) {
  const quarter = counts.length / 4;
  const floors = [0, 1, 2, 3].map((part) => Math.min(...counts.slice(part * quarter, (part + 1) * quarter)));
  return quarter >= 4 && floors.every((floor, part) => part === 0 || floor > floors[part - 1]);
}

/** @param {string} name @param {number} context @param {History} history */
function contextCard(name, context, { seconds, entities, components }) {
  const ranked = components
    .filter(({ counts }) => counts.some((count) => count > 0))
    .map((component) => ({ ...component, now: component.counts.at(-1) ?? 0, growing: keepsGrowing(component.counts) }))
    .sort(
      (a, b) =>
        Number(b.growing) - Number(a.growing) || (a.growing ? growth(b.counts) - growth(a.counts) : b.now - a.now),
    );
  const rows = ranked
    .slice(0, MAX_COMPONENTS)
    .map(({ name, counts, now, growing }) =>
      h(
        "tr",
        { key: name, class: growing && "growing" },
        h("td.clip", null, componentLink(context, name)),
        h("td.wide", null, sparkline(counts)),
        h("td.number", null, count(now)),
        h("td.number.change", null, change(growth(counts))),
      ),
    );
  const growing = keepsGrowing(entities);
  return h(
    "section.card.context",
    { key: context, "aria-label": name },
    h(
      "div.history",
      { class: growing && "growing" },
      h(
        "header",
        null,
        h("h2", null, h("a", { href: link("entities", { context }) }, name)),
        growing && badge("Keeps growing", "warning"),
        h(
          "div.figures",
          null,
          figure("Entities", count(entities.at(-1) ?? 0)),
          figure("Change", change(growth(entities))),
          figure("Peak", count(Math.max(0, ...entities))),
        ),
      ),
      graph(`Entities of ${name}`, seconds, entities),
    ),
    h(
      "div.scroll",
      null,
      table(
        [["Component"], ["Trend", "trend wide"], ["Count", "number"], ["Change", "number"]],
        rows,
        "No entity had a component when this was sampled.",
      ),
      ranked.length > rows.length &&
        h(
          "p.empty",
          null,
          h("a", { href: link("memory", { context }) }, `All ${counted(components.length, "component type")}`),
        ),
    ),
  );
}

/** @param {Status} status */
export function contextsView(status) {
  const range = route().params.get("range") === "run" ? "run" : "minute";
  const { data, error } = live({ op: "history", range });
  return [
    h(
      "div.toolbar",
      null,
      segments("Span", [
        ["Last minute", linkHere({ range: null }), range === "minute"],
        ["Whole run", linkHere({ range: "run" }), range === "run"],
      ]),
    ),
    h(
      "div.cards",
      null,
      problem(error),
      data?.map((history, context) => contextCard(status.contexts[context]?.name ?? "", context, history)),
    ),
  ];
}
