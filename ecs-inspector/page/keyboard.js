// Keys that work anywhere on the page, outside a text field.

import { h } from "./dom.js";
import { notify } from "./state.js";
import { iconButton } from "./widgets.js";

const HELP = [
  [["1", "…", "6"], "Go to a view"],
  [["P"], "Pause or resume"],
  [["."], "Step one frame"],
  [["/"], "Search entities"],
  [["↑", "↓"], "Choose a row (also K and J)"],
  [["[", "]"], "Previous and next page"],
  [["E"], "Go to the chosen row's details"],
  [["X"], "Switch the chosen system on or off"],
  [["Enter"], "Write the value being edited"],
  [["Esc"], "Give up an edit, or leave a field"],
  [["U"], "Undo the last edit"],
  [["R"], "Start recording, in the Timeline view"],
  [["<", ">"], "Look at the frame before or after"],
  [["N"], "Return to now"],
  [["T"], "Light or dark"],
  [["?"], "This list"],
];

/** @param {string} selector @returns {HTMLElement | null} */
function find(selector) {
  return document.querySelector(selector);
}

const help = () => /** @type {HTMLDialogElement | null} */ (find("dialog.keys"));

export function showHelp() {
  help()?.showModal();
}

export function helpDialog() {
  return h(
    "dialog.keys",
    { "aria-label": "Keys", closedby: "any" },
    h("header", null, h("h2", null, "Keys"), iconButton("close", "Close", { onclick: () => help()?.close() })),
    h(
      "dl",
      null,
      HELP.map(([keys, effect]) => [
        h(
          "dt",
          null,
          [keys].flat().map((key) => (key === "…" ? key : h("kbd", null, key))),
        ),
        h("dd", null, effect),
      ]),
    ),
  );
}

/** @param {number} step */
function moveSelection(step) {
  const picks = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("a.pick")]);
  const focused = picks.findIndex((pick) => pick === document.activeElement);
  const current = focused >= 0 ? focused : picks.findIndex((pick) => pick.closest(".selected"));
  const next = picks[Math.max(0, Math.min(picks.length - 1, current + step))];
  next?.focus();
  // Stepping through rows should not fill the browser's history.
  if (next) location.replace(next.getAttribute("href") ?? "");
  return picks.length > 0;
}

function search() {
  const box = find("input[type=search]");
  if (box) return box.focus();
  find("[aria-keyshortcuts='2']")?.click();
  addEventListener("hashchange", () => find("input[type=search]")?.focus(), { once: true });
}

/** Does what `key` stands for, and says whether it stands for anything. @param {string} key @param {boolean} isRepeat */
function act(key, isRepeat) {
  if (key === "ArrowDown" || key === "j") return moveSelection(1);
  if (key === "ArrowUp" || key === "k") return moveSelection(-1);
  if (["p", ".", "x", "u", "r"].includes(key) && find("[data-read-only]"))
    notify("the inspector is read-only, so that key does nothing");
  else if (key === "/") search();
  else if (key === "e") (find("aside input:not(:disabled)") ?? find("aside a, aside button"))?.focus();
  else if (key === "x") find(".selected .switch")?.click();
  else {
    const control = find(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
    if (!(isRepeat && control?.hasAttribute("data-once"))) control?.click();
    return control !== null;
  }
  return true;
}

export function listenForKeys() {
  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest("dialog[open]")) return;
    if (!target.matches("input, textarea, select")) {
      if (act(event.key.length === 1 ? event.key.toLowerCase() : event.key, event.repeat)) event.preventDefault();
    } else if (event.key === "Escape") {
      target.blur();
      find(".selected a.pick")?.focus();
    } else if (event.key === "ArrowDown" && target.matches("[type=search]")) {
      if (moveSelection(1)) event.preventDefault();
    }
  });
}
