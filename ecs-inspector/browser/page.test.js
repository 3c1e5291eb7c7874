// Drives the page in headless Chromium, against the game in game.rs. `.ci/inspector` runs it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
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
const VIEWER = join(dirname(BROWSER_GAME), "../ecs-recording");
const chromiumSandbox = process.getuid?.() !== 0; // Chromium's sandbox refuses to run as root.
const browser = await chromium.launch({ executablePath: CHROMIUM, chromiumSandbox, args: ["--disable-gpu"] });

/** Starts a game and opens its page. */
async function open(t, ...args) {
  const game = spawn(BROWSER_GAME, args);
  t.after(() => game.stdin.end());
  return { page: await visit(t, game, args.includes("--battle") ? "Paused" : "Live"), game };
}

/** Opens the address that a program prints. The test fails if the page throws, or asks another server. */
async function visit(t, program, state) {
  const [line] = await once(createInterface(program.stderr), "line");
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
  await page.getByRole("status").getByText(state).waitFor();
  return page;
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

  await page.keyboard.press("p");
  await page.getByText("that key does nothing").waitFor();

  game.stdin.end();
  await page.getByRole("status").getByText("Offline").waitFor();
  assert.equal(await box(page, "health value").inputValue(), "10");
});

async function add(page, component, json) {
  await page.getByLabel("Component to add").selectOption(component);
  await eventually(async () => (await box(page, "Value to add").inputValue()) !== "", true);
  await box(page, "Value to add").fill(json);
  await button(page, "Add").click();
  await section(page, component).waitFor();
}

