// A browser joins through a real platform, whose game servers are real processes.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { after, test } from "node:test";
import { launch, PLATFORM, run, SERVER, site, testPage } from "./rig.js";

const TOKEN = "an-operator-token-of-some-length";
const browser = await launch();
const folder = mkdtempSync(`${tmpdir()}/mecs-web-`);
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

test("a guest joins, and stays through a reload and a move to another server", async (t) => {
  const origin = await site(t);
  writeFileSync(
    `${folder}/platform.toml`,
    `browsers.origins = ["${origin}"]
     logins.access_seconds = 2
     [game.meadow]
     command = [${JSON.stringify(SERVER)}, "instance"]
     web_address = "ws://{host}:{port}"
     heartbeat_seconds = 0.2`,
  );
  const flags = ["--config", "platform.toml", "--listen", "127.0.0.1:0", "--operator-token", TOKEN];
  const url = await run(t, PLATFORM, ["serve", ...flags], { cwd: folder, log: "stderr" }).line(/http:\/\/[\d.:]+/);
  const operate = (method, path) =>
    fetch(`${url}/v1/${path}`, { method, headers: { authorization: `Bearer ${TOKEN}` } });
  const enter = async (url) => {
    globalThis.platform = new mecs.Platform(url);
    const { id, name } = await platform.guest("<i>Ada</i>");
    join(platform.quickJoin("meadow"));
    return { id, name, hero: await hero(), player: client.player };
  };

  const page = await testPage(t, browser, origin);
  const first = await page.evaluate(enter, url);
  assert.equal(first.name, "<i>Ada</i>");
  // By then the access token has expired.
  await page.waitForTimeout(2100);
  await page.reload();
  assert.deepEqual(await page.evaluate(enter, url), first);

  const [server] = (await (await operate("GET", "games/meadow/instances")).json()).items;
  await operate("POST", `instances/${server.id}/stop`);
  const moved = await page.evaluate(() =>
    until(() => statuses.length === 3).then(async () => [statuses, await hero()]),
  );
  assert.deepEqual(moved, [["playing", "reconnecting", "playing"], first.hero]);

  const other = await testPage(t, browser, origin);
  const seen = await other.evaluate(async (url) => {
    const platform = new mecs.Platform(url);
    await platform.signUp("grace", "a long password");
    await platform.logOut();
    const wrong = await platform.logIn("grace", "not that one").catch((error) => error.code);
    await platform.logIn("grace", "a long password");
    const { items } = await platform.matches("meadow", { open: true, mode: undefined });
    join(platform.join(items[0].id));
    await until(() => client.scene.entities(Owner).length === 2);
    const made = await platform.createMatch("meadow", { title: "Ours" });
    join(platform.quickJoin("absent"));
    return [wrong, made.title, (await ending())[0]];
  }, url);
  assert.deepEqual(seen, ["unauthenticated", "Ours", "refused"]);

  await operate("POST", `matches/${server.matches[0]}/end`);
  assert.match(String(await page.evaluate(() => ending())), /^ended,disconnected: /);

  const stranger = await testPage(t, browser);
  assert.match(await stranger.evaluate(enter, url).catch(String), /does not allow this page's origin/);
  const [{ address }] = (await (await operate("GET", "games/meadow/instances")).json()).items;
  const direct = await stranger.evaluate((address) => join({ address }) ?? ending(), `ws://${address}`);
  assert.deepEqual(direct, ["refused", "the server does not allow this page's origin"]);
});
