// Describes the page as a tree, and brings the document into line with it. Elements are kept
// wherever they can be, so focus, selection and scrolling survive each refresh. A string only ever
// becomes a text node or an attribute's value: nothing here parses markup.

/** @typedef {Record<string, any>} Props */
/** @typedef {{tag: string, props: Props, children: Shown[]}} Tree */
/** @typedef {Tree | string} Shown */
/** @typedef {Shown | number | false | null | undefined | Children} Child */
/** @typedef {Array<Child>} Children */

const SVG_TAGS = new Set(["svg", "path"]);

/** What each element was last drawn from. @type {WeakMap<Node, Tree>} */
const drawn = new WeakMap();

/**
 * `selector` is a tag and its classes, such as `td.number.dim`. Among `props`, `key` ties an element
 * to its data, `class` adds classes, `style` is an object, and `on...` are handlers.
 * @param {string} selector
 * @param {Props | null} [props]
 * @param {Children} children
 * @returns {Tree}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, props?.class].filter(Boolean).join(" ");
  return { tag, props: { ...props, class: names || null }, children: flatten(children) };
}

/** @param {Children} children @returns {Shown[]} */
function flatten(children) {
  return children.flatMap((child) => {
    if (Array.isArray(child)) return flatten(child);
    if (child === false || child === null || child === undefined || child === "") return [];
    return [typeof child === "number" ? String(child) : child];
  });
}

/** @param {Element} parent @param {Children} children */
export function draw(parent, ...children) {
  patchChildren(parent, flatten(children));
}

/** @param {Shown | undefined} tree */
function identity(tree) {
  return typeof tree === "object" ? `${tree.tag} ${tree.props.key ?? ""}` : "text";
}

/** @param {Element} parent @param {Shown[]} children */
function patchChildren(parent, children) {
  const spare = Map.groupBy([...parent.childNodes], (node) => identity(drawn.get(node)));
  const nodes = children.map((child) => spare.get(identity(child))?.shift() ?? create(child));
  for (const unused of spare.values()) for (const node of unused) node.remove();
  nodes.forEach((node, place) => {
    const occupant = parent.childNodes[place] ?? null;
    if (occupant !== node) parent.insertBefore(node, occupant);
    const child = children[place];
    if (typeof child !== "string") patch(/** @type {HTMLElement} */ (node), child);
    else if (node.nodeValue !== child) node.nodeValue = child;
  });
}

/** @param {Shown} tree @returns {ChildNode} */
function create(tree) {
  if (typeof tree === "string") return document.createTextNode(tree);
  if (SVG_TAGS.has(tree.tag)) return document.createElementNS("http://www.w3.org/2000/svg", tree.tag);
  return document.createElement(tree.tag);
}

/** @param {HTMLElement} element @param {Tree} tree */
function patch(element, tree) {
  const before = drawn.get(element)?.props ?? {};
  drawn.set(element, tree);
  patchChildren(element, tree.children);
  for (const name of new Set([...Object.keys(before), ...Object.keys(tree.props)])) {
    const value = tree.props[name];
    if (name === "key") continue;
    if (name.startsWith("on")) Reflect.set(element, name, value ?? null);
    else if (name === "style") {
      for (const key in { ...before.style, ...value }) element.style.setProperty(key, value?.[key] ?? "");
    } else if (name === "value" && tree.tag !== "option") {
      setValue(/** @type {HTMLInputElement} */ (element), value ?? "");
    } else if (value !== before[name]) setAttribute(element, name, value);
  }
}

/** Keeps the cursor or the selection of someone who is about to type. @param {HTMLInputElement} input @param {string} value */
function setValue(input, value) {
  if (input.value === value) return;
  const { selectionStart: start, selectionEnd: end } = input;
  const { length } = input.value;
  input.value = value;
  if (input !== document.activeElement || typeof start !== "number" || typeof end !== "number") return;
  const moved = (/** @type {number} */ place) => (place === length ? value.length : place);
  input.setSelectionRange(moved(start), moved(end));
}

/** @param {Element} element @param {string} name @param {unknown} value */
function setAttribute(element, name, value) {
  const isWord = name.startsWith("aria-") || name === "spellcheck";
  if (value === null || value === undefined || (value === false && !isWord)) element.removeAttribute(name);
  else element.setAttribute(name, value === true && !isWord ? "" : String(value));
}

/** The field that an event came from. @param {Event} event */
export function field(event) {
  return /** @type {HTMLInputElement} */ (event.currentTarget);
}
