// The frame around every view: the tabs, the clock and the pause controls.

import { connection, live, sendOrNotify, stayConnected, trackNeeds } from "./api.js";
import { hitBanner } from "./breakpoints.js";
import { sparkline } from "./charts.js";
import { draw, h } from "./dom.js";
import { count, sum, time } from "./format.js";
import { helpDialog, listenForKeys, showHelp } from "./keyboard.js";
import { ignoreRepeats } from "./repeats.js";
import { link, notify, numberParam, onRedraw, route, toast } from "./state.js";
import { goBackDialog } from "./timeline.js";
import { contextsView } from "./views/contexts.js";
import { entitiesView } from "./views/entities.js";
import { groupsView } from "./views/groups.js";
import { memoryView } from "./views/memory.js";
import { systemsView } from "./views/systems.js";
import { timelineView } from "./views/timeline.js";
import { badge, empty, icon, iconButton, sentence } from "./widgets.js";

/** @import { Status } from "./protocol.js" */

/** A view that `hasPast` can show an earlier frame, and so a file. */
const VIEWS = [
  { name: "contexts", title: "Contexts", render: contextsView },
  { name: "entities", title: "Entities", render: entitiesView, hasPast: true },
  { name: "systems", title: "Systems", render: systemsView },
  { name: "groups", title: "Groups & indices", render: groupsView },
  { name: "memory", title: "Memory", render: memoryView },
  { name: "timeline", title: "Timeline", render: timelineView, hasPast: true },
];

/** @param {Status} status */
function clock({ frame, frame_times }) {
  const mean = sum(frame_times) / frame_times.length;
  return h(
    "div.clock",
    null,
    h(
      "span.rate",
      { title: "Time from one frame to the next" },
      sparkline(frame_times),
      mean > 0 && h("b", null, time(mean)),
    ),
    h("span", null, h("span.dim", null, "Frame "), h("b.frame", null, count(frame))),
  );
}

/** @param {Status} status */
function controls({ paused, read_only }) {
  if (read_only) return h("span", { "data-read-only": true }, badge("Read-only"));
  const disabled = connection.problem !== "";
  return h(
    "div.controls",
    { key: "controls" },
    h(
      "button.pause",
      {
        class: paused && "primary",
        disabled,
        "aria-keyshortcuts": "p",
        onclick: () => sendOrNotify({ op: paused ? "resume" : "pause" }),
      },
      icon(paused ? "play" : "pause"),
      paused ? "Resume" : "Pause",
    ),
    h(
      "button",
      { disabled, "aria-keyshortcuts": ".", onclick: () => sendOrNotify({ op: "step" }) },
      icon("step"),
      "Step",
    ),
  );
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  // The port changes from run to run, and only a cookie is shared between ports.
  document.cookie = `ecs-inspector-theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=strict`;
}

function page() {
  const status = live({ op: "status" }).data;
  const views = VIEWS.filter(({ hasPast }) => hasPast || !status?.is_file);
  const view = views.find(({ name }) => name === route().view) ?? views[0];
  const running = status?.is_file ? "File" : status?.paused ? "Paused" : "Live";
  const state = connection.problem ? "Offline" : status ? running : "Connecting";
  document.title = status ? `${status.program} · ${view.title}` : "Inspector";
  const tab = (/** @type {typeof view} */ each) => {
    const at = each.hasPast ? route().params.get("at") : null;
    const href = link(each.name, { context: numberParam("context"), at });
    const isRecording = each.name === "timeline" && status?.recording?.active;
    const props = { href, "aria-current": each === view && "page", "aria-keyshortcuts": VIEWS.indexOf(each) + 1 };
    return h("a", { ...props, title: isRecording && "Recording" }, each.title, isRecording && icon("record"));
  };
  return [
    h(
      "header.top",
      null,
      h("h1", null, h("img", { src: "icon.svg", alt: "" }), status?.program ?? "Inspector"),
      h("nav.tabs", { "aria-label": "Views" }, views.map(tab)),
      h("span.state", { class: state.toLowerCase(), role: "status" }, state),
      status && !status.is_file && [clock(status), controls(status)],
      h(
        "div.extras",
        { key: "extras" },
        iconButton("theme", "Light or dark", { "aria-keyshortcuts": "t", onclick: switchTheme }),
        iconButton("keys", "Keys", { "aria-keyshortcuts": "?", onclick: showHelp }),
      ),
    ),
    connection.problem && h("p.banner", { role: "alert" }, sentence(connection.problem)),
    status && hitBanner(status),
    h(
      "main",
      { key: view.name, class: view.name },
      status
        ? view.render({ ...status, read_only: status.read_only || state === "Offline" })
        : empty("Waiting for the game's next frame…"),
    ),
    toast.text &&
      h(
        "div.toast",
        { role: "alert" },
        h("span", null, sentence(toast.text)),
        iconButton("close", "Dismiss", { onclick: () => notify("") }),
      ),
    helpDialog(),
    status?.recording && goBackDialog(status),
  ];
}

const theme = /ecs-inspector-theme=(light|dark)/.exec(document.cookie);
if (theme) document.documentElement.dataset.theme = theme[1];
const app = /** @type {HTMLElement} */ (document.getElementById("app"));
onRedraw(() => trackNeeds(() => draw(app, page())));
listenForKeys();
ignoreRepeats();
stayConnected();
