import type { RowBatch } from "../../core/checksum/row-batch.js";
import type { Counters } from "../../core/counters.js";
import { formatNumber } from "../../core/format.js";
import type { Source } from "../../core/source.js";
import { EngineOutage, type Explanation, type Rerun, type Side, type Variant } from "../engine.js";
import { type Level, print } from "../sql/outline.js";
import { SqlRerun } from "../sql/sql-rerun.js";
import { ValueBatch, type ValueKind } from "../value-batch.js";
import type { Cluster, Result } from "./cluster.js";
import { dataVersion } from "./data-version.js";
import { digestOf } from "./digest.js";
import { freedomLeftIn, SUMS, sumsFloats, withoutOwnFreedom } from "./freedom.js";
import { constantsIn, planOf, type Step, scansIn } from "./plan.js";
import { PRUNING_OFF } from "./switches.js";

const MAX_SHIPPED_ROWS = 10_000;

export interface Prepared extends Pick<Rerun, "snapshot" | "engineVersion"> {
  query: Level;
  plan: Step[];
  /** The table formats whose partitions Trino prunes whatever the session says. */
  alwaysPruned: string[];
}

export class TrinoRerun extends SqlRerun implements Rerun {
  readonly snapshot: string | null;
  readonly engineVersion: string;
  readonly settings: Record<string, string>;
  /** The columns of each variant whose reference result is too long to ship. */
  private readonly long = new Map<Variant, Result["columns"]>();
  private version?: string;

  constructor(
    private readonly cluster: Cluster,
    private readonly source: Source,
    private readonly prepared: Prepared,
  ) {
    super(prepared.query, SUMS);
    this.snapshot = prepared.snapshot;
    this.engineVersion = prepared.engineVersion;
    this.settings = { ...PRUNING_OFF, ...(cluster.home.timeZone && { time_zone: cluster.home.timeZone }) };
  }

  get caveat(): string {
    const formats = this.prepared.alwaysPruned.join(" and ");
    const partitions =
      formats && `Trino prunes ${formats} partitions even in the reference, so that pruning is not checked.`;
    const order =
      this.long.size > 0 &&
      `Over ${formatNumber(MAX_SHIPPED_ROWS)} rows were compared in the cluster, without their order.`;
    return [partitions, order].filter(Boolean).join(" ");
  }

  async run(side: Side, variant: Variant, consume: (batch: RowBatch) => void): Promise<Counters> {
    const text = await this.textOf(variant);
    let columns = this.long.get(variant);
    if (!columns) {
      const result = await this.cluster.run(text, side, MAX_SHIPPED_ROWS);
      columns = result.columns;
      if (variant === "as_written") this.columns = columns.length;
      if (result.rows) {
        consume(batchOf(result));
        return countersOf(result);
      }
      if (side === "reference") this.long.set(variant, columns);
    }
    const digest = await this.cluster.run(digestOf(text, columns), side);
    consume(Object.assign(batchOf(digest), { standsFor: Number(digest.rows?.[0]?.[0]) }));
    return countersOf(digest);
  }

  async holdStill(): Promise<boolean> {
    this.version = await dataVersion(this.cluster, this.query);
    const planned = scansIn(this.prepared.plan).map(({ snapshotId }) => snapshotId);
    return this.version !== JSON.stringify(planned.sort());
  }

  async dataChanged(): Promise<boolean> {
    return this.version !== undefined && this.version !== (await dataVersion(this.cluster, this.query));
  }

  async findCause(): Promise<Explanation> {
    return (await import("./cause.js")).findCause(scansIn(this.prepared.plan), this.source);
  }

  close(): void {}

  /** The plan shows what views do, so their text is not needed. */
  protected async views(): Promise<Level[]> {
    return [];
  }

  protected async sumsFloats(): Promise<boolean> {
    return sumsFloats(this.prepared.plan);
  }

  protected async varies(): Promise<string | undefined> {
    const { cluster, query } = this;
    try {
      const [again, rest] = await Promise.all([
        planOf(cluster, print(query)),
        planOf(cluster, print(withoutOwnFreedom(query))),
      ]);
      return constantsIn(again) === constantsIn(this.prepared.plan) ? freedomLeftIn(rest) : "reads the clock";
    } catch (error) {
      if (error instanceof EngineOutage) throw error;
      return "has sums or limits that cannot be settled";
    }
  }
}

function batchOf({ rows = [], columns }: Result): ValueBatch {
  const kindOf = (type: string): ValueKind =>
    /^(tinyint|smallint|integer|bigint)$/.test(type)
      ? "integer"
      : /^(double|real)$/.test(type)
        ? "float"
        : type.startsWith("decimal")
          ? "decimal"
          : "other";
  return new ValueBatch(
    rows,
    columns.map(({ name, type }) => ({ name, kind: kindOf(type) })),
  );
}

function countersOf({ stats }: Result): Counters {
  return stats.physicalInputBytes === undefined ? {} : { bytesOpened: Number(stats.physicalInputBytes) };
}
