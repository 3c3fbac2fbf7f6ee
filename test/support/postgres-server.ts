import { execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { freePort } from "./ports.js";

const DEBIAN = "/usr/lib/postgresql";

export function findPrograms() {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];
  const folder = [...process.env.PATH.split(delimiter), ...debian].find((path) =>
    ["initdb", "pg_basebackup"].every((name) => existsSync(join(path, name))),
  );
  if (!folder)
    throw new Error("npm run test:services needs PostgreSQL. Install it, as with: apt-get install postgresql");
  return folder;
}

/** A real Postgres of our own, on loopback: a new one, or a standby of the one at `replicaOf`. */
export async function startPostgres({ replicaOf = undefined } = {}) {
  const programs = findPrograms();
  const folder = mkdtempSync(join(tmpdir(), "prunewatch-postgres-"));
  const idOfNobody = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  // Postgres refuses to run as root.
  const user = process.getuid() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const run = (program, ...options) =>
    execFileSync(join(programs, program), ["-D", join(folder, "data"), ...options], { ...user, cwd: folder });

  const port = await freePort();
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=`;
  const start = () => run("pg_ctl", "start", "--wait", "-l", join(folder, "log"), "-o", settings);
  const stop = () => run("pg_ctl", "stop", "--wait", "-m", "immediate");
  if (replicaOf) run("pg_basebackup", "-d", replicaOf, "--write-recovery-conf", "--checkpoint=fast", "--no-sync");
  else run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync");
  start();
  const remove = () => {
    stop();
    rmSync(folder, { recursive: true, force: true });
  };
  return { url: `postgres://postgres@127.0.0.1:${port}/postgres`, user, start, stop, remove };
}

export default async function setup({ provide }) {
  const { url, remove } = await startPostgres();
  provide("postgresUrl", url);
  return remove;
}
