// One entity's components, live, and the forms that change them.

import { live, send } from "../api.js";
import { breakpointButton } from "../breakpoints.js";
import { field, h } from "../dom.js";
import { count, counted } from "../format.js";
import { linkHere, redraw, route } from "../state.js";
import { past, viewedFrame } from "../timeline.js";
import { edit } from "../undo.js";
import {
  badge,
  componentLink,
  entityLink,
  iconButton,
  printed,
  problem,
  segments,
  sentence,
  toggle,
} from "../widgets.js";
import { ending, historyLink, historyPanel, pastComponents } from "./history.js";

/** @import { Component, Context, Edit, Entity, Field, Relation, Status, Target } from "../protocol.js" */

/** The component that gives an entity its parent. */
const CHILD_OF = "ecs_child_of";

/** What was typed, and what the game had when the typing began. @typedef {{text: string, base: string}} Draft */

/** What is being typed and what was refused, until another entity is chosen. @param {string} owner */
function blankForms(owner) {
  return {
    owner,
    /** Text not yet written, by component and path. @type {Map<string, Draft>} */
    drafts: new Map(),
    /** Refusals by component; "" is the entity itself and "+" the form that adds. @type {Map<string, string>} */
    refusals: new Map(),
    /** Components being edited as a whole, with any JSON that was typed. @type {Map<string, Draft | null>} */
    whole: new Map(),
    adding: { component: "", json: "" },
    confirming: false,
  };
}

let forms = blankForms("");

/** Sends a command, and shows at `place` why it was refused. @param {string} place @param {Edit} command */
async function attempt(place, command) {
  const { refusals } = forms;
  const { error } = await edit(command);
  refusals.set(place, error);
  redraw();
  return !error;
}

/** Takes the focus from a button that is about to go. */
function focusAddForm() {
  /** @type {HTMLElement | null} */ (document.querySelector("form.add"))?.focus({ preventScroll: true });
}

/** @param {() => unknown} action */
function submitting(action) {
  return (/** @type {Event} */ event) => {
    event.preventDefault();
    action();
  };
}

/** Shows the game's value once that has changed under a draft. @param {Draft | null | undefined} draft @param {string} now */
function changeNote(draft, now) {
  return draft && draft.base !== now && h("p.note.clip", { title: now }, "The game now has ", h("code", null, now));
}

/** @param {Target} entity @param {string} component @param {Field} value @param {boolean} readOnly */
function fieldRow(entity, component, { path, json, target }, readOnly) {
  const key = JSON.stringify([component, ...path]);
  const label = path.join(".") || "value";
  const name = `${component} ${label}`;
  const write = (/** @type {string} */ text) =>
    attempt(component, { op: "set_field", ...entity, component, path, text });
  const row = (/** @type {import("../dom.js").Child} */ editor) =>
    h(
      "div.field",
      { key },
      h("span.dim.clip", { title: label }, label),
      editor,
      target && entityLink(target, `→ ${target.id}`),
    );
  if (json === "true" || json === "false")
    return row(toggle(name, json === "true", readOnly, () => write(String(json !== "true"))));

  // A string is typed without its quotes, unless a one-line field would lose part of it.
  const isText = json.startsWith('"') && !/[\r\n]/.test(JSON.parse(json));
  const shown = isText ? JSON.parse(json) : json;
  const onkeydown = async (/** @type {KeyboardEvent} */ event) => {
    const input = field(event);
    if (event.key === "Escape") {
      input.value = shown;
      forms.drafts.delete(key);
      forms.refusals.delete(component);
    } else if (event.key === "Enter") {
      const draft = forms.drafts.get(key);
      if (event.repeat || (draft && !(await write(draft.text)))) return;
      forms.drafts.delete(key);
      input.closest("section")?.focus();
    }
    redraw();
  };
  const oninput = (/** @type {Event} */ event) => {
    forms.drafts.set(key, { text: field(event).value, base: forms.drafts.get(key)?.base ?? shown });
    redraw();
  };
  const value = forms.drafts.get(key)?.text ?? shown;
  const classes = `${isText ? "text" : ""} ${forms.drafts.has(key) ? "draft" : ""}`;
  return [
    row(
      h("input", {
        "aria-label": name,
        class: classes,
        value,
        readonly: readOnly,
        spellcheck: false,
        oninput,
        onkeydown: readOnly ? null : onkeydown,
      }),
    ),
    changeNote(forms.drafts.get(key), shown),
  ];
}

