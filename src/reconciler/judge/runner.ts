import { Checksum, type RowVisitor } from "../../core/checksum/checksum.js";
import type { RowEncoder } from "../../core/checksum/row-encoder.js";
import type { Counters } from "../../core/counters.js";
import { count } from "../../core/format.js";
import { remember } from "../../core/remember.js";
import { Inconclusive, type RunSummary } from "../../core/verdict.js";
import type { Rerun, Side, Variant } from "../../engines/engine.js";

export const BUCKETS = 1 << 14;

export const bucketOf = (hash: Int32Array): number => (hash[0] as number) & (BUCKETS - 1);

/** What is kept of one run. Its size does not depend on the result's. */
export interface Run {
  rows: number;
  checksum: string;
  order: string;
  counters: Counters;
  /** Sums of row hashes by bucket, which show where in two results to look for the rows that differ. */
  buckets: Int32Array;
}

export class Runner {
  private readonly first = new Map<string, Promise<Run>>();
  private readonly summaries = new Map<Side, RunSummary>();

  constructor(
    private readonly rerun: Rerun,
    private readonly maxRows: number,
  ) {}

  /** The first run of this side and variant, made on demand. */
  once(side: Side, variant: Variant): Promise<Run> {
    return remember(this.first, `${side} ${variant}`, () => this.again(side, variant));
  }

  async again(side: Side, variant: Variant, visit?: RowVisitor, encoder?: RowEncoder): Promise<Run> {
    const checksum = new Checksum(encoder);
    const buckets = new Int32Array(BUCKETS);
    const visitRow: RowVisitor = (hash, batch, row) => {
      buckets[bucketOf(hash)] = (buckets[bucketOf(hash)] as number) + (hash[1] as number);
      visit?.(hash, batch, row);
    };
    let digested: number | undefined;
    const counters = await this.rerun.run(side, variant, (batch) => {
      digested = batch.standsFor;
      checksum.add(batch, digested === undefined ? visitRow : undefined);
      if (checksum.rows <= this.maxRows) return;
      throw new Inconclusive("over_budget", `The result is longer than budget.rows, ${count(this.maxRows, "row")}.`);
    });
    const run = { rows: digested ?? checksum.rows, checksum: checksum.value, order: checksum.order, counters, buckets };
    if (variant === "as_written" && !this.summaries.has(side)) this.summaries.set(side, summarise(run));
    return run;
  }

  /** Of the first run of the query as written, if it finished. */
  summary(side: Side): RunSummary | null {
    return this.summaries.get(side) ?? null;
  }
}

function summarise({ rows, checksum, counters }: Run): RunSummary {
  const { groupsConsidered = null, groupsRead = null, bytesOpened = null } = counters;
  return { rows, checksum, groups_considered: groupsConsidered, groups_read: groupsRead, bytes_opened: bytesOpened };
}
