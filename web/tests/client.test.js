// The package in Chromium, against native servers.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { gameServer, launch, relay, testPage } from "./rig.js";

const browser = await launch();
after(() => browser.close());

async function joined(t, address, options) {
  const page = await testPage(t, browser);
  await page.evaluate(([address, options]) => join({ address }, options), [address, options]);
  return { page, hero: await page.evaluate(() => hero()), player: await page.evaluate(() => client.player) };
}

test("input is predicted, and a tap gives one spawn and one message", async (t) => {
  const server = await gameServer(t, "meadow");
  const { page, hero } = await joined(t, server.address, { conditions: { latencySeconds: 0.05 } });
  const seen = await page.evaluate(async (hero) => {
    const x = (world) => world.get(Position, hero).value.x;
    const walk = (x) => client.setInput(Controls, { walk: { x, y: 0 }, throw: false });
    await until(() => walk(1) || x(client.scene) > 0);
    const isAhead = x(client.scene) > x(client.replica) && client.predictedTick > client.interpolatedTick;
    await until(() => walk(1) || x(client.replica) > 2);

    const [stones, throws] = [[], []];
    let confirmed;
    client.setInput(Controls, Controls.create({ throw: true }));
    await until(() => {
      walk(0);
      stones.push(...client.scene.added(Flight));
      throws.push(...client.scene.messages(Thrown));
      confirmed ??= client.serverEntity(stones[0] ?? 0n);
      return confirmed && !client.scene.isAlive(stones[0]) && !client.replica.isAlive(confirmed);
    });
    return { isAhead, stones: stones.length, throws };
  }, hero);
  assert.deepEqual(seen, { isAhead: true, stones: 1, throws: [{ by: 1 }] });

  assert.ok((await page.evaluate(() => client.roundTripSeconds)) >= 0.09);

  const audit = page.evaluate(() => until(() => client.audit().find((line) => line.includes("is Vec2(40"))));
  await server.ask(`put ${hero} 40`);
  assert.match(await audit, /`Position.value`.*`Walk`/);
  assert.ok((await page.evaluate(() => client.corrections)) > 0);
});

test("a browser shares a match with a UDP client, and gets only what it may see", async (t) => {
  const server = await gameServer(t, "meadow");
  const { page, hero } = await joined(t, server.address);
  const text = "\ufeff<b>é😀</b>";
  const native = Number(await server.ask(`native ${text}`));
  assert.deepEqual(await page.evaluate(() => until(() => client.replica.messages(Said)[0])), { by: native, text });
  const [other, purses] = await page.evaluate(async (native) => {
    const [other] = await until(() => client.scene.entries(Owner).find(([, it]) => it.player === native));
    return [other, client.replica.entries(Purse)];
  }, native);
  assert.deepEqual(purses, [[hero, { coins: 2n ** 64n - 1n }]]);

  await server.ask(`put ${other} 500`);
  assert.equal(await page.evaluate(() => until(() => client.scene.hidden()[0])), other);
  assert.equal(await page.evaluate((other) => client.replica.has(Position, other), other), false);
  await server.ask(`put ${other} 5`);
  assert.equal(await page.evaluate(() => until(() => client.scene.spawned()[0])), other);
  assert.deepEqual(await page.evaluate(() => until(() => client.checkHash() !== undefined && [client.checkHash()])), [
    true,
  ]);
});

test("values and lists survive the growth of the wasm's memory", async (t) => {
  const server = await gameServer(t, "meadow");
  const { page } = await joined(t, server.address);
  await page.evaluate(() => Object.assign(globalThis, { kept: client.scene.entries(Purse) }) && null);
  // Their handles alone outgrow the first buffer.
  await server.ask("sheep 9000");
  const seen = await page.evaluate(async () => {
    await until(() => client.scene.entities(Wool).length === 9000);
    const shades = client.scene.entries(Wool).reduce((sum, [, { shade }]) => sum + shade, 0);
    const isAsAlone = ([entity, { value }]) => value.x === client.scene.interpolate(Position, entity).value.x;
    return [shades, client.scene.interpolated(Position).filter(isAsAlone).length, kept[0][1].coins];
  });
  assert.deepEqual(seen, [35 * 32640 + 780, 9001, 2n ** 64n - 1n]);
});

test("a hidden tab keeps its seat past the time-out, and catches up", async (t) => {
  const server = await gameServer(t, "meadow");
  const page = await testPage(t, browser);
  // Headless Chromium hides no tab. A hidden one has no frames, and its timers may wait for a minute.
  await page.evaluate((address) => {
    globalThis.setInterval = () => 0;
    join({ address });
    return hero();
  }, server.address);
  await server.ask("native missed");
  const [statuses, ticks, said] = await page.evaluate(async () => {
    const before = client.now;
    await sleep(12_000);
    client.update();
    return [statuses, client.now - before, client.replica.messages(Said)];
  });
  assert.deepEqual([statuses, said], [["playing"], [{ by: 2, text: "missed" }]]);
  assert.ok(ticks > 60n, `${ticks}`);
});