/** @param {string} label @param {string} json @param {(json: string) => void} keep */
function jsonBox(label, json, keep) {
  return h("textarea", {
    "aria-label": label,
    rows: Math.min(10, 2 + Math.floor(json.length / 40)),
    spellcheck: false,
    placeholder: "The value, as JSON",
    value: json,
    oninput: (/** @type {Event} */ event) => keep(field(event).value),
  });
}

/** @param {Target} entity @param {string} component @param {string} now */
function wholeForm(entity, component, now) {
  const write = async () => {
    const json = forms.whole.get(component)?.text;
    if (json === undefined || (await attempt(component, { op: "set", ...entity, component, path: [], json })))
      forms.whole.delete(component);
    redraw();
  };
  const draft = forms.whole.get(component);
  const box = jsonBox(`${component} as JSON`, draft?.text ?? now, (text) =>
    forms.whole.set(component, { text, base: draft?.base ?? now }),
  );
  return h(
    "form",
    { onsubmit: submitting(write) },
    box,
    changeNote(draft, now),
    h("button.primary", { "data-once": true }, "Write"),
  );
}

/** @param {Status} status @param {Target} entity @param {Component} component */
function componentSection(status, entity, { name, flag, text, json, fields, locked }) {
  const readOnly = status.read_only;
  const isWhole = forms.whole.has(name);
  const switchForm = () => {
    if (!forms.whole.delete(name)) forms.whole.set(name, null);
    forms.refusals.delete(name);
    redraw();
  };
  const body = () => {
    if (isWhole) return wholeForm(entity, name, json ?? "");
    const debug = text && h("pre", null, printed(text));
    if (json === null) return debug;
    // JSON has only `null` for a float that is not finite, which is the very thing to notice.
    const hidesFloats = json.includes("null") && text?.some(({ text }) => /\b(NaN|inf)\b/.test(text));
    return [fields.map((value) => fieldRow(entity, name, value, readOnly || locked !== null)), hidesFloats && debug];
  };
  return h(
    "section.component",
    { key: name, "aria-label": name, tabindex: -1 },
    h(
      "header",
      null,
      h("h3", null, componentLink(entity.context, name)),
      flag && badge("flag"),
      historyLink(name),
      !readOnly && [
        breakpointButton(status, { when: "changed", ...entity, component: name }, `Pause when ${name} changes`),
        !flag &&
          !locked &&
          iconButton("braces", `Edit ${name} as JSON`, { key: "json", "aria-pressed": isWhole, onclick: switchForm }),
        iconButton("close", `Remove ${name}`, {
          "data-once": true,
          onclick: async () => (await attempt(name, { op: "remove", ...entity, component: name })) && focusAddForm(),
        }),
      ],
    ),
    !flag && [body(), locked && (!readOnly || (!text && json === null)) && h("p.note", null, sentence(locked))],
    problem(forms.refusals.get(name) ?? ""),
  );
}

