// Makes a fresh clone ready: installs when the lockfile is newer than the install, then builds.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { undoGlobalLink } from "./undo-global-link.js";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

undoGlobalLink();
if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  execSync("npm ci --global=false --include=dev --ignore-scripts", { stdio: ["ignore", process.stderr, "inherit"] });
}
await import("./build.js");
