// Drives the page in headless Chromium, against the game in game.rs. `.ci/inspector` runs it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

const SCRIPT = "<script>window.injected = true</script><img src=x>";

/** Only a test that is about to fail waits this long. */
const PATIENCE_MS = 90_000;

const { CHROMIUM, BROWSER_GAME } = process.env;
assert.ok(CHROMIUM && BROWSER_GAME, "run this through .ci/inspector");
const chromiumSandbox = process.getuid?.() !== 0; // Chromium's sandbox refuses to run as root.
const browser = await chromium.launch({ executablePath: CHROMIUM, chromiumSandbox, args: ["--disable-gpu"] });

/** Starts a game and opens its page. The test fails if the page throws, or asks another server. */
async function open(t, ...args) {
  const game = spawn(BROWSER_GAME, args, { stdio: ["pipe", "inherit", "pipe"] });
  t.after(() => game.stdin.end());
  const [line] = await once(createInterface(game.stderr), "line");
  const url = /http:\S+/.exec(line)[0];
  const page = await browser.newPage({ viewport: { width: 1360, height: 760 } });
  page.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  await page.getByRole("status").getByText("Live").waitFor();
  return { page, game };
}

async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  let value;
  while (!isDeepStrictEqual((value = await read()), expected) && Date.now() < deadline) await sleep(25);
  assert.deepEqual(value, expected);
}

const button = (page, name) => page.getByRole("button", { name, exact: true });
const box = (page, name) => page.getByRole("textbox", { name, exact: true });
const section = (page, name) => page.getByRole("region", { name, exact: true });
const go = (page, name) => page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click();
const frame = async (page) => Number((await page.locator(".frame").innerText()).replaceAll(",", ""));

async function find(page, name) {
  await go(page, "Entities");
  await page.getByRole("searchbox").fill(name);
  await eventually(() => page.locator("tbody tr").count(), 1);
  await page.locator("tbody tr", { hasText: name.slice(0, 20) }).click();
  await eventually(() => box(page, "name value").inputValue(), name);
}

async function write(page, name, text) {
  await box(page, name).fill(text);
  await box(page, name).press("Enter");
}

async function pause(page) {
  await button(page, "Pause").click();
  await button(page, "Resume").waitFor();
}

async function step(page) {
  const before = await frame(page);
  await button(page, "Step").click();
  await eventually(() => frame(page), before + 1);
}

await test("edits health, sees the reaction, steps a frame and switches a system off", async (t) => {
  const { page } = await open(t, "200");
  await pause(page);
  await find(page, "orc");
  const x = Number(await box(page, "position x").inputValue());
  await write(page, "health value", "0");
  await page.locator("tbody tr", { hasText: /health\s*0/ }).waitFor();
  assert.equal(await section(page, "dead").count(), 0);

  await step(page);
  await section(page, "dead").waitFor();
  await eventually(async () => Number(await box(page, "position x").inputValue()), x + 1);

  await go(page, "Systems");
  await page.getByRole("switch", { name: "Run movement" }).click();
  await page.getByRole("switch", { name: "Run movement", checked: false }).waitFor();
  await page.getByRole("link", { name: "death" }).click();
  await page.locator("aside pre", { hasText: "changed(Health)" }).waitFor();
  await step(page);
  await button(page, "Resume").click();
  const resumed = await frame(page);
  await eventually(async () => (await frame(page)) > resumed + 5, true);

  await section(page, "Last batch").getByRole("link").click();
  await eventually(() => box(page, "name value").inputValue(), "orc");
  assert.equal(Number(await box(page, "position x").inputValue()), x + 1);
});

await test("a refused edit says why, and keeps what was typed", async (t) => {
  const { page } = await open(t);
  await find(page, "hero");
  await write(page, "name value", "orc");
  assert.match(await section(page, "name").getByRole("alert").innerText(), /key/);
  await write(page, "health value", "1.5");
  assert.match(await section(page, "health").getByRole("alert").innerText(), /expected i32/);
  assert.equal(await box(page, "name value").inputValue(), "orc");
  await box(page, "name value").press("Escape");
  await eventually(() => box(page, "name value").inputValue(), "hero");
});

