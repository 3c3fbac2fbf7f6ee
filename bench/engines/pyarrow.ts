import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { installed } from "../../test/support/installed.js";
import { eventsTable } from "../events-table.js";
import type { Contender } from "./contender.js";

/** Makes both reads for each line that it is sent. */
const BARE = `
import sys, pyarrow as pa, pyarrow.dataset as ds
pa.set_cpu_count(1)
wanted = (ds.field("id") >= 2000000) & (ds.field("id") < 2001000)
for _ in sys.stdin:
    events = ds.dataset(sys.argv[1], partitioning="hive")
    events.to_table(["id", "tenant"], wanted)
    events.to_table(["id", "tenant"]).filter(wanted)
    print(flush=True)`;

export async function pyarrow(scratch: string): Promise<Contender> {
  const python = installed("python/bin/python");
  const events = join(scratch, "pyarrow");
  (await eventsTable(events, 10_000_000)).instance.closeSync();
  const child = spawn(python, ["-c", BARE, events], { stdio: ["pipe", "pipe", "inherit"] });
  return {
    source: { engine: "pyarrow", python, tables: { events } },
    sql: JSON.stringify({
      table: "events",
      columns: ["id", "tenant"],
      filters: [
        ["id", ">=", 2_000_000],
        ["id", "<", 2_001_000],
      ],
    }),
    bare: () => Promise.all([once(child.stdout, "data"), child.stdin.write("\n")]),
    stop: () => child.stdin.end(),
  };
}