test("a reload and a lost connection keep the seat, and leaving gives it up", async (t) => {
  const server = await gameServer(t, "meadow");
  await server.ask("sheep 2");
  const wire = await relay(t, server.address);
  const { page, hero, player } = await joined(t, wire.address);
  await page.reload();
  await page.evaluate((address) => join({ address }), wire.address);
  assert.deepEqual(await page.evaluate(async () => [await hero(), client.player]), [hero, player]);
  assert.equal(await page.evaluate(() => sessionStorage.length), 0, "a duplicated tab would take the seat");

  const [gone] = await page.evaluate(() => client.scene.entities(Wool));
  wire.isUp = false;
  wire.cut();
  const away = await page.evaluate(async () => {
    await until(() => client.reason?.startsWith("cannot reach"));
    return [client.status, client.scene.entities().length, client.send(Say, { text: "" })];
  });
  assert.deepEqual(away, ["reconnecting", 3, undefined]);
  await server.ask(`despawn ${gone}`);
  await server.ask("sheep 1");
  wire.isUp = true;
  const back = await page.evaluate(async () => {
    const { scene } = client;
    await until(() => client.status === "playing");
    return [client.player, statuses, scene.despawned(), scene.spawned().length, scene.changed(Wool).length];
  });
  assert.deepEqual(back, [player, ["playing", "reconnecting", "playing"], [gone], 1, 1]);

  assert.equal(await server.ask("seats"), "1");
  await page.evaluate(() => client.leave());
  // That is far sooner than the seat of a client that only went away.
  for (let tries = 0; (await server.ask("seats")) !== "0"; tries++) {
    assert.ok(tries < 200, "the seat is still held");
    await page.waitForTimeout(100);
  }
});

test("a ticket admits once, and a function gets a new one for each connection", async (t) => {
  const server = await gameServer(t, "tickets");
  const wire = await relay(t, server.address);
  const page = await testPage(t, browser);
  const tickets = [await server.ask("ticket ada"), await server.ask("ticket ada")];
  const seats = tickets.map((ticket) => ({ address: wire.address, ticket }));
  const first = await page.evaluate((seats) => join(async () => seats.shift()) ?? hero(), seats);
  wire.cut();
  assert.equal(await page.evaluate(() => until(() => statuses.length === 3).then(hero)), first);

  for (const [ticket, status, reason] of [
    [tickets[0], "refused", /already been used/],
    [undefined, "refused", /requires a ticket/],
    ["nonsense", "ended", /ticket/],
  ]) {
    const ending = await page.evaluate((seat) => join(seat) ?? ending(), { address: wire.address, ticket });
    assert.equal(ending[0], status);
    assert.match(ending[1], reason);
  }
});

test("each way to fail has a status and words", async (t) => {
  const server = await gameServer(t, "meadow");
  const { address } = server;
  const { page, player } = await joined(t, address);
  await server.ask(`kick ${player}`);
  assert.deepEqual(await page.evaluate(() => ending()), ["ended", "disconnected: <b>out</b>"]);
  assert.equal(await page.evaluate(() => client.ready().catch((error) => error.name)), "MecsError");

  const down = Object.assign(await relay(t, address), { isUp: false });
  for (const [seat, options, expected] of [
    [{ address, match: "other" }, {}, /^refused,.*no match is called "other"/],
    [{ address }, { game: "shapes" }, /^refused,the server's schema differs/],
    [{ address }, { wasm: "/shapes.wasm" }, /^ended,.*build both from one schema/],
    [{ address }, { wasm: "/absent.wasm" }, /^ended,cannot load \/absent.wasm: HTTP 404/],
    [{ address }, { conditions: { loss: 2 } }, /^ended,the loss is 2/],
    [{ address: down.address }, { patienceSeconds: 0.5 }, /^ended,cannot reach ws:/],
  ]) {
    const attempt = ([seat, options]) => join(seat, { ...options, game: globalThis[options.game] }) ?? ending();
    assert.match(String(await page.evaluate(attempt, [seat, options])), expected);
  }

  const watching = await page.evaluate(async (address) => {
    join({ address, spectator: true });
    await client.ready();
    return [client.player, client.send(Say, { text: "" }), thrown(() => client.setInput(Controls, Controls.create()))];
  }, address);
  assert.deepEqual(watching, [undefined, undefined, "a spectator cannot send inputs"]);

  // The server would panic too, so this input never reaches it.
  const panicked = await page.evaluate(async (address) => {
    join({ address });
    await hero();
    WebSocket.prototype.send = () => {};
    await until(() => client.setInput(Controls, { walk: { x: 13, y: 0 }, throw: false }) ?? client.status === "ended");
    return [client.reason, client.scene.entities()];
  }, address);
  assert.match(panicked[0], /Rust code panicked at .*systems.rs.*\nan unlucky step/);
  assert.deepEqual(panicked[1], []);
});
