// The page in headless Chromium, on what `tests/inspector/src/main.rs` serves. `YARD` names that program.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { launch } from "../rig.js";

/** @import { Page } from "playwright-core" */

const MARKUP = `<img src=x onerror="document.title='owned'"><b>`;

const folder = mkdtempSync(join(tmpdir(), "inspector-"));
const yard = spawn(process.env.YARD ?? "yard", [folder], { stdio: ["pipe", "pipe", "inherit"] });
/** @type {Map<string, string>} */
const addresses = new Map();
for await (const line of createInterface({ input: yard.stdout })) {
  const [name = "", address = ""] = line.split(" ");
  addresses.set(name, address);
  if (name === "live") break;
}
const browser = await launch();

after(async () => {
  yard.stdin.end();
  await browser.close();
  rmSync(folder, { recursive: true });
});

/**
 * Runs a test on a page, which must throw nothing, break no policy and load nothing from elsewhere.
 * @param {string} title
 * @param {string} start The name of an address, and any fragment.
 * @param {(page: Page) => Promise<void>} script
 */
function onPage(title, start, script) {
  test(title, async () => {
    const [name = "", fragment = ""] = start.split("#");
    const address = addresses.get(name) ?? assert.fail(`nothing serves ${name}`);
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
    /** @type {string[]} */
    const faults = [];
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => line.text().includes("Failed to load") || faults.push(line.text()));
    page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
    try {
      await page.goto(`${address}#${fragment}`);
      await page.locator(".tabs").waitFor();
      await script(page);
    } finally {
      await page.close();
      assert.deepEqual(faults, []);
    }
  });
}

/**
 * Waits until an element has some text.
 * @param {Page} page
 * @param {string} selector
 * @param {string | RegExp} text
 */
function shows(page, selector, text) {
  return page.locator(selector).filter({ hasText: text }).first().waitFor();
}

onPage("a search, a link and the back button", "replay#tick=100", async (page) => {
  await shows(page, "#tally", "6 of 6 entities");
  await page.keyboard.press("/");
  await page.keyboard.type("Health.curent > 1");
  await shows(page, "[role=alert]", "it has current, share");
  await page.fill("#search", "Health.current = 999");
  await shows(page, ".notice", "Nothing matches");
  await page.fill("#search", "longbow");
  await shows(page, "#tally", "1 of 6");
  await page.keyboard.press("Enter");
  await shows(page, "aside h3", "Åsa the Bold");
  await page.hover('[data-path="Aim.target"] .entity');
  const href = await page.getAttribute('[data-path="Aim.target"] .entity', "href");
  assert.equal(href, "#view=entities&tick=100&search=longbow&selected=1v1");
  await page.click('[data-path="Aim.target"] .entity');
  await shows(page, "aside .group", /Children512v1 Lantern/);
  await page.goBack();
  await page.click('[data-path="Gear.weapon"] .asset');
  await shows(page, '[data-path="longbow.range"]', "9.0");
});

onPage(
  "the keyboard goes to the change of a field, and a reload stays there",
  "replay#tick=200&selected=1v1",
  async (page) => {
    await page.click('[data-path="Health.share"] .name');
    await shows(page, "#change", "Unchanged since tick 0");
    await page.keyboard.press("Shift+ArrowUp");
    await shows(page, "#change", /tick 50.*100 → 70by the system Wound, which receivedHit from Judge/);
    await page.keyboard.press("c");
    await page.keyboard.press("3");
    await shows(page, "main tr", /Strikeplayer 1Judge/);
    await page.keyboard.press("4");
    await shows(page, "main tr", /Health.current10070Wound/);
    await page.keyboard.press("p");
    await page.keyboard.press("ArrowLeft");
    await shows(page, '[data-path="Health.current"]', "100");
    await page.waitForURL(/tick=50/);
    await page.reload();
    await shows(page, ".plot .most", /^100$/);
    await shows(page, ".plot .least", /^70$/);
    assert.equal(await page.inputValue("#tick"), "50");
  },
);

