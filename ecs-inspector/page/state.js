// What the page remembers. Whatever decides the view is in the address, so that the browser's back
// button and a reload both work.

/** @type {() => void} */
let render = () => {};
let scheduled = false;

/** @param {() => void} callback */
export function onRedraw(callback) {
  render = callback;
  addEventListener("hashchange", callback);
  callback();
}

/** Draws the page again, once however many ask. */
export function redraw() {
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    render();
  });
}

/** @typedef {Record<string, string | number | string[] | null>} Params */

/** The view's name, which is empty for the first, and its parameters. */
export function route() {
  const [, view, query] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view: view ?? "", params: new URLSearchParams(query) };
}

/** @param {string} view @param {Params} changes @param {URLSearchParams} [params] */
export function link(view, changes, params = new URLSearchParams()) {
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const item of [value].flat()) if (item) params.append(name, String(item));
  }
  return `#/${view}${params.size ? `?${params}` : ""}`;
}

/** A link to this view with some parameters changed. @param {Params} changes */
export function linkHere(changes) {
  const { view, params } = route();
  return link(view, changes, params);
}

/** Changes parameters without adding to the browser's history. @param {Params} changes */
export function adjust(changes) {
  history.replaceState(null, "", linkHere(changes));
  redraw();
}

/** A parameter that is a count or a place. @param {string} name */
export function numberParam(name) {
  const value = Number(route().params.get(name));
  return Number.isSafeInteger(value) && value > 0 ? value : 0;
}

/** A message that shows for a few seconds. */
export const toast = { text: "", timer: 0 };

/** @param {string} text */
export function notify(text) {
  clearTimeout(toast.timer);
  toast.text = text;
  if (text) toast.timer = setTimeout(() => notify(""), 8000);
  redraw();
}
