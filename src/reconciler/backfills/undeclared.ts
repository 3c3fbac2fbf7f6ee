import { addKnownFiles, forgetKnownFiles } from "../../store/backfills/files.js";
import { appendEntry, SERVICE } from "../../store/backfills/ledger.js";
import type { Listing } from "./child/list.js";
import type { Desk } from "./desk.js";
import { asStored } from "./table-file.js";

const FILES_NAMED = 1000;

/** Call it only while no backfill is open. A file counts once it is whole, so one that is still growing is an append. */
export async function noteUndeclared({ store, table, log }: Desk, { files }: Listing): Promise<void> {
  const paths = new Set(files.map(({ path }) => path));
  const summary = await store.transaction().execute(async (transaction) => {
    const gone = await forgetKnownFiles(transaction, table, "not in", files.map(asStored));
    await addKnownFiles(transaction, table, files.filter(({ state }) => state === "settled").map(asStored));
    if (gone.length === 0) return undefined;
    const changes = gone.map(({ path }) => ({
      path,
      change: paths.has(path) ? ("changed" as const) : ("removed" as const),
    }));
    const rewritten = changes.filter(({ change }) => change === "changed").length;
    const summary = { rewritten, removed: gone.length - rewritten };
    const evidence = { files: changes.sort((a, b) => (a.path < b.path ? -1 : 1)).slice(0, FILES_NAMED) };
    await appendEntry(transaction, { kind: "undeclared", ...table, backfill: null, actor: SERVICE, summary, evidence });
    return summary;
  });
  if (summary) log.warn({ source: table.source, table: table.table_name, ...summary }, "undeclared change");
}
