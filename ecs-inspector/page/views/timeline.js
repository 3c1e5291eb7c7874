// The recording: the systems that changed something in a frame, and all that one of them did.

import { download, sendOrNotify } from "../api.js";
import { breakpointList } from "../breakpoints.js";
import { authorName, causeList, changeList, changePager } from "../changes.js";
import { h } from "../dom.js";
import { bytes, count, counted } from "../format.js";
import { adjust, link, linkHere, numberParam, redraw, route } from "../state.js";
import { past, scrubber, viewedFrame } from "../timeline.js";
import {
  badge,
  currentContext,
  empty,
  entityLink,
  icon,
  pickRow,
  problem,
  sentence,
  swatch,
  table,
} from "../widgets.js";

/** @import { Frame, Origin, Recording, Status, Turn } from "../protocol.js" */

const pending = { isExporting: false, isDiscarding: false };

/** @param {Partial<typeof pending>} change */
function update(change) {
  Object.assign(pending, change);
  redraw();
}

/** @param {Status} status @param {Recording} recording */
function recordingControls({ program, read_only, is_file }, { active, first, last, follows, ...recording }) {
  const save = async () => {
    update({ isExporting: true });
    await download(`${program}-${first}-${last}.ecsrec`);
    update({ isExporting: false });
  };
  const discard = () => {
    if (pending.isDiscarding) sendOrNotify({ op: "discard_recording" }).then(() => adjust({ at: null, turn: null }));
    update({ isDiscarding: !pending.isDiscarding });
  };
  return [
    h(
      "p.summary",
      null,
      h("b", null, is_file ? "A file" : active ? "Recording" : "Stopped"),
      follows && [", following ", entityLink(follows)],
      h("span.dim", null, ` · ${counted(last - first, "frame")}`),
      !is_file && h("span.dim", null, ` · ${bytes(recording.bytes)} of ${bytes(recording.memory)}`),
    ),
    !read_only && active && h("button", { key: "stop", onclick: () => sendOrNotify({ op: "stop_recording" }) }, "Stop"),
    !is_file &&
      h(
        "button",
        { key: "export", disabled: pending.isExporting, onclick: save },
        pending.isExporting ? "Exporting…" : "Export",
      ),
    !read_only &&
      h(
        "button.danger",
        {
          key: "discard",
          class: pending.isDiscarding && "armed",
          "data-once": true,
          onclick: discard,
          onblur: () => update({ isDiscarding: false }),
        },
        pending.isDiscarding ? "Really discard" : "Discard",
      ),
  ];
}

/** @param {Origin} origin @param {boolean} isReactive */
function notes({ system, phase }, isReactive) {
  return [isReactive && badge("reactive", "accent"), system !== null && phase !== "execute" && badge(phase)];
}

/** @param {Frame["rows"][0]} row @param {number | null} selected */
function turnRow({ origin, reactive, created, destroyed, components }, selected) {
  const href = link("timeline", { at: String(origin.frame), turn: String(origin.turn) });
  const amount = (/** @type {number} */ number) => h("code", null, count(number));
  return pickRow(
    `${origin.system} ${origin.phase}`,
    origin.turn === selected,
    {},
    h(
      "td",
      null,
      h(
        "div.branch",
        null,
        h("a.pick.clip", { href, title: origin.system }, authorName(origin)),
        notes(origin, reactive),
      ),
    ),
    h(
      "td.clip",
      null,
      created > 0 && h("span.value", { key: "+" }, "created", amount(created)),
      destroyed > 0 && h("span.value", { key: "-" }, "destroyed", amount(destroyed)),
      Object.entries(components).map(([name, number]) =>
        h("span.value", { key: name }, swatch(name), name, amount(number)),
      ),
    ),
  );
}

/** @param {NonNullable<Turn["reaction"]>} reaction @param {number} frame */
function batchSection({ trigger, batch, batch_size }, frame) {
  const member = (/** @type {(typeof batch)[0]} */ { entity, causes }) =>
    h("li", null, h("p.effect", null, entityLink(entity, entity.id, String(frame))), causeList(causes));
  return h(
    "section.batch",
    { key: "batch", "aria-label": "Batch" },
    h(
      "div.detail",
      null,
      h("h3", null, "Why it ran", h("span.dim", null, `for ${counted(batch_size, "entity", "entities")}`)),
      h("pre", null, trigger),
    ),
    h("ol.changes", null, batch.map(member)),
    batch_size > batch.length && empty(`And ${count(batch_size - batch.length)} more.`),
  );
}

