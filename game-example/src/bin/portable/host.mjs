// Runs main.rs as WebAssembly: node host.mjs portable.wasm < content
import { readFileSync } from "node:fs";

const input = readFileSync(0).values();
const host = {
  read_byte: () => input.next().value ?? -1,
  print_hash: (hash) => console.log(`hash ${BigInt.asUintN(64, hash).toString(16).padStart(16, "0")}`),
};
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), { host });
process.exitCode = instance.exports.main();
