// Whole games, started as their READMEs say, and played with real keys.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { launch, newPage, root, run } from "./rig.js";

const browser = await launch();
const folder = mkdtempSync(`${tmpdir()}/mecs-web-`);
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

const call = (cwd, program, ...rest) =>
  execFileSync(program, rest, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

function npmStart(t, cwd, variables) {
  const env = { ...process.env, NO_COLOR: "1", ...variables };
  return run(t, "npm", ["start", "--", "--port", "0"], { cwd, env, detached: true });
}

/** A page of the game, with its `client` and its types as globals. */
async function open(t, url, types, viewport) {
  const page = await newPage(t, browser, { viewport });
  await page.goto(url);
  await page.evaluate(
    async (types) => void Object.assign(globalThis, await import("/src/main.ts"), await import(types)),
    types,
  );
  await page.waitForFunction(() => client.scene.entries(Owner).some(([, it]) => it.player === client.player));
  return page;
}

test("Rockets: a browser and a native client play in one match", async (t) => {
  const game = `${root}examples/rockets`;
  const server = npmStart(t, `${game}/web`, { ROCKETS_FLAGS: "--host 127.0.0.1:0 --bots 0" });
  const udp = await server.line(/hosting on (\S+)/);
  const url = await server.line(/http:\/\/localhost\S+/);
  const page = await open(t, url, "/src/rockets.g.ts", { width: 360, height: 320 });
  const overflow = () => [document.body.scrollWidth - innerWidth, document.body.scrollHeight - innerHeight];
  assert.deepEqual(await page.evaluate(overflow), [0, 0]);
  assert.ok(await page.isHidden("#notice"));

  // The replica has what the server made of each key.
  await page.keyboard.down("a");
  await page.waitForFunction(() => client.replica.entries(Position)[0][1].value.x < 27);
  await page.keyboard.up("a");
  await page.keyboard.press("Space");
  await page.waitForFunction(() => client.replica.entries(Dash)[0][1].ready_at > 0n);
  await page.mouse.click(20, 160);
  await page.waitForFunction(() => client.replica.entries(Launcher)[0][1].ready_at > 0n);
  await page.mouse.click(20, 160, { button: "right" });
  await page.waitForFunction(() => client.replica.entries(Rail)[0][1].ready_at > 0n);

  // A busy machine can make an input late. If wasm and native code disagreed, every round would be corrected.
  const corrections = () => page.evaluate(() => client.corrections);
  for (let round = 0, before = -1; before !== (await corrections()); round++) {
    assert.ok(round < 20, "each round had a correction");
    before = await corrections();
    await page.mouse.click(100 + round, 100);
    for (const keys of ["w+a", "s+Space", "d+s"]) await page.keyboard.press(keys, { delay: 400 });
    await page.waitForTimeout(400);
  }

  const native = run(
    t,
    "cargo",
    ["run", "-q", "--no-default-features", "--features=net", "--", "--headless=3", "--join", udp],
    { cwd: game },
  );
  await page.waitForSelector("#scores >> text=P2");
  assert.equal(await native.line(/^player (\d+)/), "1");

  const wasm = await (await fetch(`${url}game.wasm`)).arrayBuffer();
  const size = gzipSync(wasm, { level: 9 }).length;
  t.diagnostic(`Rockets' wasm has ${wasm.byteLength} bytes, and ${size} with gzip`);
  assert.ok(size < 400_000);
  call(`${game}/web`, "npx", "tsc");

  // A server that turns the page down, in words that look like markup.
  const refused = await newPage(t, browser);
  const socket = new Promise((resolve) => refused.routeWebSocket(/play$/, resolve));
  await refused.goto(url);
  assert.equal(await refused.textContent("h1"), "Connecting…");
  await (await socket).close({ code: 1008, reason: "<b>no</b>" });
  await refused.waitForSelector("text=Could not join");
  assert.equal(await refused.textContent("#notice p"), "<b>no</b>");

  // Vite's own script would reload the page once it finds a server again, but none comes.
  await server.stop("SIGINT");
  await page.waitForSelector("text=Reconnecting…");
});

test("a new project plays outside the checkout, with the package from `npm pack`", async (t) => {
  const web = `${folder}/first-game/web`;
  call(folder, `${process.env.MECS_PROGRAMS}/mecs`, "new", "first-game", "--template", "web", "--mecs", root);
  // With Rockets' versions of all crates, it reuses what that has built.
  copyFileSync(`${root}examples/rockets/Cargo.lock`, `${web}/../Cargo.lock`);
  const packed = call(`${root}web`, "npm", "pack", "--silent", "--pack-destination", folder).trim();
  call(web, "npm", "install", "--silent", `${folder}/${packed}`);
  call(web, "node", "--input-type=module", "--eval", "import { Client, Platform } from 'mecs-web';");

  const url = await npmStart(t, web).line(/http:\/\/localhost\S+/);
  const [first, second] = [await open(t, url, "/src/game.g.ts"), await open(t, url, "/src/game.g.ts")];
  assert.match(await second.textContent("p"), /You are player 2/);
  await first.keyboard.down("ArrowDown");
  await second.waitForFunction(() => client.scene.entries(Position)[0][1].value.y > 1);

  call(web, "npm", "run", "build");
  assert.equal(readFileSync(`${web}/dist/game.wasm`).toString("latin1", 0, 4), "\0asm");
});
