import { closeSync, existsSync, fsyncSync, openSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";

// As shipped, PGlite never syncs: it starts Postgres with -F, and its file system has no fsync to call.
const START_PARAMS = [...PGlite.defaultStartParams.filter((flag) => flag !== "-F"), "-c", "wal_sync_method=fsync"];

type Options = Parameters<NodeFS["init"]>[1];

interface EmscriptenModule {
  NODEFS: { stream_ops: { fsync?(stream: { nfd: number }): number } };
}

class SyncingFS extends NodeFS {
  override async init(pglite: PGlite, options: Options): Promise<{ emscriptenOpts: Options }> {
    const { emscriptenOpts } = await super.init(pglite, options);
    emscriptenOpts.preRun?.push((module) => {
      (module as unknown as EmscriptenModule).NODEFS.stream_ops.fsync = ({ nfd }) => {
        fsyncSync(nfd);
        return 0;
      };
    });
    return { emscriptenOpts };
  }
}

/** A PGlite whose commits are on the disk when they return. */
export async function openDurablePglite(folder: string): Promise<PGlite> {
  if (!existsSync(folder)) await initialise(folder);
  return PGlite.create({ fs: new SyncingFS(folder), startParams: START_PARAMS });
}

/** The folder appears whole or not at all, so a first start that is killed can be repeated. */
async function initialise(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  await (await PGlite.create({ fs: new NodeFS(draft) })).close();
  for (const name of ["", ...readdirSync(draft, { recursive: true, encoding: "utf8" })]) sync(join(draft, name));
  renameSync(draft, folder);
  sync(dirname(folder));
}

function sync(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
