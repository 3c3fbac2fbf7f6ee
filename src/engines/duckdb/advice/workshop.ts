import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Candidate } from "../../../core/advice.js";
import { Checksum } from "../../../core/checksum/checksum.js";
import { messageOf, UsageError } from "../../../core/errors.js";
import type { Replay } from "../../../core/replay.js";
import type { Source } from "../../../core/source.js";
import { Inconclusive } from "../../../core/verdict.js";
import { snapshotOf } from "../../../metadata/files/snapshot.js";
import { snapshotOfTables } from "../../../metadata/files/table-snapshot.js";
import { Footers } from "../../../metadata/layout/footers.js";
import type { Freedom, Side, Variant } from "../../engine.js";
import { open } from "../open.js";
import { Sandbox } from "../sandbox.js";
import { discardSandbox, interruptSandbox } from "../workbench.js";
import { copyStatement, type Original } from "./statement.js";

export interface Result {
  checksum: string;
  /** NaN for a query that is answered from the footers, since that leaves no profile. */
  bytes: number;
  /** The share of the files that partition pruning left. */
  shareOfFiles: number;
  /** Of a reference run. */
  freedom?: Freedom;
}

/** Writes copies of a table under the scratch folder, and runs untrusted queries on them as a rerun would. */
export class Workshop {
  private readonly snapshot: string;
  private copies = 0;

  constructor(
    private readonly source: Source,
    private readonly table: string,
    footers: Footers,
    private readonly scratch: string,
  ) {
    this.snapshot = footers.table.schema
      ? snapshotOfTables(new Map([[table, footers.table]]))
      : snapshotOf(footers.files);
  }

  /** Only prunewatch's own statement runs here, so this DuckDB is not locked. */
  async write(original: Original, candidate: Candidate): Promise<Footers> {
    const folder = join(this.scratch, `copy-${++this.copies}`);
    mkdirSync(folder);
    // Its memory would count beside the writer's.
    discardSandbox();
    const writer = await Sandbox.create(this.source.budget, this.scratch);
    try {
      await writer.connection.run(copyStatement(original, candidate, folder));
    } catch (error) {
      // The rest of the engine's message can quote the data.
      const [kind] = messageOf(error).split(":", 1);
      const hint = kind?.startsWith("Out of Memory") ? "Raise budget.memory, or lower --sample-rows." : "";
      throw new UsageError(`DuckDB cannot write a scratch copy of the table (${kind}). ${hint}`.trim());
    } finally {
      writer.close();
    }
    return Footers.read(folder);
  }

  discard({ table }: Footers): void {
    rmSync(table.root, { recursive: true });
  }

  /** Without a `copy`, on the table itself as it was listed. */
  async run(replay: Replay, copy: Footers | undefined, side: Side, variant: Variant = "as_written"): Promise<Result> {
    const { scratch, snapshot, table } = this;
    const { budget, tables } = this.source;
    const source = copy ? { ...this.source, tables: { ...tables, [table]: { path: copy.table.root } } } : this.source;
    const rerun = await open({ source, replay, scratch, snapshot });
    let isLate = false;
    const timer = setTimeout(() => {
      isLate = true;
      interruptSandbox();
    }, budget.seconds * 1000);
    try {
      // A query is settled by its result's columns, which a first run finds.
      if (variant !== "as_written") await rerun.run("pruned", "as_written", () => {});
      const checksum = new Checksum();
      const counters = await rerun.run(side, variant, (batch) => {
        checksum.add(batch);
        if (checksum.rows > budget.rows)
          throw new Inconclusive("over_budget", "The result is longer than budget.rows.");
      });
      const { bytesOpened: bytes = Number.NaN, partitionsRead = 1, partitionsConsidered = 1 } = counters;
      const shareOfFiles = partitionsRead / partitionsConsidered;
      const freedom = side === "reference" ? await rerun.freedom() : undefined;
      return { checksum: checksum.value, bytes, shareOfFiles, freedom };
    } catch (error) {
      throw isLate ? new Inconclusive("over_budget", "The query takes longer than budget.time.") : error;
    } finally {
      clearTimeout(timer);
      await rerun.close();
    }
  }
}
