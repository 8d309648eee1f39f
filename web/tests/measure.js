// Measures a frame among 1,000 moving entities, and corrections in undisturbed play: `.ci/web measure`.

import { test } from "node:test";
import { gameServer, launch, testPage } from "./rig.js";

const FRAMES = 1200;

/** Plays in the page, and gives each frame's times in milliseconds. */
function play([count, sheep]) {
  const frames = [];
  return new Promise((resolve, reject) => {
    requestAnimationFrame(function frame() {
      const [start, turn] = [performance.now(), frames.length / 20];
      client.setInput(Controls, { walk: { x: Math.cos(turn), y: Math.sin(turn) }, throw: frames.length % 30 === 0 });
      client.update();
      const updated = performance.now();
      if (client.scene.interpolated(Position).length <= sheep) reject(new Error("not all are in sight"));
      frames.push({ update: updated - start, "update and read": performance.now() - start });
      if (frames.length < count) requestAnimationFrame(frame);
      else resolve({ frames, corrections: client.corrections });
    });
  });
}

for (const sheep of [0, 1000]) {
  test(`among ${sheep} moving entities`, async (t) => {
    const browser = await launch();
    const server = await gameServer(t, "meadow");
    await server.ask(`sheep ${sheep}`);
    const page = await testPage(t, browser);
    t.after(() => browser.close());
    await page.evaluate((address) => join({ address }) ?? hero(), server.address);
    await page.evaluate((sheep) => until(() => client.scene.entities(Wool).length === sheep), sheep);
    const warm = await page.evaluate(play, [120, sheep]);

    // Unlike the page's clock, the thread's does not run while another process has the core.
    const tools = await page.context().newCDPSession(page);
    await tools.send("Performance.enable", { timeDomain: "threadTicks" });
    const { frames, corrections } = await page.evaluate(play, [FRAMES, sheep]);
    const { metrics } = await tools.send("Performance.getMetrics");
    const seconds = metrics.find(({ name }) => name === "ScriptDuration").value;

    for (const part of Object.keys(frames[0])) {
      const times = frames.map((frame) => frame[part]).sort((a, b) => a - b);
      const at = (share) => times[Math.floor(share * FRAMES)].toFixed(2);
      t.diagnostic(`${part}: median ${at(0.5)} ms, 90% under ${at(0.9)} ms, 99% under ${at(0.99)} ms`);
    }
    t.diagnostic(`all scripts: ${((1000 * seconds) / FRAMES).toFixed(2)} ms of CPU a frame`);
    t.diagnostic(`${corrections - warm.corrections} corrections, after ${warm.corrections} in the warm-up`);
  });
}
