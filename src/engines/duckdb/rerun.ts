import { version } from "@duckdb/node-api";
import type { RowBatch } from "../../core/checksum/row-batch.js";
import type { Counters } from "../../core/counters.js";
import { remember } from "../../core/remember.js";
import type { Source } from "../../core/source.js";
import { isUnchanged } from "../../metadata/files/file-version.js";
import { snapshotOf } from "../../metadata/files/snapshot.js";
import type { Explanation, Freedom, Rerun, Side, Variant } from "../engine.js";
import { checkBlindSpots, findCause } from "./causes.js";
import { isCurrent } from "./database.js";
import type { Executor } from "./executor.js";
import type { Prepared } from "./prepare.js";
import { descendants, modifierOf, type Node } from "./sql/ast.js";
import { canProbe, floatProbe } from "./sql/float-probe.js";
import { floatAggregatesOf, tiesOf, unsettledIn } from "./sql/freedom.js";
import { settle } from "./sql/settle.js";
import { DISABLED_OPTIMIZERS } from "./switches.js";

export class DuckDBRerun implements Rerun {
  readonly engineVersion = version();
  readonly snapshot: string;
  readonly settings: Record<string, string>;
  readonly ordered: boolean;
  readonly contextDoubt?: string;
  readonly rewriteDoubt?: string;
  readonly caveat?: string;
  private readonly texts = new Map<string, Promise<string>>();
  private knownFreedom?: Freedom;

  constructor(
    private readonly source: Source,
    private readonly prepared: Prepared,
    private readonly executor: Executor,
  ) {
    const { query, pinned, context, rewriteDoubt, database } = prepared;
    const threads = String(source.budget.threads);
    this.snapshot = database ? `${pinned.snapshot},${snapshotOf(database.versions)}` : pinned.snapshot;
    this.settings = { disabled_optimizers: DISABLED_OPTIMIZERS.reference, threads, ...context.settings };
    if (executor.shared) this.settings.shared_copy = "true";
    this.ordered = modifierOf(query, "ORDER") !== undefined;
    this.caveat = pinned.caveat;
    this.contextDoubt = context.doubt;
    this.rewriteDoubt = rewriteDoubt;
  }

  async run(side: Side, variant: Variant, consume: (batch: RowBatch) => void): Promise<Counters> {
    const text = await remember(this.texts, `${side} ${variant}`, async () =>
      this.executor.textOf(await this.queryFor(variant), side),
    );
    return this.executor.run(text, side, variant === "as_written", consume);
  }

  async freedom(): Promise<Freedom> {
    const { query } = this.prepared;
    this.knownFreedom ??= {
      ties: tiesOf(query),
      floats: await this.hasFloats(),
      unsettled: unsettledIn(query, this.settings) ?? this.collation(),
    };
    return this.knownFreedom;
  }

  findCause(): Promise<Explanation> {
    return findCause(this.prepared, this.source);
  }

  checkBlindSpots(): Promise<Explanation | undefined> {
    return checkBlindSpots(this.prepared, this.source);
  }

  dataChanged(): boolean {
    const { database, pinned } = this.prepared;
    return (database !== undefined && !isCurrent(database)) || !pinned.files.every(isUnchanged);
  }

  close(): void {
    this.executor.close();
  }

  private collation(): string | undefined {
    const { query, database } = this.prepared;
    const isCollated = (node: Node): boolean =>
      node.type === "BASE_TABLE" && Boolean(database?.collated.includes(node.qualified_name?.path?.at(-1) ?? ""));
    return descendants(query).some(isCollated)
      ? "reads a table with a collation, where different strings tie"
      : undefined;
  }

  private async queryFor(variant: Variant): Promise<Node> {
    const { query } = this.prepared;
    if (variant === "as_written") return query;
    const direction = variant === "settled" ? "ASCENDING" : "DESCENDING";
    const { floats } = await this.freedom();
    return settle(query, { direction, floats, columns: this.executor.columnNames.length });
  }

  private async hasFloats(): Promise<boolean> {
    const { query } = this.prepared;
    const aggregates = floatAggregatesOf(descendants(query));
    if (aggregates.length === 0) return false;
    return !canProbe(query, aggregates) || !(await this.executor.binds(floatProbe(query)));
  }
}