/** @param {Status} status @param {number} turn */
function turnPanel(status, turn) {
  const id = route().params.get("id");
  const entity = id ? { context: currentContext(status), id } : null;
  const { data, error } = past({ about: "turn", turn, entity, offset: numberParam("skip") }, `${turn} ${id}`);
  if (error || !data) return h("div.scroll", null, problem(error));
  const { origin, reaction, rows } = data;
  // For one entity, the rest of the batch matters only if the system was not reacting to that one.
  const showsBatch = !entity || rows.every(({ causes }) => causes === null);
  return [
    h("header", null, h("h2.clip", { title: origin.system }, authorName(origin)), notes(origin, reaction !== null)),
    h(
      "div.scroll",
      { key: data.offset },
      h(
        "section.detail",
        null,
        h(
          "p.note",
          null,
          `Frame ${count(origin.frame)}`,
          origin.system && ` · ${origin.system.replaceAll("/", " › ")}`,
        ),
        entity &&
          h(
            "p",
            null,
            "What it did to ",
            entityLink(entity),
            ". ",
            h("a", { href: linkHere({ id: null, skip: null }) }, "Show all that it changed"),
          ),
      ),
      h("section", { "aria-label": "Changes" }, changeList(rows, "turn")),
      reaction && showsBatch && batchSection(reaction, origin.frame),
    ),
    changePager(data, ["Previous changes", "Next changes"]),
  ];
}

/** @param {Status} status */
function invitation({ read_only, refusal }) {
  return h(
    "section.card.offer",
    null,
    h("h2", null, "Nothing is recorded"),
    empty(
      "A recording has every change, with the system that made it and the values before and after. ",
      "It slows the game, and keeps the latest frames that fit its memory. ",
      "Following one entity, from its History, costs far less.",
    ),
    problem(refusal ?? ""),
    !read_only &&
      h(
        "button.primary",
        { "data-once": true, "aria-keyshortcuts": "r", onclick: () => sendOrNotify({ op: "record", follow: null }) },
        icon("record"),
        "Record everything",
      ),
  );
}

/** @param {Recording} recording */
function omissions({ unrecorded, follows }) {
  const needs = follows ? "`Debug` or `Serialize`" : "`Serialize` and `Deserialize`";
  return (
    unrecorded.length > 0 &&
    h(
      "p.note.omissions",
      null,
      `Not recorded: ${unrecorded.join(", ")}. `,
      sentence(`a component needs ${needs}, and must not be \`transient\``),
    )
  );
}

/** @param {Status} status */
export function timelineView(status) {
  const { recording, read_only } = status;
  const breakpoints = !read_only && breakpointList(status);
  if (!recording) return [breakpoints, h("div.cards", { class: read_only && "alone" }, invitation(status))];
  const frame = viewedFrame(status) ?? recording.last;
  const { data, error, busy } = past({ about: "frame", frame });
  const turn = /^\d{1,15}$/.test(route().params.get("turn") ?? "") ? numberParam("turn") : null;
  const rows = data?.rows.map((row) => turnRow(row, turn)) ?? [];
  const otherwise = frame === recording.first ? "The recording begins after this frame." : "Nothing changed.";
  return [
    scrubber(status),
    h("div.toolbar", { key: "recording" }, recordingControls(status, recording)),
    breakpoints,
    h(
      "div.split.reading",
      null,
      h(
        "section.card.list",
        { "aria-label": "Turns", "aria-busy": busy && viewedFrame(status) !== null },
        h(
          "div.scroll",
          null,
          problem(recording.problem ?? ""),
          error ? problem(error) : data && table([["System"], [`Changes in frame ${count(frame)}`]], rows, otherwise),
          data && data.more > 0 && empty(`And ${count(data.more)} more.`),
        ),
        omissions(recording),
      ),
      h(
        "aside.card",
        { "aria-label": "Turn" },
        turn === null ? empty("Choose a system to see all that it changed, and why.") : turnPanel(status, turn),
      ),
    ),
  ];
}
