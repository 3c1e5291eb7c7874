// The frame in view, the bar that scrubs through the recording, and going back for real.

import { live, sendOrNotify } from "./api.js";
import { field, h } from "./dom.js";
import { count, counted } from "./format.js";
import { adjust, linkHere, redraw, route } from "./state.js";
import { forgetEdits } from "./undo.js";
import { iconButton, sentence } from "./widgets.js";

/** @import { PastAnswers, PastQuestion, Recording, Status } from "./protocol.js" */

/** The past frame in view, or null for the present. A file has no present. @param {Status} status */
export function viewedFrame({ recording, is_file }) {
  if (!recording) return null;
  const at = route().params.get("at") ?? "";
  return /^\d{1,15}$/.test(at) ? Number(at) : is_file ? recording.last : null;
}

/**
 * Like `live`, for a question about the recording.
 * @template {PastQuestion} Q
 * @param {Q} question
 * @param {string | number} [subject]
 * @returns {{data: PastAnswers[Q["about"]] | undefined, error: string, busy: boolean}}
 */
export function past(question, subject = "") {
  return live({ op: "past", question }, `${question.about} ${subject}`);
}

/** The frame whose dialog is open, which stays the same while the game runs on. */
let proposed = 0;

const dialog = () => /** @type {HTMLDialogElement} */ (document.querySelector("dialog.confirm"));

/** @param {Status} status */
export function goBackDialog({ frame }) {
  const confirm = async () => {
    dialog().close();
    if ((await sendOrNotify({ op: "go_back", frame: proposed })).error) return;
    forgetEdits();
    adjust({ at: null, turn: null });
  };
  return h(
    "dialog.confirm",
    { key: "confirm", "aria-label": "Go back", closedby: "any" },
    h("h2", null, `Take the game back to frame ${count(proposed)}?`),
    h(
      "p",
      null,
      "Every context is restored, with its ids, orders, pending reactions and messages, and the game pauses. ",
      `The recording loses the ${counted(Math.max(0, frame - proposed), "later frame")}. This cannot be undone.`,
    ),
    h("h3", null, "These do not roll back"),
    h(
      "ul",
      null,
      [
        "state inside systems, such as a random generator or the clock of a fixed step",
        "skipped fields of `Contexts`, and which systems are switched on",
        "`transient` components, listeners, and what components share through an `Arc` or an `Rc`",
        "all that is outside the contexts: views, sounds, files, other players, and ids kept there",
      ].map((text) => h("li", null, sentence(text))),
    ),
    h(
      "footer",
      null,
      h("button", { autofocus: true, onclick: () => dialog().close() }, "Cancel"),
      h("button.armed", { "data-once": true, onclick: confirm }, "Go back"),
    ),
  );
}

/** Offers the frame in view, or else the last before it that has a snapshot. @param {Recording} recording @param {number} at */
function goBackButton({ restorable, unrestorable }, at) {
  const frame = restorable.findLast((each) => each <= at);
  const onclick = () => {
    proposed = frame ?? 0;
    redraw();
    requestAnimationFrame(() => dialog().showModal());
  };
  const title = frame === undefined && `Not possible: ${unrestorable ?? "no snapshot is that old"}`;
  const label = frame === undefined || frame === at ? "Go back here…" : `Go back to ${count(frame)}…`;
  return h("button.danger", { disabled: frame === undefined, title, "data-once": true, onclick }, label);
}

/** @param {Status} status */
export function scrubber(status) {
  const { recording, is_file, read_only } = status;
  if (!recording) return null;
  const { first, last } = recording;
  const at = viewedFrame(status);
  const shown = at ?? last;
  const go = (/** @type {number} */ frame) =>
    adjust({ at: String(Math.max(first, Math.min(last, frame))), turn: null, skip: null });
  return h(
    "section.scrubber",
    { key: "scrubber", class: at !== null && !is_file && "past", "aria-label": "Recording" },
    h("b.when", null, at === null ? "Present" : `Frame ${count(at)}`),
    iconButton("previous", "Earlier frame", {
      disabled: shown <= first,
      "aria-keyshortcuts": "<",
      onclick: () => go(shown - 1),
    }),
    iconButton("next", "Later frame", {
      disabled: shown >= last,
      "aria-keyshortcuts": ">",
      onclick: () => go(shown + 1),
    }),
    h(
      "div.track",
      null,
      h("span.dim", null, count(first)),
      h("input", {
        type: "range",
        "aria-label": "Frame",
        min: first,
        max: last,
        value: String(shown),
        oninput: (/** @type {Event} */ event) => go(Number(field(event).value)),
      }),
      h("span.dim", null, count(last)),
    ),
    !is_file &&
      h(
        "div.actions",
        null,
        !read_only && goBackButton(recording, at ?? -1),
        h(
          "button",
          {
            class: at !== null && "primary",
            disabled: at === null,
            "aria-keyshortcuts": "n",
            onclick: () => (location.hash = linkHere({ at: null, turn: null, skip: null })),
          },
          "Return to now",
        ),
      ),
  );
}
