// Keeps one gesture from acting twice. A control marked `data-once` takes no second click of a double
// click and no repeat of a held key, and neither does whatever has moved under the pointer meanwhile.

export function ignoreRepeats() {
  /** @type {Element | null} */
  let first = null;
  const onclick = (/** @type {MouseEvent} */ event) => {
    const control = /** @type {Element} */ (event.target).closest("a, button");
    if (event.detail <= 1) first = control;
    else if (control && (control !== first || control.hasAttribute("data-once"))) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", onclick, { capture: true });
  addEventListener("keydown", (event) => {
    const isOnce = /** @type {Element} */ (event.target).hasAttribute("data-once");
    if (event.repeat && event.key === "Enter" && isOnce) event.preventDefault();
  });
}
