// A Vite plugin for a game's page. It builds the game's crate as `game.wasm`. In development it also
// runs the game's server, and passes the WebSocket at `/play` on to that.
//
// It is JavaScript so that Node can load it from a checkout. `tsc` checks it all the same.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const SOURCE = fileURLToPath(new URL("src/index.ts", import.meta.url));
const WASM = "game.wasm";
const TARGET = "wasm32-unknown-unknown";

/**
 * @typedef {object} Options
 * @property {string} [crate] The folder of the game's `Cargo.toml`, from the page's. By default the one above.
 * @property {string[]} [features] The features of both builds, in place of the default ones.
 * @property {string[]} [server] The arguments of the crate's program, which must print its `ws://` address.
 */

/**
 * Vite loads its configuration again after an edit, and the server outlives that.
 * @type {Promise<string> | undefined}
 */
let served;

/**
 * @param {Options} [options]
 * @returns {import("vite").Plugin}
 */
export default function mecs({ crate = "..", features, server = [] } = {}) {
  const flags = features ? ["--no-default-features", `--features=${features}`] : [];
  let wasm = "";
  return {
    name: "mecs",
    async config({ root = "." }, { command, isPreview }) {
      const folder = resolve(root, crate);
      if (!isPreview) wasm = await buildWasm(folder, flags);
      // From its source, the package needs no build of its own in a checkout of MECS.
      const common = { resolve: { alias: [{ find: /^mecs-web$/, replacement: SOURCE }] } };
      if (command === "build") return { ...common, base: "./" };
      served ??= serve(folder, flags, server);
      return {
        ...common,
        clearScreen: false,
        server: { proxy: { "^/play$": { target: await served, ws: true, xfwd: true } } },
      };
    },
    configureServer({ middlewares }) {
      middlewares.use(`/${WASM}`, (_request, response, next) => {
        readFile(wasm).then((bytes) => response.setHeader("content-type", "application/wasm").end(bytes), next);
      });
    },
    async generateBundle() {
      this.emitFile({ type: "asset", fileName: WASM, source: await readFile(wasm) });
    },
  };
}

/**
 * @param {string} folder
 * @param {string[]} flags
 */
async function buildWasm(folder, flags) {
  const command = ["rustc", "--lib", "--crate-type=cdylib", "--profile=web", `--target=${TARGET}`, ...flags];
  const files = (await cargo(folder, command)).flatMap((message) => message.filenames ?? []);
  return files.filter((file) => file.endsWith(".wasm")).at(-1);
}

/**
 * Starts the server for as long as this process lives, and gives its address.
 * @param {string} folder
 * @param {string[]} flags
 * @param {string[]} serverArguments
 * @returns {Promise<string>}
 */
async function serve(folder, flags, serverArguments) {
  const child = spawn("cargo", ["run", ...flags, "--", ...serverArguments], {
    cwd: folder,
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.once("exit", () => child.kill());
  return new Promise((found, failed) => {
    child
      .on("error", failed)
      .on("close", () => failed(new Error("the server stopped before it printed a ws:// address")));
    createInterface(child.stdout).on("line", (line) => {
      console.log(line);
      const address = line.match(/ws:\/\/\S+/)?.[0];
      if (address) found(address);
    });
  });
}

/**
 * Runs cargo, which prints its own progress and errors, and gives its messages.
 * @param {string} folder
 * @param {string[]} command
 */
async function cargo(folder, command) {
  const all = [...command, "--message-format=json-render-diagnostics"];
  const child = spawn("cargo", all, { cwd: folder, stdio: ["ignore", "pipe", "inherit"] });
  /** @type {string[]} */
  const lines = [];
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  const [status] = await once(child, "close");
  if (status !== 0)
    throw new Error(
      `\`cargo ${command.join(" ")}\` failed. It needs \`rustup target add ${TARGET}\`, and \`[profile.web]\``,
    );
  return lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
}
