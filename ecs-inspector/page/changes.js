// Recorded changes as the page lists them: what changed, who did it, and what caused that.

import { h } from "./dom.js";
import { count, counted } from "./format.js";
import { adjust, link } from "./state.js";
import { badge, entityLink, iconButton, printed, swatch } from "./widgets.js";

/** @import { Author, Change, Explained, Origin, Target } from "./protocol.js" */

/** A system's own name, or who else made a change. @param {Author} author */
export function authorName({ system, phase }) {
  if (system === null) return phase === "inspector" ? "an edit on this page" : "code outside the systems";
  return system.slice(system.lastIndexOf("/") + 1) || system;
}

/** The system and the frame, leading to all that it did there. @param {Origin} origin @param {Target} entity */
export function originLink(origin, entity) {
  const href = link("timeline", { at: String(origin.frame), turn: String(origin.turn), ...entity });
  return [
    h("a", { href, title: origin.system }, authorName(origin)),
    h("span.dim", null, ` in frame ${count(origin.frame)}`),
  ];
}

/** @param {Change} change */
function effect({ event, component, old, new: now }) {
  if (component === null) return badge(event, event === "destroyed" ? "danger" : "accent");
  const [before, after] = [old, now].map((text) => text?.some((piece) => piece.text) && printed(text));
  return [
    h("b", null, swatch(component), component),
    event !== "changed" && badge(event, event === "removed" ? "warning" : "accent"),
    before && h("code.old", null, before),
    before && after && h("span.dim", { "aria-label": "to" }, "→"),
    after && h("code", null, after),
  ];
}

/** The writes that triggered a reactive system for one entity. @param {Change[]} causes */
export function causeList(causes) {
  const unknown = "Triggered by a write that is not recorded, or that left the value as it was.";
  const cause = (/** @type {Change} */ change) =>
    h(
      "p.cause",
      null,
      h("span.dim", null, "triggered by"),
      effect(change),
      h("span", null, h("span.dim", null, "from "), originLink(change.origin, change.entity)),
    );
  return causes.length > 0 ? causes.map(cause) : h("p.cause.dim", null, unknown);
}

/** In an entity's history each names its system, and in a system's turn its entity. @param {Explained[]} rows @param {"history" | "turn"} within */
export function changeList(rows, within) {
  const row = (/** @type {Explained} */ change) => {
    const { origin, entity, component, event, causes } = change;
    // A destroyed entity opens on its last values, so the frame itself is the right one for all.
    const who = within === "history" ? originLink(origin, entity) : entityLink(entity, entity.id, String(origin.frame));
    return h(
      "li",
      { key: `${origin.turn} ${entity.context} ${entity.id} ${component ?? event}` },
      h("p.effect", null, effect(change), h("span.who", null, who)),
      causes && causeList(causes),
    );
  };
  return h("ol.changes", null, rows.map(row));
}

/** @param {{total: number, offset: number, size: number}} page @param {[string, string]} labels Of the two buttons. */
export function changePager({ total, offset, size }, [previous, next]) {
  const range = total > size && `${count(offset + 1)}–${count(Math.min(total, offset + size))} of `;
  return h(
    "footer.pager",
    null,
    h("span", null, range, counted(total, "change")),
    iconButton("previous", previous, { disabled: offset === 0, onclick: () => adjust({ skip: offset - size }) }),
    iconButton("next", next, { disabled: offset + size >= total, onclick: () => adjust({ skip: offset + size }) }),
  );
}
