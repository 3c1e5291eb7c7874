// Talks to the game. A view says what it needs while it is drawn, and gets the latest answer; each
// need is asked again a few times a second for as long as it is on the page.

import { notify, redraw } from "./state.js";

/** @import { Answers, Question, Command } from "./protocol.js" */

const REFRESH_MS = 250;
const RETRY_MS = 1000;
/** How long the browser has to begin saving a file. */
const DOWNLOAD_MS = 60_000;
const MAX_PUT_ASIDE = 200;

/** Why the game cannot be reached, or "" while it can. */
export const connection = { problem: "" };

let wasAdmitted = false;

/**
 * @param {string} path
 * @param {unknown} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<{data: any, error: string, reached: boolean}>}
 */
async function post(path, body, signal) {
  try {
    const response = await fetch(path, { method: "POST", body: JSON.stringify(body), signal });
    wasAdmitted ||= response.ok;
    if (response.ok) return { data: await response.json(), error: "", reached: true };
    const isRestart = wasAdmitted && response.status === 403;
    const error = isRestart ? "the game has restarted; open the new address that it printed" : await response.text();
    return { data: undefined, error, reached: ![403, 503].includes(response.status) };
  } catch {
    return { data: undefined, error: "the game has ended, or cannot be reached", reached: false };
  }
}

/** @typedef {{text: string, data: any, error: string, busy: boolean, wanted: boolean, asking: AbortController | null, timer: number}} Need */

/** @type {Map<string, Need>} */
const needs = new Map();

/** Needs that have left the page, the oldest first, to show if the game ends. @type {Map<string, Need>} */
const putAside = new Map();

/**
 * The latest answer to `question`. `subject` names what it is about: while that stays the same, the
 * answer to an earlier question stands in until the new one comes, so the view does not flicker.
 * `busy` is true until then.
 * @template {Question} Q
 * @param {Q} question
 * @param {string | number} [subject]
 * @returns {{data: Answers[Q["op"]] | undefined, error: string, busy: boolean}}
 */
export function live(question, subject = "") {
  const key = `${question.op} ${subject}`;
  const need = needs.get(key) ?? {
    text: "",
    data: undefined,
    error: "",
    busy: true,
    wanted: true,
    asking: null,
    timer: 0,
  };
  needs.set(key, need);
  need.wanted = true;
  const text = JSON.stringify(question);
  if (need.text !== text) {
    need.text = text;
    need.busy = true;
    refresh(need);
  }
  const last = connection.problem && need.data === undefined && putAside.get(key);
  return last ? { ...last, busy: last.busy || last.text !== text } : need;
}

/** Runs `render`, then stops asking for whatever it no longer needs. @param {() => void} render */
export function trackNeeds(render) {
  for (const need of needs.values()) need.wanted = false;
  render();
  for (const [key, need] of needs) {
    if (need.wanted) continue;
    needs.delete(key);
    if (need.data === undefined) continue;
    putAside.delete(key);
    putAside.set(key, need);
  }
  for (const key of [...putAside.keys()].slice(0, -MAX_PUT_ASIDE)) putAside.delete(key);
}

/** @param {Need} need */
async function refresh(need) {
  clearTimeout(need.timer);
  // The game drops a question that nobody waits for, so a slow search never delays the next.
  need.asking?.abort();
  if (!need.wanted) return;
  const { signal } = (need.asking = new AbortController());
  const { data, error, reached } = await post("api", JSON.parse(need.text), signal);
  if (signal.aborted) return;
  connection.problem = reached ? "" : error;
  // The last picture of a game that has ended stays on the page.
  if (reached) Object.assign(need, { data, error, busy: false });
  redraw();
  need.timer = setTimeout(() => document.hidden || refresh(need), reached ? REFRESH_MS : RETRY_MS);
}

function refreshAll() {
  for (const need of needs.values()) refresh(need);
}

/** Commands go one at a time, so that they arrive in the order given. @type {Promise<unknown>} */
let lastCommand = Promise.resolve();

/** Sends a command; `error` is "" if it was done. @param {Command} command */
export async function send(command) {
  const sent = lastCommand.then(() => post("api", command));
  lastCommand = sent;
  const outcome = await sent;
  refreshAll();
  return outcome;
}

/** Sends a command that has no place of its own to show a refusal. @param {Command} command */
export async function sendOrNotify(command) {
  const outcome = await send(command);
  if (outcome.error) notify(outcome.error);
  return outcome;
}

/** Has the browser save the recording. @param {string} name */
export async function download(name) {
  try {
    const response = await fetch("recording", { method: "POST" });
    if (!response.ok) return notify(await response.text());
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  } catch {
    notify("the recording did not arrive; the game may have ended");
  }
}

/** Tells the game that the page is still open, even while it is hidden and asks for nothing. */
export async function stayConnected() {
  document.addEventListener("visibilitychange", refreshAll);
  for (;;) {
    const { reached } = await post("heartbeat", null);
    if (!reached) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