onPage("the timeline scrubs and plays", "replay#tick=0&selected=1v1", async (page) => {
  const { x, y, width } = (await page.locator(".ruler").boundingBox()) ?? assert.fail();
  await page.mouse.move(x + 5, y + 30);
  await page.mouse.down();
  await page.mouse.move(x + 0.8 * width, y + 30, { steps: 5 });
  await page.mouse.up();
  await shows(page, '[data-path="Health.current"]', "70");
  await page.waitForURL(/tick=240/);
  await page.keyboard.press("Space");
  await shows(page, "aside", /Not alive.*tick 250.*a command of Wound/);
  await page.waitForURL(/tick=300/);
});

onPage(
  "the map is clicked, and hides what a player does not get",
  "replay#view=map&tick=1&search=Lantern",
  async (page) => {
    await shows(page, ".legend", "1 entity");
    await page.click("#map");
    await shows(page, "aside h3", "Lantern");
    await page.fill("#search", "Hero");
    await shows(page, ".legend", "2 entities");
    await page.getByLabel("See as").selectOption("1");
    await shows(page, ".legend", "1 entity");
  },
);

onPage("a system says why it was awake", "replay#view=systems&tick=51", async (page) => {
  await page.locator(".node", { hasText: "Wound" }).click();
  await shows(page, "aside .card", /1 call in tick 50.*It received 1 Hit/);
  await shows(page, "#system-Walk", "asleep");
});

onPage("two replays are compared where they part", "replay#view=changes&base=other&tick=10", async (page) => {
  await shows(page, ".notice", "No differences");
  await page.click("main .banner a");
  await shows(page, "main tr", /Health.current7069/);
});

onPage("names, fields, messages and the address stay text", "replay#tick=61&selected=1v1", async (page) => {
  const quoted = MARKUP.replaceAll('"', '\\"');
  await shows(page, "#rows td", MARKUP);
  await shows(page, "aside h3", MARKUP);
  await shows(page, '[data-path="Motto.text"]', quoted);
  await page.keyboard.press("3");
  await shows(page, "main td", quoted);
  const keys = "tick zoom player search sort columns selected field plots place axes colour message base system";
  for (const view of ["entities", "map", "messages", "changes", "systems", "clients", "constructor"]) {
    const given = new URLSearchParams([["view", view], ...keys.split(" ").map((key) => [key, MARKUP])]);
    await page.evaluate((hash) => location.assign(hash), `#${given}`);
    await page.locator(`#app[data-busy=false] #view-${view}`).waitFor();
    assert.equal(await page.locator("b, img[src=x]").count(), 0);
  }
  assert.match(await page.title(), /^first.replay/);
});

onPage("a file alone says what needs the game", "alone#tick=150&selected=0v1&field=Purse.gold", async (page) => {
  await shows(page, ".banner", "the state at its keyframes");
  await shows(page, "footer", "state of 100");
  await page.keyboard.press("End");
  await shows(page, "#change", /between ticks 100 and 200.*The host edited it before tick 120/);
  await page.keyboard.press("5");
  await shows(page, "main .notice", "Only the game's own code knows that");
});

onPage("a million rows scroll to the last, with a screenful in the page", "crowd", async (page) => {
  await shows(page, "#tally", "1,000,003 of 1,000,003");
  await page.locator("#rows").evaluate((rows) => rows.scrollTo({ top: rows.scrollHeight }));
  await shows(page, "#rows tr", "1001023v1");
  assert.ok((await page.locator("#rows tr").count()) < 40);
  await page.keyboard.press("2");
  await shows(page, ".legend", "Bluer is denser");
});

onPage("a running match is followed, paused and listed by client", "live#view=clients", async (page) => {
  await shows(page, "main tr", /Player 3 .*\d+ ± \d+ ms/);
  await shows(page, "main tr", /^Position/);
  const tick = async () => Number(await page.inputValue("#tick"));
  /** @type {(past: number) => Promise<unknown>} */
  const runsPast = (past) =>
    page.waitForFunction((past) => Number(document.querySelector(".ruler")?.ariaValueMax) > past, past);
  await page.keyboard.press("Space");
  await page.waitForURL(/tick=/);
  const paused = await tick();
  await runsPast(paused + 20);
  assert.equal(await tick(), paused);
  await page.keyboard.press("End");
  await runsPast(paused + 60);
  assert.ok((await tick()) > paused + 20);
  await page.route("**/ask", (route) => route.abort());
  await shows(page, ".banner", "The inspector does not answer");
  await shows(page, "main tr", /^Position/);
});
