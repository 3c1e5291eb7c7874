// The entity list, with its search, filters and pages.

import { live, sendOrNotify } from "../api.js";
import { field, h } from "../dom.js";
import { brief, count } from "../format.js";
import { adjust, linkHere, numberParam, redraw, route } from "../state.js";
import { past, scrubber, viewedFrame } from "../timeline.js";
import { undoButton } from "../undo.js";
import { contextPicker, currentContext, empty, icon, iconButton, pickRow, problem, swatch, table } from "../widgets.js";
import { entityPanel } from "./entity.js";

/** @import { Context, Page, Status } from "../protocol.js" */

const MAX_VALUE_WIDTH = 28;

/** The search at which Enter was pressed, until its answer has come. @type {string | null} */
let entered = null;

/** @param {Page} page */
function openOnlyMatch({ total, rows }) {
  if (entered === route().params.get("search") && total === 1 && rows[0]) location.hash = linkHere({ id: rows[0].id });
  entered = null;
}

/** @param {Context | undefined} description @param {boolean} isPast */
function searchBox(description, isPast) {
  const { params } = route();
  const indices = description?.indices.filter((index) => index.searchable) ?? [];
  return h(
    "div.search",
    null,
    icon("search"),
    h("input", {
      type: "search",
      "aria-label": "Search",
      placeholder: isPast ? "Id" : "Id or indexed key",
      spellcheck: false,
      value: params.get("search") ?? "",
      oninput: (/** @type {Event} */ event) => adjust({ search: field(event).value, offset: null }),
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        if (event.key !== "Enter") return;
        entered = field(event).value;
        redraw();
      },
    }),
    !isPast &&
      h(
        "select",
        {
          "aria-label": "Search in",
          value: params.get("by") ?? "",
          onchange: (/** @type {Event} */ event) => adjust({ by: field(event).value, offset: null }),
        },
        h("option", { value: "" }, "anywhere"),
        ["id", ...indices.map(({ name }) => name)].map((name) => h("option", { value: name }, name)),
      ),
  );
}

/** A closed list changes at each key, so what the keys reach is only `pending` until Enter or Tab. */
const keyed = { isPressing: false, pending: { with: "", without: "" } };

/** @param {"with" | "without"} kind @param {(name: string) => void} add */
function filterChoice(kind, add) {
  const hold = (/** @type {string} */ name) => {
    keyed.pending[kind] = name;
    redraw();
  };
  const commit = (/** @type {Event} */ event) => {
    const name = field(event).value;
    field(event).value = "";
    hold("");
    if (name) add(name);
  };
  const onkey = (/** @type {KeyboardEvent} */ event) => {
    if (keyed.pending[kind] && ["Enter", "Tab"].includes(event.key)) {
      if (event.key === "Enter") event.preventDefault();
      return commit(event);
    }
    keyed.isPressing = true;
    setTimeout(() => (keyed.isPressing = false));
  };
  return {
    value: keyed.pending[kind],
    onkeydown: onkey,
    onkeypress: onkey,
    onchange: (/** @type {Event} */ event) => (keyed.isPressing ? hold(field(event).value) : commit(event)),
    onpointerdown: () => hold(""),
    onblur: () => hold(""),
  };
}

/** @param {"with" | "without"} kind @param {string[]} all The components' names. */
function filter(kind, all) {
  const { params } = route();
  const chosen = params.getAll(kind);
  const taken = [...params.getAll("with"), ...params.getAll("without")];
  const choose = (/** @type {string[]} */ names) => adjust({ [kind]: names, offset: null });
  const label = kind === "with" ? "With" : "Without";
  return h(
    "div.filter",
    { class: kind },
    h(
      "select",
      { "aria-label": label, ...filterChoice(kind, (name) => choose([...chosen, name])) },
      h("option", { value: "" }, `${label}…`),
      all.filter((name) => !taken.includes(name)).map((name) => h("option", { key: name, value: name }, name)),
    ),
    chosen.map((name) =>
      h(
        "button.chip",
        {
          key: name,
          "data-once": true,
          "aria-label": `Drop the filter ${kind} ${name}`,
          onclick: () => choose(chosen.filter((other) => other !== name)),
        },
        swatch(name),
        h("span", null, name),
        icon("close"),
      ),
    ),
  );
}