/** @param {Target} entity @param {Component[]} present @param {Context} description */
function addForm(entity, present, description) {
  const { adding } = forms;
  const absent = description.components.filter(({ name }) => !present.some((other) => other.name === name));
  const chosen = absent.find(({ name }) => name === adding.component);
  const choose = async (/** @type {Event} */ event) => {
    const component = field(event).value;
    Object.assign(adding, { component, json: "" });
    forms.refusals.delete("+");
    redraw();
    const example = component && (await send({ op: "example", context: entity.context, component })).data;
    if (adding.component === component && !adding.json) adding.json = example ?? "";
    redraw();
  };
  const add = async () => {
    if (!(await attempt("+", { op: "add", ...entity, ...adding }))) return;
    adding.component = "";
    focusAddForm();
  };
  return h(
    "form.add",
    { tabindex: -1, onsubmit: submitting(add) },
    h(
      "select",
      { "aria-label": "Component to add", value: chosen?.name ?? "", onchange: choose },
      h("option", { value: "" }, "Add a component…"),
      absent.map(({ name, addable }) =>
        h("option", { key: name, value: name, disabled: !addable }, addable ? name : `${name} (needs Deserialize)`),
      ),
    ),
    chosen && [
      !chosen.flag && jsonBox("Value to add", adding.json, (json) => (adding.json = json)),
      h("button.primary", { "data-once": true }, "Add"),
    ],
    problem(forms.refusals.get("+") ?? ""),
  );
}

/** Destroying cannot be undone, so it takes two presses. @param {Target} entity */
function destroyButton(entity) {
  const confirm = (/** @type {boolean} */ confirming) => {
    forms.confirming = confirming;
    redraw();
  };
  const onclick = () => (forms.confirming ? attempt("", { op: "destroy", ...entity }) : confirm(true));
  return h(
    "button.danger",
    { class: forms.confirming && "armed", "data-once": true, onclick, onblur: () => confirm(false) },
    forms.confirming ? "Really destroy" : "Destroy",
  );
}

/** @param {Target} entity @param {Entity} relations */
function relationSection({ context }, { relations_from, relations_to }) {
  const row = (/** @type {Relation} */ relation, /** @type {string} */ label) =>
    h(
      "div.field",
      { key: label },
      h("span.dim", null, label),
      h(
        "div.ids",
        null,
        relation.first.map((id) => entityLink({ context, id })),
        relation.count > relation.first.length &&
          h(
            "span.dim",
            null,
            `and ${relation.partial ? "at least " : ""}${count(relation.count - relation.first.length)} more`,
          ),
      ),
    );
  const rows = [
    ...relations_from.map((each) => row(each, each.component === CHILD_OF ? "parent" : each.component)),
    ...relations_to.map((each) => row(each, each.component === CHILD_OF ? "children" : `${each.component} of`)),
  ];
  return (
    rows.length > 0 &&
    h("section.detail", { key: "relations", "aria-label": "Relations" }, h("h3", null, "Relations"), rows)
  );
}

/** @param {Status} status @param {Target} entity @param {Context | undefined} description */
export function entityPanel(status, entity, description) {
  const owner = `${entity.context} ${entity.id}`;
  if (forms.owner !== owner) forms = blankForms(owner);
  const frame = viewedFrame(status);
  const now = frame === null ? live({ op: "entity", ...entity }, owner) : undefined;
  const then = frame === null ? undefined : past({ about: "entity", frame, entity }, owner);
  const data = now?.data;
  const components = then ? then.data : data && data.components;
  const canEdit = data && !status.read_only;
  const isHistory = route().params.get("tab") === "history";
  const values = () =>
    h(
      "div.scroll",
      null,
      problem((now ?? then)?.error || (forms.refusals.get("") ?? "")),
      components === null && ending(status, entity),
      then?.data && pastComponents(then.data),
      data?.components.map((component) => componentSection(status, entity, component)),
      data && relationSection(entity, data),
      canEdit && description && addForm(entity, data.components, description),
    );
  return [
    h(
      "header",
      null,
      h("h2", null, "Entity ", h("span.id", null, entity.id)),
      components === null
        ? badge("Not alive", "danger")
        : components && h("span.dim.clip", null, counted(components.length, "component")),
      canEdit && [
        breakpointButton(status, { when: "destroyed", ...entity }, "Pause when it is destroyed"),
        destroyButton(entity),
      ],
    ),
    segments("Details", [
      ["Values", linkHere({ tab: null, component: null, skip: null }), !isHistory],
      ["History", linkHere({ tab: "history" }), isHistory],
    ]),
    isHistory ? historyPanel(status, entity) : values(),
  ];
}
