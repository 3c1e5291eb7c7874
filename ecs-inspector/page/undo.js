// The page's edits to components, and undoing them.

import { send, sendOrNotify } from "./api.js";
import { h } from "./dom.js";
import { notify, redraw } from "./state.js";

/** @import { Edit } from "./protocol.js" */

const MAX_UNDOS = 100;

/** What undoes each edit, the newest last. @type {Edit[]} */
const undos = [];

/** Sends an edit, and keeps what undoes it. @param {Edit} command */
export async function edit(command) {
  const outcome = await send(command);
  if (outcome.error) return outcome;
  if (outcome.data) undos.push(outcome.data);
  else {
    // Otherwise Undo would seem to be about this edit, and take back an earlier one.
    undos.length = 0;
    if (command.op !== "destroy") notify(`the old \`${command.component}\` cannot be restored, so there is no undo`);
  }
  if (undos.length > MAX_UNDOS) undos.shift();
  return outcome;
}

/** After the game has gone back, the edits may never have been made. */
export function forgetEdits() {
  undos.length = 0;
}

export function undoButton() {
  const last = undos.at(-1);
  const onclick = () => {
    const command = undos.pop();
    if (command) sendOrNotify(command);
    redraw();
  };
  const title = last && last.op !== "destroy" ? `Undo the edit to ${last.component} of ${last.id}` : "Nothing to undo";
  return h(
    "button.end",
    { key: "undo", title, disabled: !last, "aria-keyshortcuts": "u", "data-once": true, onclick },
    "Undo",
  );
}
