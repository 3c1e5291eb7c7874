// The feature tree as a profiler, and why a reactive system ran.

import { live, sendOrNotify } from "../api.js";
import { bar, columns, sparkline } from "../charts.js";
import { h } from "../dom.js";
import { count, counted, percent, time } from "../format.js";
import { linkHere, redraw, route } from "../state.js";
import { badge, empty, entityLink, figure, iconButton, pickRow, problem, segments, table, toggle } from "../widgets.js";

/** @import { Reaction, Status, System } from "../protocol.js" */
/** @typedef {System & {parents: System[]}} Placed */

/** The ids of the features whose systems are hidden. @type {Set<string>} */
const folded = new Set();

/** @param {System[]} systems @returns {Placed[]} */
function withParents(systems) {
  /** @type {System[]} */
  const path = [];
  return systems.map((system) => {
    path.splice(system.depth, path.length, system);
    return { ...system, parents: path.slice(0, -1) };
  });
}

/** @param {Placed} system */
function isRunning({ enabled, parents }) {
  return enabled && parents.every((parent) => parent.enabled);
}

/** @param {System} feature */
function foldButton({ id, name }) {
  const onclick = () => {
    if (!folded.delete(id)) folded.add(id);
    redraw();
  };
  return iconButton(folded.has(id) ? "next" : "down", `Systems of ${name}`, {
    "aria-expanded": !folded.has(id),
    onclick,
  });
}

/** @param {Placed} system @param {{whole: number, selected: string | null, flat: boolean, readOnly: boolean}} view */
function row(system, { whole, selected, flat, readOnly }) {
  const { id, name, feature, enabled, runs, reaction } = system;
  const measured = (/** @type {number} */ nanoseconds) => (runs > 0 ? time(nanoseconds) : "–");
  return pickRow(
    id,
    id === selected,
    { class: `${feature ? "feature" : ""} ${isRunning(system) ? "" : "off"}` },
    h(
      "td",
      null,
      toggle(`Run ${name}`, enabled, readOnly, () => sendOrNotify({ op: "switch", system: id, enabled: !enabled })),
    ),
    h(
      "td",
      null,
      h(
        "div.branch",
        { style: { "--depth": String(flat ? 0 : system.depth) } },
        feature ? foldButton(system) : !flat && h("span.leaf"),
        h("a.pick.clip", { href: linkHere({ system: id }), title: name }, name),
        reaction && badge("reactive", "accent"),
        system.notes.map((note) => badge(note)),
        reaction && reaction.lost > 0 && badge(`${count(reaction.lost)} lost`, "warning"),
      ),
    ),
    h(
      "td.wide",
      null,
      h("div.share", null, bar(perFrame(system), whole), h("span.dim", null, percent(perFrame(system), whole))),
    ),
    h("td.optional", null, sparkline(system.history)),
    h("td.number.optional", null, measured(system.last)),
    h("td.number", null, measured(system.mean)),
    h("td.number.dim.wide", null, measured(system.worst)),
  );
}

/** The mean over recent frames, counting those in which it did not run. @param {System} system */
function perFrame({ history }) {
  return history.reduce((total, value) => total + value, 0) / (history.length || 1);
}

/** @param {Reaction} reaction @param {number} now */
function reactionDetails({ trigger, batch, batch_size, frame, lost }, now) {
  const age = frame === null ? "" : frame >= now ? ", in the last frame" : `, ${counted(now - frame, "frame")} ago`;
  return [
    h("section.detail", null, h("h3", null, "Trigger"), h("pre", null, trigger)),
    h(
      "section.detail",
      { "aria-label": "Last batch" },
      h(
        "h3",
        null,
        "Last batch",
        batch_size > 0 && h("span.dim", null, `${counted(batch_size, "entity", "entities")}${age}`),
      ),
      batch_size === 0 && h("p.note", null, "Nothing has triggered it while this page was open."),
      h(
        "div.ids",
        null,
        batch.map((target) => entityLink(target)),
        batch_size > batch.length && h("span.dim", null, `and ${count(batch_size - batch.length)} more`),
      ),
    ),
    lost > 0 &&
      h(
        "section.detail",
        { key: "lost" },
        h("h3", null, "Lost", badge(count(lost), "warning")),
        h(
          "p.note",
          null,
          "These were collected, but destroyed before the system's turn came. If it should have seen them, put it after the system that triggers it and before the one that destroys them.",
        ),
      ),
  ];
}

/** @param {Placed} system @param {number} frame */
function details(system, frame) {
  const { name, parents, feature, runs, history, reaction } = system;
  const measured = (/** @type {number} */ nanoseconds) => (runs > 0 ? time(nanoseconds) : "–");
  const stopper = parents.findLast((parent) => !parent.enabled);
  return [
    h(
      "header",
      null,
      h("h2.clip", { title: name }, name),
      badge(feature ? "feature" : reaction ? "reactive" : "system", reaction ? "accent" : undefined),
      !isRunning(system) && badge(system.enabled ? `off with ${stopper?.name}` : "off", "danger"),
    ),
    h(
      "div.scroll",
      null,
      h(
        "section.detail",
        null,
        parents.length > 0 && h("p.note", null, `In ${parents.map((parent) => parent.name).join(" › ")}`),
        h(
          "div.figures",
          null,
          figure("Last", measured(system.last)),
          figure("Mean", measured(system.mean)),
          figure("Worst", measured(system.worst)),
          figure("Runs", count(runs)),
        ),
      ),
      h(
        "section.detail",
        null,
        h(
          "h3",
          null,
          `Last ${counted(history.length, "frame")}`,
          h("span.dim", null, `up to ${time(Math.max(0, ...history))}`),
        ),
        columns(`Time of ${name} in each frame`, history, time),
      ),
      reaction && reactionDetails(reaction, frame),
    ),
  ];
}

/** @param {Status} status */
export function systemsView(status) {
  const { params } = route();
  const { data, error } = live({ op: "systems" });
  const systems = withParents(data ?? []);
  const flat = params.get("order") === "time";
  const view = {
    whole: systems[0] ? perFrame(systems[0]) : 0,
    selected: params.get("system"),
    flat,
    readOnly: status.read_only,
  };
  const shown = flat
    ? systems.filter(({ feature }) => !feature).sort((a, b) => perFrame(b) - perFrame(a))
    : systems.filter(({ parents }) => !parents.some(({ id }) => folded.has(id)));
  const selected = systems.find(({ id }) => id === view.selected);
  /** @type {[string, string?][]} */
  const head = [
    ["On", "on"],
    ["System"],
    ["Share", "shares wide"],
    ["History", "trend optional"],
    ["Last", "number optional"],
    ["Mean", "number"],
    ["Worst", "number wide"],
  ];
  return [
    h(
      "div.toolbar",
      null,
      segments("Order", [
        ["Feature tree", linkHere({ order: null }), !flat],
        ["Slowest first", linkHere({ order: "time" }), flat],
      ]),
      status.recording?.active && h("span.note", null, "These times include recording."),
      !status.read_only &&
        h("button.end", { onclick: () => sendOrNotify({ op: "reset_statistics" }) }, "Reset statistics"),
    ),
    h(
      "div.split",
      null,
      h(
        "section.card.list",
        { "aria-label": "Systems" },
        h(
          "div.scroll",
          null,
          problem(error),
          data &&
            table(
              head,
              shown.map((system) => row(system, view)),
              "No systems.",
            ),
        ),
      ),
      h(
        "aside.card",
        { "aria-label": "System" },
        selected ? details(selected, status.frame) : empty("Choose a system to see its history, and why it ran."),
      ),
    ),
  ];
}
