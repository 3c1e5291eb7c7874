// One entity in the recording: its values in a past frame, its changes, and how it ended.

import { sendOrNotify } from "../api.js";
import { causeList, changeList, changePager, originLink } from "../changes.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { linkHere, numberParam, route } from "../state.js";
import { past, viewedFrame } from "../timeline.js";
import { empty, icon, printed, problem, swatch } from "../widgets.js";

/** @import { PastComponent, Status, Target } from "../protocol.js" */

/** Whether the recording has this entity's changes. @param {Status} status @param {Target} entity */
export function isRecorded({ recording }, { context, id }) {
  const follows = recording?.follows;
  return recording !== null && (!follows || (follows.context === context && follows.id === id));
}

/** @param {string} component */
export function historyLink(component) {
  const label = `History of ${component}`;
  const href = linkHere({ tab: "history", component, skip: null });
  return h("a.quiet", { key: "history", href, title: label, "aria-label": label }, icon("history"));
}

/** @param {PastComponent[]} components */
export function pastComponents(components) {
  return components.map(({ name, text }) =>
    h(
      "section.component",
      { key: name, "aria-label": name },
      h("header", null, h("h3", null, swatch(name), name), historyLink(name)),
      text.some((piece) => piece.text) && h("pre", null, printed(text)),
    ),
  );
}

/** @param {Status} status @param {Target} entity @param {string | null} component @param {number} offset */
function changes(status, entity, component, offset) {
  const question = { frame: viewedFrame(status), entity, component, offset };
  return past({ about: "changes", ...question }, `${entity.context} ${entity.id} ${component}`);
}

/** Who destroyed an entity that is not alive, and its last values. @param {Status} status @param {Target} entity */
export function ending(status, entity) {
  if (!isRecorded(status, entity)) return empty("This entity has been destroyed, or never existed.");
  const { data } = changes(status, entity, null, 0);
  if (!data?.destruction)
    return data && empty("This entity was destroyed outside the recording, or does not exist yet.");
  const { change, components } = data.destruction;
  return [
    h(
      "section.detail.ending",
      { "aria-label": "Destruction" },
      h("p", null, "Destroyed by ", originLink(change.origin, entity), ". These were its last values."),
      change.causes && causeList(change.causes),
    ),
    pastComponents(components),
  ];
}

/** @param {Status} status @param {Target} entity */
function offer({ recording, read_only }, entity) {
  const start = (/** @type {Target | null} */ follow) => () => sendOrNotify({ op: "record", follow });
  return h(
    "div.scroll.offer",
    null,
    empty(
      recording ? "The recording follows another entity." : "Nothing is recorded yet.",
      recording && !read_only && " A new one takes its place.",
    ),
    !read_only && [
      h("button.primary", { "data-once": true, onclick: start(entity) }, "Follow this entity"),
      h("button", { "data-once": true, onclick: start(null) }, "Record everything"),
    ],
  );
}

/** @param {Status} status @param {Target} entity */
export function historyPanel(status, entity) {
  if (!isRecorded(status, entity)) return offer(status, entity);
  const component = route().params.get("component");
  const { data, error } = changes(status, entity, component, numberParam("skip"));
  const choice = (/** @type {string | null} */ name) =>
    h(
      "a",
      { key: name, href: linkHere({ component: name, skip: null }), "aria-current": name === component },
      name ? [swatch(name), name, h("span.dim", null, `×${count(data?.components[name] ?? 0)}`)] : "All",
    );
  const names = new Set([...Object.keys(data?.components ?? {}), ...(component ? [component] : [])]);
  const isLeftOut = status.recording?.unrecorded.includes(`${status.contexts[entity.context]?.name}.${component}`);
  return [
    h(
      "section.scroll",
      { key: data?.offset, "aria-label": "History" },
      h("nav.choices", { "aria-label": "Component" }, [null, ...[...names].sort()].map(choice)),
      problem(error || (isLeftOut ? `\`${component}\` is not recorded; the Timeline view says why` : "")),
      data && !error && (data.total > 0 ? changeList(data.rows, "history") : empty("No change has been recorded.")),
    ),
    data && !error && changePager(data, ["Newer changes", "Older changes"]),
  ];
}
