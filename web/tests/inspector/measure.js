// Times a page in Chromium: `node measure.js COMMAND...`, where the command prints an inspector's address.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { launch } from "../rig.js";

const [command = "", ...flags] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1600, height: 900 } });
const began = performance.now();
const inspector = spawn(command, flags, { stdio: ["ignore", "pipe", "inherit"] });
try {
  const [printed] = await once(inspector.stdout, "data");
  await page.goto(String(printed).replace(/^.*(?=http)/, ""), { waitUntil: "commit" });
  await page.waitForFunction(() => document.querySelector("#app[data-busy=false] #rows .entity"));
  console.log(`from the command to the first screen: ${(performance.now() - began).toFixed(0)} ms`);

  const times = await page.evaluate(async () => {
    const end = Number(document.querySelector("[role=slider]")?.ariaValueMax ?? 0);
    const times = [];
    for (let seek = 1; end > 0 && seek <= 50; seek++) {
      const began = performance.now();
      location.hash = `tick=${(seek * 22_247) % end}`;
      await new Promise((done) => addEventListener("hashchange", done, { once: true }));
      do await new Promise(requestAnimationFrame);
      while (document.getElementById("app")?.dataset.busy !== "false");
      times.push(performance.now() - began);
    }
    return times.sort((a, b) => a - b).map(Math.round);
  });
  if (times.length > 0) console.log(`from a seek to its screen: median ${times[25]} ms, worst ${times[49]} ms`);
} finally {
  inspector.kill();
  await browser.close();
}
