// The globals of a test's page.

import * as mecs from "mecs-web";
import * as meadow from "./meadow.g.ts";
import * as shapes from "./shapes.g.ts";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Starts `client`, and notes each of its statuses in `statuses`. */
function join(seating, { game = meadow, wasm = `/${game.schema.name}.wasm`, ...options } = {}) {
  const statuses = [];
  const onStatus = ({ status }) => statuses.at(-1) === status || statuses.push(status);
  const client = new mecs.Client(game.schema, wasm, seating, { onStatus, ...options });
  Object.assign(globalThis, { client, statuses });
}

/** Runs frames until `check`, which comes after each update, gives something. */
async function until(check) {
  for (const start = performance.now(); performance.now() - start < 60_000; await sleep(8)) {
    const isOver = !client.update();
    const found = check(isOver);
    if (found) return found;
    if (isOver) break;
  }
  throw new Error(`it never happened that ${check}; the client is ${client.status}: ${client.reason}`);
}

const hero = () => until(() => client.scene.entities(meadow.Purse)[0]);
const ending = () => until((isOver) => isOver && [client.status, client.reason]);

/** The message of what `call` throws. */
function thrown(call) {
  try {
    call();
  } catch (error) {
    return error.message;
  }
}

/** Sets `platform`. */
function usePlatform(url) {
  globalThis.platform = new mecs.Platform(url);
  return platform;
}

/** Asks until `check` gives something. */
async function eventually(check) {
  for (const start = performance.now(); performance.now() - start < 60_000; await sleep(200)) {
    const found = await check();
    if (found) return found;
  }
  throw new Error(`it never happened that ${check}`);
}

const waiting = () => eventually(async () => (await platform.queueStatus()).waiting);

/** The code and the message of a call that must fail. */
const refusal = (call) =>
  call.then(
    () => Promise.reject(new Error("the call succeeded")),
    (error) => [error.code, error.message],
  );

Object.assign(globalThis, meadow, { mecs, meadow, shapes, sleep, join, until, hero, ending, thrown });
Object.assign(globalThis, { usePlatform, eventually, waiting, refusal });
