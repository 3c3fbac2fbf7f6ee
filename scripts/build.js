import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";
import { build } from "rolldown";

const BROWSER = "dashboards/console/browser";

/** The console needs one bundle of each, and as dependencies they would bring 40 packages. */
const LIBRARIES = [
  ["d3", "d3", "d3.min.js"],
  ["plot", "@observablehq/plot", "plot.umd.min.js"],
];

rmSync("dist", { recursive: true, force: true });
const { status } = spawnSync(`tsc && tsc -p src/${BROWSER}`, { stdio: "inherit", shell: true });
if (status !== 0) process.exit(status ?? 1);
cpSync(`src/${BROWSER}`, `dist/${BROWSER}`, { recursive: true, filter: (path) => !/\.(ts|json)$/.test(path) });
cpSync("src/engines/pyarrow/bridge.py", "dist/engines/pyarrow/bridge.py");
for (const [name, folder, bundle] of LIBRARIES) {
  cpSync(`node_modules/${folder}/dist/${bundle}`, `dist/libraries/${name}.js`);
  cpSync(`node_modules/${folder}/LICENSE`, `dist/libraries/${name}.LICENSE`);
}
chmodSync("dist/cli/main.js", 0o755);

// Loading its modules one by one, on each thread, took a tenth of an audit's time. Only plain data leaves these two.
// esbuild would turn each `const` into a `var`, which V8 does not fold into the decoders' loops.
const BUNDLED = ["cli/commands/audit", "metadata/jobs/worker"];
await build({
  input: Object.fromEntries(BUNDLED.map((name) => [name, `./dist/${name}.js`])),
  external: /^[^./]/,
  platform: "node",
  output: { dir: "dist", chunkFileNames: "bundled/[name].js" },
});
