import type { Advice, Measurement, RecordedQuery } from "../../../core/advice.js";
import type { Replay } from "../../../core/replay.js";
import { quoteIdentifier } from "../../../core/sql/quote.js";
import { Inconclusive } from "../../../core/verdict.js";
import type { Footers } from "../../../metadata/layout/footers.js";
import type { Side, Variant } from "../../engine.js";
import type { TrialQueries, TrialQuery } from "./trial-query.js";
import type { Result, Workshop } from "./workshop.js";

interface Trial {
  query: TrialQuery;
  /** With pruning off, on the rows that the candidates hold. */
  expected: Result;
  /** With pruning on, on the table itself. */
  now: Result;
}

/** The rows that the candidates are written from, when those are not the whole table. */
export interface Sample {
  copy: Footers;
  /** The table's rows for each of the sample's. */
  scale: number;
}

type Comparison = "same" | "changed" | "unchecked";

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** A workload that can be measured on one layout after another. */
export class Trials {
  readonly leftOut: Advice["left_out"] = [];
  private readonly shapes: { recorded: RecordedQuery; trials: Trial[] }[] = [];

  constructor(
    private readonly workshop: Workshop,
    private readonly table: string,
    private readonly sample: Sample | undefined,
    /** Whether the table still has the files that were copied, and no others. */
    private readonly isAsListed: () => Promise<boolean>,
  ) {}

  get queries(): Advice["queries"] {
    return this.shapes.map(({ recorded, trials }) => ({ ...describe(recorded), replays: trials.length }));
  }

  /** A shape is kept if any of its runs can be replayed. */
  async add(recorded: RecordedQuery, queries: TrialQueries): Promise<void> {
    let reason =
      recorded.replays.length === 0 ? "No run of it was sampled with its text." : "It does not read the table.";
    const leaveOut = (error: unknown): undefined => {
      reason = error instanceof Inconclusive ? error.message : "It could not be run.";
    };
    // In two passes, since each change of files takes a new sandbox.
    const runnable: Omit<Trial, "expected">[] = [];
    for (const replay of recorded.replays) {
      const query = await queries.prepare(replay).catch(leaveOut);
      const now = query && (await this.run(query, undefined, "pruned").catch(leaveOut));
      if (query && now) runnable.push({ query, now });
    }
    const trials: Trial[] = [];
    for (const trial of runnable) {
      const expected = await this.run(trial.query, this.sample?.copy, "reference").catch(leaveOut);
      if (expected) trials.push({ ...trial, expected });
    }
    if (trials.length > 0) this.shapes.push({ recorded, trials });
    else if (recorded.namesTable) this.leftOut.push({ ...describe(recorded), reason });
  }

  /** The share of the workload that filters on a column. */
  shareOf(column: string): number {
    const filters = ({ query }: Trial): number => Number(query.filtered.has(column.toLowerCase()));
    return this.weighted(this.shapes.map(({ trials }) => sum(trials.map(filters)) / trials.length));
  }

  /** Without a `copy`, of the table itself. */
  async measure(copy?: Footers): Promise<Measurement> {
    const footerBytes = await this.footerBytes(copy);
    const scale = (copy && this.sample?.scale) ?? 1;
    const bytes_by_query: number[] = [];
    const found: Record<Comparison, Set<string>> = { same: new Set(), changed: new Set(), unchecked: new Set() };
    for (const { recorded, trials } of this.shapes) {
      const bytes: number[] = [];
      for (const trial of trials) {
        const result = copy ? await this.run(trial.query, copy, "pruned").catch(() => undefined) : trial.now;
        // A query that fails on a layout has changed, and one that leaves no count was answered from the footers.
        const read = Number.isNaN(result?.bytes) ? footerBytes : (result?.bytes ?? 0);
        // A sample has as many row groups as the table would, so its footers are already of full size.
        const fixed = Math.min(read, footerBytes * (result?.shareOfFiles ?? 1));
        bytes.push(fixed + (read - fixed) * scale);
        if (copy || !this.sample)
          found[result ? await this.compare(trial, result, copy) : "changed"].add(recorded.hash);
      }
      bytes_by_query.push(Math.round(sum(bytes) / bytes.length));
    }
    const bytes_read = Math.round(this.weighted(bytes_by_query));
    return { bytes_read, bytes_by_query, changed: [...found.changed], unchecked: [...found.unchecked] };
  }

  /** A query may leave ties or the order of a float sum to the engine. Its settled form has one answer in any layout. */
  private async compare({ query, expected }: Trial, result: Result, copy?: Footers): Promise<Comparison> {
    if (result.checksum === expected.checksum) return "same";
    const { freedom } = expected;
    if (!freedom || freedom.unsettled) return "unchecked";
    const variant = freedom.ties === "none" && !freedom.floats ? "as_written" : "settled";
    try {
      const reference = await this.run(query, this.sample?.copy, "reference", variant);
      if ((await this.run(query, copy, "pruned", variant)).checksum === reference.checksum) return "same";
    } catch {
      return "unchecked";
    }
    return this.sample || (await this.isAsListed()) ? "changed" : "unchecked";
  }

  /** What a query reads that opens every file and wants no column. */
  private async footerBytes(copy?: Footers): Promise<number> {
    const replay: Replay = { sql: `SELECT sum(hash(file_row_number)) FROM ${quoteIdentifier(this.table)}` };
    const result = await this.workshop.run(replay, copy, "pruned").catch(() => undefined);
    return result?.bytes || 0;
  }

  private async run(query: TrialQuery, copy: Footers | undefined, side: Side, variant?: Variant): Promise<Result> {
    return this.workshop.run(copy ? await query.on(copy.table.root) : query.recorded, copy, side, variant);
  }

  private weighted(byShape: number[]): number {
    const weights = this.shapes.map(({ recorded }) => recorded.spans);
    return sum(byShape.map((value, index) => value * (weights[index] ?? 0))) / sum(weights);
  }
}

function describe({ hash, text, spans }: RecordedQuery): { query_hash: string; query: string; spans: number } {
  return { query_hash: hash, query: text, spans };
}
