import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

const environment = (env) => ({ ...process.env, DATABASE_URL: "", PRUNEWATCH_TOKEN: "", ...env });

export function cli(args, { env = {}, cwd = undefined } = {}) {
  return new Promise((resolve) => {
    execFile(process.execPath, [MAIN, ...args], { env: environment(env), cwd }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

export function storeOptions(location) {
  return location.url ? { args: [], env: { DATABASE_URL: location.url } } : { args: ["--data-dir", location.folder] };
}

/** `prunewatch serve` as a process of its own, on a free port. */
export async function serve(location, ...extra) {
  const { args, env } = storeOptions(location);
  const child = spawn(process.execPath, [MAIN, "serve", "--port", "0", ...args, ...extra], {
    env: environment(env),
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const log = [];
  const lines = createInterface(child.stdout).on("line", (line) => log.push(line));
  const [first] = await Promise.race([once(lines, "line"), exited]);
  const stop = async (signal = "SIGTERM") => {
    child.kill(signal);
    return (await exited)[0];
  };
  const { url, grpcUrl } = JSON.parse(first);
  return { url, grpcUrl, pid: child.pid, log, stop };
}
