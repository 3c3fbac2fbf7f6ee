import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { beforeAll, test, vi } from "vitest";
import { installed } from "../support/installed.js";
import { scratchFolders } from "../support/scratch.js";

const run = promisify(execFile);
const newFolder = scratchFolders();
const NODES = { "this Node": process.execPath, "the newest LTS": installed("node/bin/node") };
const NOBODY = { uid: 65534, gid: 65534 };
const QUERY = "SELECT sum(total) FROM orders WHERE day = DATE '2027-01-15'";

const TYPED_APP = `
  import { DuckDBConnection } from "@duckdb/node-api";
  import { type ClientOptions, instrumentDuckDB } from "prunewatch/client";
  const options: ClientOptions = { source: "lake" };
  export const db: Promise<DuckDBConnection> = DuckDBConnection.create().then((made) => instrumentDuckDB(made, options));
  // @ts-expect-error: the types are real, and not \`any\`.
  export const wrong: ClientOptions = { source: 1 };`;

const specs = {};

beforeAll(async () => {
  const [repository, clone] = [newFolder("repository"), newFolder("clone")];
  chmodSync(dirname(clone), 0o755);
  const git = (...args) => run("git", ["--git-dir", repository, "--work-tree", ".", ...args]);
  await run("git", ["init", "--bare", repository]);
  await git("add", "--all");
  await git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "The tree as it is");
  await run("git", ["clone", repository, clone]);
  const { stdout } = await run("npm", ["pack", "--silent"], { cwd: clone, env: npmEnvironment(process.execPath) });
  specs.tarball = join(clone, stdout.trim());
  specs.git = `git+${pathToFileURL(repository)}`;
});

/** `npm run` points npm at this checkout, and puts the checkout's compiler on the PATH. The registry's settings stay. */
function npmEnvironment(node) {
  const kept = Object.entries(process.env).filter(([name]) => !/^npm_(package_|config_(local_)?prefix)/.test(name));
  const path = process.env.PATH.split(delimiter).filter((folder) => !folder.includes("node_modules"));
  const PATH = [dirname(node), ...path].join(delimiter);
  return { ...Object.fromEntries(kept), PATH, npm_config_prefer_offline: "true", npm_config_audit: "false" };
}

/** Root can write anywhere. It hands over to `nobody`, unless Node lies in a folder that only root may enter. */
function ordinaryUser(node) {
  const home = newFolder("Zoë's home ");
  chmodSync(home, 0o777);
  const user = process.getuid() === 0 && spawnSync(node, ["--version"], NOBODY).status === 0 ? NOBODY : {};
  return { ...user, cwd: home, env: { HOME: home, PATH: [dirname(node), "/usr/bin", "/bin"].join(delimiter) } };
}

test.concurrent.for([
  ["tarball", "in a project", "this Node"],
  ["git", "globally", "this Node"],
  ["git", "in a project", "the newest LTS"],
  ["tarball", "globally", "the newest LTS"],
])("installed from %s %s, it works on %s", async ([from, where, version], { expect, onTestFinished }) => {
  const node = NODES[version];
  const prefix = newFolder("an install ");
  chmodSync(prefix, 0o755);
  const isGlobal = where === "globally";
  if (!isGlobal) writeFileSync(join(prefix, "package.json"), '{ "type": "module" }');
  const flags = isGlobal ? ["--global", "--prefix", prefix] : [];
  await run("npm", ["install", ...flags, specs[from]], { cwd: prefix, env: npmEnvironment(node) });
  const command = join(prefix, isGlobal ? "bin" : "node_modules/.bin", "prunewatch");
  const examples = join(prefix, isGlobal ? "lib" : "", "node_modules/prunewatch/examples");
  expect(existsSync(command)).toBe(true);

  const user = ordinaryUser(node);
  const quietly = async (program, ...args) => {
    const { stdout, stderr } = await run(program, args, user);
    expect(stderr).not.toMatch(/warning|error/i);
    return stdout;
  };
  expect(await quietly(command, "demo", "--once")).toContain("mismatch");
  await quietly(node, join(examples, "write-orders.js"));
  expect(await quietly(command, "audit", "./orders")).toContain("sound");
  expect(await quietly(command, "check", "--table", "orders=./orders", QUERY)).toMatch(/^match/);

  cpSync(join(examples, "prunewatch.yaml"), join(user.cwd, "prunewatch.yaml"));
  const service = spawn(command, ["serve", "--port", "0"], { ...user, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(service, "exit");
  onTestFinished(async () => void (service.kill() && (await exited)));
  const { url } = JSON.parse((await once(createInterface(service.stdout), "line"))[0]);
  user.env.PRUNEWATCH_URL = url;
  await quietly(node, join(examples, "app.js"));
  const verdicts = async () => JSON.parse(await quietly(command, "status", "--json")).verdicts;
  await vi.waitUntil(async () => (await verdicts()).match === 1, { timeout: 60_000, interval: 500 });

  const page = await (await fetch(url)).text();
  const assets = [...page.matchAll(/"(\/assets\/[^"]+)"/g)].map(([, path]) => path);
  expect(assets).toEqual(expect.arrayContaining(["/assets/plot.js", expect.stringMatching(/\.css$/)]));
  for (const path of [...assets, "/runbook"]) expect((await fetch(url + path)).status, path).toBe(200);

  if (isGlobal) return;
  for (const file of ["app.mts", "app.cts"]) writeFileSync(join(prefix, file), TYPED_APP);
  const strictly = ["--strict", "--module", "nodenext", "--types", "node", "app.mts", "app.cts"];
  await run(resolve("node_modules/.bin/tsc"), strictly, { cwd: prefix });
  for (const file of ["app.mjs", "app.cjs"]) await quietly(node, join(prefix, file));
});
