// Chromium, servers and pages for the tests. `.ci/web` builds what they run, and names its folders.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { transformWithOxc } from "vite";

export const root = fileURLToPath(new URL("../..", import.meta.url));
const { CHROMIUM, MECS_PROGRAMS, MECS_WASM } = process.env;
export const SERVER = `${MECS_PROGRAMS}/examples/web-server`;
const OPERATOR_TOKEN = "an-operator-token-of-some-length";

export function launch() {
  return chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

/** A tab for one test, which fails if the page throws. */
export async function newPage(t, browser, options) {
  const page = await browser.newPage(options);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error)).setDefaultTimeout(60_000);
  t.after(async () => {
    await page.close();
    if (errors.length > 0) throw errors[0];
  });
  return page;
}

/** A process that ends with the test. `line` waits for output that matches. */
export function run(t, program, programArguments, { log = "stdout", ...options } = {}) {
  const stdio = log === "stdout" ? ["pipe", "pipe", "inherit"] : ["pipe", "inherit", "pipe"];
  const child = spawn(program, programArguments, { stdio, ...options });
  const closed = once(child, "close");
  const stop = (signal = "SIGTERM") => {
    if (child.exitCode === null && child.signalCode === null)
      process.kill(options.detached ? -child.pid : child.pid, signal);
    return closed;
  };
  t.after(() => stop());
  const lines = createInterface(child[log])[Symbol.asyncIterator]();
  async function line(pattern = /.*/) {
    for (let next = await lines.next(); !next.done; next = await lines.next()) {
      const found = next.value.match(pattern);
      if (found) return found[1] ?? found[0];
    }
    throw new Error(`${program} ended before it printed ${pattern}`);
  }
  return { child, line, stop };
}

/** A game server of `tests/web`. `ask` gives it a command. */
export async function gameServer(t, mode) {
  const { child, line, stop } = run(t, SERVER, [mode]);
  const ask = (command) => {
    child.stdin.write(`${command}\n`);
    return line();
  };
  return { address: await line(), ask, stop };
}

/** A platform for the pages of `origin`, with `more` lines after those of its game. `operate` calls it as the operator. */
export async function platformServer(t, origin, more = "", files = {}) {
  const folder = await mkdtemp(`${tmpdir()}/mecs-web-`);
  const config = `browsers.origins = ["${origin}"]
    logins.access_seconds = 2
    [game.meadow]
    command = [${JSON.stringify(SERVER)}, "instance"]
    web_address = "ws://{host}:{port}"
    heartbeat_seconds = 0.2
    ${more}`;
  for (const [name, text] of Object.entries({ ...files, config })) await writeFile(`${folder}/${name}`, text);
  const flags = ["--config", "config", "--listen", "127.0.0.1:0", "--operator-token", OPERATOR_TOKEN];
  const { line } = run(t, `${MECS_PROGRAMS}/mecs-platform`, ["serve", ...flags], { cwd: folder, log: "stderr" });
  t.after(() => rm(folder, { recursive: true }));
  const url = await line(/http:\/\/[\d.:]+/);
  async function operate(method, path, body) {
    const headers = { authorization: `Bearer ${OPERATOR_TOKEN}`, "content-type": "application/json" };
    const response = await fetch(`${url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text && JSON.parse(text);
  }
  return { url, operate };
}

/** A network between a page and a server, which can be cut. */
export async function relay(t, address) {
  const sockets = new Set();
  const wire = { isUp: true, cut: () => sockets.forEach((socket) => void socket.destroy()) };
  const server = createTcpServer({ noDelay: true }, (near) => {
    if (!wire.isUp) return near.destroy();
    const far = connect({ host: "127.0.0.1", port: new URL(address).port, noDelay: true });
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    wire.cut();
    server.close();
  });
  return Object.assign(wire, { address: `ws://127.0.0.1:${server.address().port}` });
}

const PAGE = `<!doctype html><link rel="icon" href="data:,">
<script type="importmap">{ "imports": { "mecs-web": "/dist/index.js" } }</script>
<script type="module" src="/tests/page.js"></script>`;

/** Serves `page.js` with the compiled package, the generated types and the wasm. Gives its origin. */
export async function site(t) {
  const server = createServer(async ({ url }, response) => {
    const send = (type, body) => response.setHeader("content-type", type).end(body);
    try {
      if (url.split("?")[0] === "/") return send("text/html", PAGE);
      if (url.endsWith(".wasm")) return send("application/wasm", await readFile(MECS_WASM + url));
      const text = await readFile(`${root}web${url}`, "utf8");
      send(
        "text/javascript",
        url.endsWith(".ts") ? (await transformWithOxc(text, url, { tsconfig: false })).code : text,
      );
    } catch (error) {
      response.writeHead(404).end(String(error));
    }
  });
  // With these, a page's clock has microseconds.
  server.prependListener("request", (_, response) => {
    response.setHeader("cross-origin-opener-policy", "same-origin");
    response.setHeader("cross-origin-embedder-policy", "require-corp");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A tab with the globals of `page.js`. */
export async function testPage(t, browser, origin) {
  const page = await newPage(t, browser);
  await page.goto(origin ?? (await site(t)));
  return page;
}
