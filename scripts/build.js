import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";

const BROWSER = "dashboards/console/browser";

rmSync("dist", { recursive: true, force: true });
const { status } = spawnSync(`tsc && tsc -p src/${BROWSER}`, { stdio: "inherit", shell: true });
if (status !== 0) process.exit(status ?? 1);
cpSync(`src/${BROWSER}`, `dist/${BROWSER}`, { recursive: true, filter: (path) => !/\.(ts|json)$/.test(path) });
cpSync("src/engines/pyarrow/bridge.py", "dist/engines/pyarrow/bridge.py");
chmodSync("dist/cli/main.js", 0o755);
