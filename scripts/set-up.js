// Lets `npm start` and `npm test` work on a fresh clone: installs when the lockfile is newer than the install, then builds.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  execSync("npm ci --global=false --include=dev --ignore-scripts", { stdio: ["ignore", process.stderr, "inherit"] });
}
await import("./build.js");