/** A double click whose second half comes once the page has done what `between` waits for. */
async function slowDoubleClick(page, target, between) {
  await target.click();
  await between();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

await test("a double click or a held key acts once, and edits can be undone", async (t) => {
  const { page } = await open(t);
  await pause(page);
  await find(page, "orc");
  await write(page, "health value", "4");
  await page.locator("tbody tr", { hasText: /health\s*4/ }).waitFor();
  await slowDoubleClick(page, button(page, "Remove health"), () =>
    section(page, "health").waitFor({ state: "detached" }),
  );
  await slowDoubleClick(page, button(page, "Destroy"), () => button(page, "Really destroy").waitFor());
  await button(page, "Undo").focus();
  await button(page, "Destroy").focus();
  await page.keyboard.down("Enter");
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await step(page);

  await button(page, "Undo").click();
  await eventually(() => box(page, "health value").inputValue(), "4");
  await page.keyboard.press("u");
  await eventually(() => box(page, "health value").inputValue(), "10");
  assert.equal(await box(page, "name value").inputValue(), "orc");
  assert.equal(await button(page, "Undo").isDisabled(), true);
});

await test("a field follows the game until something is typed, and Enter alone writes nothing", async (t) => {
  const { page } = await open(t);
  const writes = [];
  page.on("request", (request) => request.postData()?.includes('"op":"set') && writes.push(request.postData()));
  await find(page, "orc");
  const follows = async (input) => {
    await input.focus();
    const first = await input.inputValue();
    await eventually(async () => (await input.inputValue()) !== first, true);
  };
  await follows(box(page, "position x"));
  await page.keyboard.press("Enter");
  await button(page, "Edit position as JSON").click();
  await follows(box(page, "position as JSON"));
  await button(page, "Write").click();
  await box(page, "position x").fill("-5");
  await section(page, "position").getByText("The game now has").waitFor();
  assert.equal(await box(page, "position x").inputValue(), "-5");
  assert.deepEqual(writes, []);
});

await test("fields take what people type, and never reset another", async (t) => {
  const { page } = await open(t);
  await find(page, "hero");
  await write(page, "position y", "1");
  assert.match(await section(page, "position").getByRole("alert").innerText(), /x is NaN or infinite/);
  await add(page, "pet", '{"title":"Rex"}');
  assert.equal(await page.locator("form.add:focus").count(), 1);
  await write(page, "pet title", "null");
  await page.locator("tbody tr", { hasText: /pet\s*None/ }).waitFor();
  await add(page, "speed", "[1,1]");
  await write(page, "speed x", ".5");
  await eventually(() => box(page, "speed x").inputValue(), "0.5");
  await add(page, "aim", "[1]");
  await write(page, "aim angle", "2");
  assert.match(await section(page, "aim").getByRole("alert").innerText(), /would reset/);
  await write(page, "health value", "abc");
  assert.match(await section(page, "health").getByRole("alert").innerText(), /abc.*i32/);
  await button(page, "Edit pet as JSON").click();
  await box(page, "pet as JSON").fill('{"titel":"Rex"}');
  await button(page, "Write").click();
  assert.match(await section(page, "pet").getByRole("alert").innerText(), /titel/);
});

await test("an index in an id field means the entity that lives there", async (t) => {
  const { page } = await open(t);
  await find(page, "orc");
  await button(page, "Destroy").click();
  await button(page, "Really destroy").click();
  await page.getByText("Not alive").waitFor();
  await button(page, "New entity").click();
  await page.getByText("0 components").waitFor();
  await find(page, "hero");
  await write(page, "target value", "0");
  await eventually(() => box(page, "target value").inputValue(), "0v2");
});

await test("a huge value is not printed at each refresh, and a skipped field of a bare value is kept", async (t) => {
  const { page } = await open(t, "--terrain");
  await go(page, "Entities");
  await page.locator("tbody tr", { hasText: /terrain\s*\(\d+ s ago\)/ }).waitFor();
  await find(page, "orc");
  await write(page, "fuel value", "6");
  assert.match(await section(page, "fuel").getByRole("alert").innerText(), /would reset/);
});

await test("the list keeps an enum's variant and a small number's digits", async (t) => {
  const { page } = await open(t);
  await find(page, "orc");
  await add(page, "state", '{"Burning":3}');
  await write(page, "position y", "0.00412");
  await page.locator("tbody tr", { hasText: /position\s*[\d.]+, 0\.0041state\s*Burning\(3\)/ }).waitFor();
});

await test("keys in a filter choose one component, at Enter", async (t) => {
  const { page } = await open(t);
  await go(page, "Entities");
  const list = page.getByLabel("With", { exact: true });
  await list.locator("option", { hasText: "position" }).waitFor({ state: "attached" });
  await list.pressSequentially("position");
  for (const key of ["ArrowDown", "ArrowDown", "ArrowUp", "ArrowUp", "Enter"]) await list.press(key);
  await page.getByText("1–2 of 2").waitFor();
  assert.deepEqual(await page.locator(".chip").allInnerTexts(), ["position"]);
});

await test("names stay whole in a narrow window", async (t) => {
  const { page } = await open(t);
  for (const width of [375, 480, 660]) {
    await page.setViewportSize({ width, height: 760 });
    for (const [view, name] of [
      ["Systems", "movement"],
      ["Systems", "death"],
      ["Memory", "position"],
      ["Contexts", "position"],
    ]) {
      await go(page, view);
      const isWhole = (link) => [link, link.closest("td")].every((each) => each.scrollWidth <= each.clientWidth);
      assert.ok(await page.getByRole("link", { name, exact: true }).evaluate(isWhole), `${name} at ${width}`);
    }
  }
});

await test("a slow answer marks the list as busy, and loses no click on Next and no Enter", async (t) => {
  const { page } = await open(t, "200");
  await go(page, "Entities");
  await page.getByText("1–50 of 204").waitFor();
  let answers;
  await page.route("**/api", async (route) => {
    await answers;
    await route.continue();
  });
  const whileSlow = async (action) => {
    let release;
    answers = new Promise((resolve) => (release = resolve));
    await action();
    await page.locator(".list[aria-busy=true]").waitFor();
    release();
  };
  await whileSlow(async () => {
    await button(page, "Next page").click();
    await button(page, "Next page").click();
  });
  await page.getByText("101–150 of 204").waitFor();
  await page.locator(".list[aria-busy=false]").waitFor();
  await whileSlow(async () => {
    await page.getByRole("searchbox").fill("hero ");
    await page.keyboard.press("Enter");
  });
  await eventually(() => box(page, "name value").inputValue(), "hero");
});

await test("once the game has ended, views keep their last values and offer no edit", async (t) => {
  const { page, game } = await open(t);
  await find(page, "orc");
  await go(page, "Systems");
  await page.getByRole("link", { name: "movement" }).waitFor();
  game.stdin.end();
  await page.getByRole("status").getByText("Offline").waitFor();
  assert.equal(await page.getByRole("switch", { name: "Run movement" }).isDisabled(), true);
  await page.goBack();
  assert.equal(await box(page, "health value").inputValue(), "10");
  assert.equal(await box(page, "health value").isEditable(), false);
  assert.equal(await page.getByRole("button", { name: /Destroy|Remove|New|Undo/ }).count(), 0);

  // A new run on the same port refuses the old token.
  await page.route("**/api", (route) => route.fulfill({ status: 403, body: "the token is missing or wrong" }));
  await page.getByText("The game has restarted").waitFor();
});

const link = (scope, name) => scope.getByRole("link", { name, exact: true });
const words = async (locator) => (await locator.innerText()).replace(/\s+/g, " ");
const says = (locator, pattern) => eventually(async () => pattern.test(await words(locator)), true);

async function checksum(game) {
  game.stdin.write("\n");
  const answer = String((await once(game.stdout, "data"))[0]);
  assert.match(answer, /^Some/);
  return answer;
}

/** From the dead hare, back to the poison. */
async function traceTheDeath(page) {
  await page.evaluate('location.hash = "#/entities?id=0v1"');
  await says(section(page, "Destruction"), /Destroyed by bury in frame 7.*triggered by dead added from die in frame 7/);
  await says(section(page, "health"), /-2/);
  await link(section(page, "Destruction"), "die").click();
  await says(section(page, "Changes"), /dead added 0v1 triggered by health 1 → -2 from suffer in frame 7/);
  await link(section(page, "Changes"), "suffer").click();
  await page.getByRole("heading", { name: "suffer" }).waitFor();
  await says(section(page, "Changes"), /^ ?health 1 → -2 0v1 ?$/);
}

await test("follows a death back to the system that caused it, in the game and in its exported file", async (t) => {
  const { page, game } = await open(t, "--battle");
  await go(page, "Timeline");
  await button(page, "Record everything").click();
  await page.getByText("Not recorded: Battle.sprite").waitFor();
  await find(page, "hare");
  await says(section(page, "Relations"), /hunts of 1v1/);
  await button(page, "Pause when it is destroyed").click();
  await button(page, "Resume").click();
  await says(page.locator(".banner.hit"), /Paused after frame 7: bury destroyed 0v1/);
  await traceTheDeath(page);

  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export").click()]);
  assert.equal(download.suggestedFilename(), "browser-game-0-7.ecsrec");
  const viewer = spawn(VIEWER, ["show", await download.path()]);
  t.after(() => viewer.kill());
  game.stdin.end();
  const file = await visit(t, viewer, "File");
  await file.getByText("1–3 of 3").waitFor();
  await traceTheDeath(file);
  assert.equal(await file.getByRole("button", { name: /Pause|Step|Go back|Discard|Record/ }).count(), 0);
});

await test("scrubbing leaves the checksum alone, and going back takes a confirmation", async (t) => {
  const { page, game } = await open(t, "--battle", "--record");
  const checksums = [await checksum(game)];
  for (let frames = 0; frames < 8; frames++) {
    await step(page);
    checksums.push(await checksum(game));
  }
  await go(page, "Entities");
  await page.getByText("1–3 of 3").waitFor();
  await page.getByRole("slider", { name: "Frame" }).fill("5");
  await page.locator("tbody tr", { hasText: /health\s*4/ }).click();
  await says(section(page, "health"), /4/);
  assert.equal(await page.getByRole("button", { name: /Destroy|Remove|New/ }).count(), 0);
  await page.keyboard.press("<");
  await says(section(page, "health"), /7/);
  await link(page, "History of health").click();
  await says(section(page, "History").locator("ol"), /^ ?health 10 → 7 suffer in frame 4 ?$/);
  await button(page, "Return to now").click();
  await page.getByText("1–3 of 3").waitFor();
  assert.equal(await checksum(game), checksums[8]);

  await page.getByRole("slider", { name: "Frame" }).fill("2");
  await button(page, "Go back here…").click();
  await says(page.getByRole("dialog"), /back to frame 2.*do not roll back.*State inside systems/);
  await button(page, "Cancel").click();
  assert.equal(await checksum(game), checksums[8]);
  await button(page, "Go back here…").click();
  await button(page, "Go back").click();
  await eventually(() => frame(page), 2);
  assert.equal(await checksum(game), checksums[2]);
  await step(page);
  assert.equal(await checksum(game), checksums[3]);
});

await test("follows one entity, pauses when a value changes, and shows children and messages", async (t) => {
  const { page } = await open(t, "--battle");
  await find(page, "wolf");
  await says(section(page, "Relations"), /hunts 0v1 children 2v1 3v1/);
  await link(section(page, "Relations"), "0v1").click();
  await button(page, "Pause when health changes").click();
  await link(page, "History").click();
  await button(page, "Follow this entity").click();
  await button(page, "Resume").click();
  await says(page.locator(".banner.hit"), /frame 4: suffer changed health of 0v1: 10 → 7/);
  await says(section(page, "History"), /fleeing added flee in frame 3 triggered by mood Calm → Afraid from bite/);
  await go(page, "Groups & indices");
  await says(section(page, "Messages"), /Killed 0 1 0/);
});

await test("shows a script tag in the past as text", async (t) => {
  const { page } = await open(t, "--record");
  await pause(page);
  await find(page, "orc");
  await write(page, "name value", `${SCRIPT}!`);
  await link(page, "History of name").click();
  await section(page, "History").getByText(SCRIPT).waitFor();
  await link(page, "an edit on this page").click();
  await section(page, "Changes").getByText(SCRIPT).waitFor();
  assert.equal(await page.locator("main :is(script, img)").count(), 0);
  assert.equal(await page.evaluate("window.injected"), undefined);
});

await browser.close();