await test("follows a link, then adds, removes and destroys", async (t) => {
  const { page } = await open(t, "3");
  await find(page, "hero");
  await section(page, "position").getByText("x: NaN").waitFor();
  await section(page, "target").locator("a.id").click();
  await eventually(() => box(page, "name value").inputValue(), "orc");

  await page.getByLabel("Component to add").selectOption("team");
  await eventually(() => box(page, "Value to add").inputValue(), '{"value":0}');
  await box(page, "Value to add").fill('{"value": 7}');
  await button(page, "Add").click();
  await eventually(() => box(page, "team value").inputValue(), "7");
  await button(page, "Edit team as JSON").click();
  await box(page, "team as JSON").fill('{"value": 8}');
  await button(page, "Write").click();
  await eventually(() => box(page, "team value").inputValue(), "8");
  await button(page, "Remove team").click();
  await section(page, "team").waitFor({ state: "detached" });

  await button(page, "Destroy").click();
  await button(page, "Really destroy").click();
  await page.getByText("Not alive").waitFor();
  await button(page, "New entity").click();
  await page.getByText("0 components").waitFor();
});

await test("works by keyboard alone", async (t) => {
  const { page } = await open(t, "200");
  const { keyboard } = page;
  await keyboard.press("p");
  await button(page, "Resume").waitFor();
  await keyboard.press("2");
  await page.getByText("1–50 of 204").waitFor();
  await keyboard.press("]");
  await page.getByText("51–100 of 204").waitFor();
  await keyboard.press("/");
  await keyboard.type("hero");
  await page.getByText("1–1 of 1").waitFor();
  await keyboard.press("ArrowDown");
  await box(page, "health value").waitFor();
  await keyboard.press("e");
  await keyboard.press("ControlOrMeta+a");
  await keyboard.type("0\n");
  await page.locator("tbody tr", { hasText: /health\s*0/ }).waitFor();
  await keyboard.press(".");
  await section(page, "dead").waitFor();
  await keyboard.press("3");
  await page.getByRole("link", { name: "movement" }).waitFor();
  await keyboard.press("j");
  await keyboard.press("j");
  await page.getByRole("heading", { name: "movement" }).waitFor();
  await keyboard.press("x");
  await page.getByRole("switch", { name: "Run movement", checked: false }).waitFor();
});

await test("shows a script tag as text, in a value and in a system's name", async (t) => {
  const { page } = await open(t);
  await find(page, SCRIPT);
  assert.equal(await page.locator("main :is(script, img)").count(), 0);
  await go(page, "Systems");
  await page.getByRole("link", { name: SCRIPT }).click();
  await page.getByRole("heading", { name: SCRIPT }).waitFor();
  assert.equal(await page.locator("main :is(script, img)").count(), 0);
  assert.equal(await page.evaluate("window.injected"), undefined);
});

await test("read-only shows every view, marks a leak and offers no change; the end of the game shows", async (t) => {
  const { page, game } = await open(t, "--read-only", "200");
  await page.getByRole("img", { name: "Entities of Game: from 204 to 204" }).waitFor();
  await section(page, "Input").getByText("Keeps growing").waitFor();
  assert.equal(await section(page, "Game").getByText("Keeps growing").count(), 0);
  await go(page, "Groups & indices");
  await section(page, "Indices")
    .getByRole("row", { name: /team.* 3 200/ })
    .waitFor();
  await go(page, "Memory");
  await section(page, "Components").getByRole("link", { name: "health" }).click();
  await page.getByLabel("Without", { exact: true }).selectOption("team");
  await page.getByText("1–2 of 2").waitFor();
  await find(page, "orc");
  assert.equal(await box(page, "health value").isEditable(), false);
  assert.equal(await page.getByRole("button", { name: /Pause|Step|Destroy|Remove|New/ }).count(), 0);

  game.stdin.end();
  await page.getByRole("status").getByText("Offline").waitFor();
  assert.equal(await box(page, "health value").inputValue(), "10");
});

await browser.close();