/** @param {Page} page @param {boolean} busy */
function pager({ total, partial, offset, size, rows }, busy) {
  const last = Math.max(0, Math.ceil(total / size) - 1) * size;
  // Each click counts from the page that was asked for, which may not have come yet.
  const asked = busy ? Math.min(last, numberParam("offset")) : offset;
  const go = (/** @type {number} */ to) => ({ disabled: to === asked, onclick: () => adjust({ offset: to }) });
  return h(
    "footer.pager",
    null,
    h(
      "span",
      null,
      rows.length > 0 && `${count(offset + 1)}–${count(offset + rows.length)} of `,
      partial && "at least ",
      h("b", null, count(total)),
      total === 1 ? " entity" : " entities",
      partial && ". Pause the game for a full search.",
    ),
    iconButton("first", "First page", go(0)),
    iconButton("previous", "Previous page", { ...go(Math.max(0, asked - size)), "aria-keyshortcuts": "[" }),
    iconButton("next", "Next page", { ...go(Math.min(last, asked + size)), "aria-keyshortcuts": "]" }),
    iconButton("last", "Last page", go(last)),
  );
}

/** The longest value of each component so far, so that live values keep their places. @type {Map<string, number>} */
const widths = new Map();

/** @param {Page["rows"][0]["components"][0]} component */
function value({ name, text }) {
  const style = { width: `${widths.get(name)}ch` };
  return h("span.value", { key: name }, swatch(name), name, text && h("code.clip", { style }, text));
}

/** @param {Page} page @param {string | null} selected @param {Context | undefined} description */
function list(page, selected, description) {
  const types = new Map(description?.components.map(({ name, type_name }) => [name, type_name]));
  const rows = page.rows.map((row) => ({
    ...row,
    components: row.components.map(({ name, text }) => ({ name, text: text && brief(text, types.get(name) ?? "") })),
  }));
  const { params } = route();
  const isNarrowed = ["search", "with", "without"].some((name) => params.has(name));
  const holders = Map.groupBy(
    rows.flatMap((row) => row.components),
    ({ name }) => name,
  );
  for (const [name, values] of holders) {
    const longest = Math.max(widths.get(name) ?? 0, ...values.map(({ text }) => text?.length ?? 0));
    widths.set(name, Math.min(MAX_VALUE_WIDTH, longest));
  }
  // What was asked for comes first, then what most rows have, so that those line up as columns.
  const asked = params.getAll("with");
  const rank = (/** @type {string} */ name) =>
    asked.includes(name) ? 2 : Number((holders.get(name)?.length ?? 0) > rows.length / 2);
  const row = (/** @type {Page["rows"][0]} */ { id, components, more }) =>
    pickRow(
      id,
      id === selected,
      {},
      h(
        "td",
        null,
        h("a.pick.id", { href: linkHere({ id, skip: null }), tabindex: id === (selected ?? rows[0].id) ? 0 : -1 }, id),
      ),
      h(
        "td.clip",
        null,
        components.toSorted((a, b) => rank(b.name) - rank(a.name)).map(value),
        more > 0 && h("span.dim", { key: "more" }, `and ${count(more)} more`),
        components.length === 0 && h("span.dim", null, "no components"),
      ),
    );
  const otherwise = isNarrowed ? "No entity matches. A key must be typed in full." : "This context has no entities.";
  return table([["Id", "ids"], ["Components"]], rows.map(row), otherwise);
}

/** @param {Status} status */
export function entitiesView(status) {
  const { params } = route();
  const context = currentContext(status);
  const id = params.get("id");
  const frame = viewedFrame(status);
  const description = frame === null ? live({ op: "context", context }, context).data : undefined;
  const listing = {
    context,
    with: params.getAll("with"),
    without: params.getAll("without"),
    search: params.get("search") ?? "",
    by: params.get("by") ?? "",
    offset: numberParam("offset"),
  };
  const {
    data: page,
    error,
    busy,
  } = frame === null
    ? live({ op: "entities", ...listing }, context)
    : past({ about: "entities", frame, listing }, context);
  const names = description?.components.map(({ name }) => name) ?? page?.components ?? [];
  if (page && !busy && entered !== null) openOnlyMatch(page);
  const create = async () => {
    const { data } = await sendOrNotify({ op: "create", context });
    if (data) location.hash = linkHere({ id: data });
  };
  return [
    scrubber(status),
    h(
      "div.toolbar",
      null,
      contextPicker(status),
      searchBox(description, frame !== null),
      filter("with", names),
      filter("without", names),
      !status.read_only &&
        frame === null && [
          undoButton(),
          h("button", { "data-once": true, onclick: create }, icon("plus"), "New entity"),
        ],
    ),
    h(
      "div.split",
      { class: id && params.get("tab") === "history" && "reading" },
      h(
        "section.card.list",
        { "aria-label": "Entities", "aria-busy": busy },
        h("div.scroll", { key: page?.offset }, problem(error), page && list(page, id, description)),
        page && pager(page, busy),
      ),
      h(
        "aside.card",
        { key: `${context} ${id}`, "aria-label": "Entity" },
        id ? entityPanel(status, { context, id }, description) : empty("Choose an entity to see its components."),
      ),
    ),
  ];
}
