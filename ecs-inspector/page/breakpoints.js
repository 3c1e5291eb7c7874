// Setting breakpoints, and saying which one has paused the game.

import { sendOrNotify } from "./api.js";
import { authorName } from "./changes.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { entityLink, icon, iconButton } from "./widgets.js";

/** @import { Breakpoint, Status } from "./protocol.js" */

/** @param {Breakpoint} breakpoint */
function key({ when, context, id, component }) {
  return JSON.stringify([when, context, id ?? null, component ?? null]);
}

/** @param {Status} status @param {Breakpoint} breakpoint */
function switching({ breakpoints }, breakpoint) {
  const isSet = breakpoints.some((other) => key(other) === key(breakpoint));
  return {
    "aria-pressed": isSet,
    onclick: () => sendOrNotify({ op: "set_breakpoint", breakpoint, enabled: !isSet }),
  };
}

/** @param {Status} status @param {Breakpoint} breakpoint @param {string} label */
export function breakpointButton(status, breakpoint, label) {
  return iconButton("breakpoint", label, { key: "breakpoint", class: "breakpoint", ...switching(status, breakpoint) });
}

/** Switches for each context's creations and destructions, and the breakpoints on single entities. @param {Status} status */
export function breakpointList(status) {
  const chip = (/** @type {Breakpoint} */ breakpoint, /** @type {string} */ text) =>
    h("button.toggle", { key: key(breakpoint), ...switching(status, breakpoint) }, icon("breakpoint"), text);
  const ofOne = (/** @type {Breakpoint} */ breakpoint) => {
    const entity = `${status.contexts[breakpoint.context]?.name} ${breakpoint.id}`;
    const { component } = breakpoint;
    return chip(breakpoint, component ? `${component} of ${entity} changes` : `${entity} is destroyed`);
  };
  return h(
    "section.toolbar.breakpoints",
    { "aria-label": "Breakpoints" },
    h("span.dim", null, "Pause when"),
    status.contexts.map(({ name }, context) => [
      chip({ when: "created", context }, `${name} creates an entity`),
      chip({ when: "destroyed", context }, `${name} destroys one`),
    ]),
    status.breakpoints.filter(({ id }) => id).map(ofOne),
  );
}

/** @param {Status} status */
export function hitBanner({ hit, frame }) {
  if (!hit) return null;
  const { when, component } = hit.breakpoint;
  const verb = when !== "changed" ? when : hit.old === null ? "added" : hit.new === null ? "removed" : when;
  const values = [hit.old, hit.new].filter(Boolean).join(" → ");
  return h(
    "p.banner.hit",
    { key: "hit", role: "alert" },
    `Paused after frame ${count(frame)}: `,
    h("b", { title: hit.system }, authorName(hit)),
    ` ${verb} `,
    component && [h("b", null, component), " of "],
    entityLink(hit.entity, hit.entity.id, null),
    values && [": ", h("code", null, values)],
  );
}
