// npm cannot install one folder of a git repository. This copies `mecs-web` from the checkout that cargo
// has made, so the package and the crates are always of one revision.

import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";

const { packages } = JSON.parse(execFileSync("cargo", ["metadata", "--format-version=1"], { maxBuffer: 2 ** 28 }));
const net = packages.find((it) => it.name === "mecs-net");
rmSync("../target/mecs-web", { recursive: true, force: true });
cpSync(join(net.manifest_path, "../../web"), "../target/mecs-web", { recursive: true });
