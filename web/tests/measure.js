// Measures a frame among 1,000 moving entities, and corrections in undisturbed play: `.ci/web measure`.

import { test } from "node:test";
import { gameServer, launch, testPage } from "./rig.js";

/** Plays for 20 s in the page, and gives each frame's times in milliseconds. */
async function play(sheep) {
  await hero();
  await until(() => client.scene.entities(Wool).length === sheep);
  const frames = [];
  for (let frame = -120; frame < 1200; frame++) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    client.setInput(Controls, { walk: { x: Math.cos(frame / 20), y: Math.sin(frame / 20) }, throw: frame % 30 === 0 });
    client.update();
    const updated = performance.now();
    const count = client.scene.interpolated(Position).length;
    if (count <= sheep) throw new Error(`only ${count} entities are in sight`);
    if (frame >= 0) frames.push({ update: updated - start, "and read": performance.now() - start });
  }
  return { frames, corrections: client.corrections };
}

for (const sheep of [0, 1000]) {
  test(`among ${sheep} moving entities`, async (t) => {
    const browser = await launch();
    const server = await gameServer(t, "meadow");
    await server.ask(`sheep ${sheep}`);
    const page = await testPage(t, browser);
    t.after(() => browser.close());
    await page.evaluate((address) => join({ address }), server.address);
    const { frames, corrections } = await page.evaluate(play, sheep);
    for (const part of ["update", "and read"]) {
      const times = frames.map((frame) => frame[part]).sort((a, b) => a - b);
      const at = (share) => times[Math.floor(share * times.length)].toFixed(3);
      t.diagnostic(`${part}: median ${at(0.5)} ms, 90% under ${at(0.9)} ms, 99% under ${at(0.99)} ms`);
    }
    t.diagnostic(`${corrections} corrections`);
  });
}
