// Runs wasm.rs: node wasm.mjs MODULE SAVE TICKS
import { readFileSync } from "node:fs";

const [modulePath, savePath, ticks] = process.argv.slice(2);
const save = readFileSync(savePath).values();
const host = { read_byte: () => save.next().value ?? -1 };
const { instance } = await WebAssembly.instantiate(readFileSync(modulePath), { host });
const hash = BigInt.asUintN(64, instance.exports.simulate(Number(ticks)));
console.log(`hash ${hash.toString(16).padStart(16, "0")}`);
