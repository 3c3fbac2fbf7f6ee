import type { RowBatch } from "../../core/checksum/row-batch.js";
import type { Counters } from "../../core/counters.js";
import type { Json } from "../../core/json.js";
import { EngineOutage, type Explanation, type Rerun, type Side, type Variant } from "../engine.js";
import { type Call, callsIn, has, type Level, levelsOf, print } from "../sql/outline.js";
import { rewriteSums, type Sums } from "../sql/settle.js";
import { SqlRerun } from "../sql/sql-rerun.js";
import { findCause } from "./cause.js";
import type { Vetted } from "./guard.js";
import { scansOf } from "./plan.js";
import type { Session } from "./session.js";
import { choosesASpelling } from "./spelling.js";
import { blocksFetched, countersOf, type Table } from "./tables.js";

const SUMS: Sums = {
  names: /^(sum|avg|stddev(_pop|_samp)?|var(iance|_pop|_samp))$/,
  exact: (value) => `(${value})::numeric`,
};
/** `now()` is not here: it stands still in a transaction. */
const VARYING =
  /^(array|(array|string|jsonb?(_object)?)_agg\w*|json_(array|object)agg|xmlagg|any_value|mode|corr|covar_\w+|regr_\w+|statement_timestamp|pg_\w+|inet_\w+)$/;

/** Over a query, `json_array` is an aggregate. Over a list it is not. */
const isVarying = ({ name, brackets }: Call): boolean =>
  VARYING.test(name) ||
  (name === "json_array" && levelsOf(brackets.inside).some((level) => has(level, "select", "table")));

/** An index for nearest neighbours, such as pgvector's, is allowed to miss rows. */
const INEXACT_INDEXES = `
  SELECT amname AS method FROM pg_class JOIN pg_am ON pg_am.oid = relam
  WHERE pg_class.oid = ANY ($1::regclass[]) AND amname NOT IN ('brin', 'btree', 'hash', 'gin', 'gist', 'spgist', 'bloom')`;

export interface Prepared extends Pick<Rerun, "snapshot" | "engineVersion" | "settings"> {
  query: Level;
  values: Json[];
  vetted: Vetted;
  tables: Table[];
  caveats: string[];
  /** Whether the server counts all blocks of a run in this session. */
  countsBlocks: boolean;
}

export class PostgresRerun extends SqlRerun implements Rerun {
  readonly snapshot: string | null;
  readonly engineVersion: string;
  readonly settings: Record<string, string>;
  readonly caveat?: string;

  constructor(
    private readonly session: Session,
    private readonly prepared: Prepared,
  ) {
    super(prepared.query, SUMS);
    this.snapshot = prepared.snapshot;
    this.engineVersion = prepared.engineVersion;
    this.settings = prepared.settings;
    const secured = prepared.vetted.hidesRows
      ? ["That holds only for the rows that row security shows to the rerun."]
      : [];
    this.caveat = [...secured, ...prepared.caveats].join(" ") || undefined;
  }

  async run(side: Side, variant: Variant, consume: (batch: RowBatch) => void): Promise<Counters> {
    const { session } = this;
    const { tables, values, countsBlocks } = this.prepared;
    const text = await this.textOf(variant);
    await session.switchTo(side);
    const before = await blocksFetched(session, tables);
    const columns = await session.stream(text, values, consume);
    if (variant === "as_written") this.columns = columns;
    if (!countsBlocks) return {};
    const after = await blocksFetched(session, tables);
    return countersOf(
      tables,
      after.map((blocks, at) => blocks - (before[at] ?? 0)),
    );
  }

  async findCause(): Promise<Explanation> {
    const { session, prepared } = this;
    session.deadline.renew();
    await session.switchTo("pruned");
    return findCause(session, await scansOf(session, print(this.query), prepared.values), prepared.tables);
  }

  dataChanged(): boolean {
    return false;
  }

  close(): Promise<void> {
    return this.session.close();
  }

  protected async views(): Promise<Level[]> {
    return this.prepared.vetted.views;
  }

  /** `%` takes integers and numerics, and no float. */
  protected async sumsFloats(query: Level): Promise<boolean> {
    const probe = print(rewriteSums(query, { ...SUMS, exact: (value) => `(${value}) % 1` }));
    await this.session.switchTo("reference");
    return scansOf(this.session, probe, query === this.query ? this.prepared.values : []).then(
      () => false,
      (error) => (error instanceof EngineOutage ? Promise.reject(error) : true),
    );
  }

  protected async varies(views: Level[]): Promise<string | undefined> {
    const { vetted, tables, values } = this.prepared;
    const all = [this.query, ...views];
    const varying = vetted.opaqueFunctions[0] ?? all.flatMap(callsIn).find(isVarying)?.name;
    if (varying) return `calls ${varying}(), whose result can vary with the plan`;
    await this.session.switchTo("pruned");
    const indexes = (await scansOf(this.session, print(this.query), values)).flatMap(({ index }) => index ?? []);
    const [inexact] = await this.session.rows<{ method: string }>(INEXACT_INDEXES, [indexes]);
    if (inexact) return `reads an index of the kind ${inexact.method}, which may be approximate`;
    const isLoose = await choosesASpelling(this.session, all, tables);
    return isLoose ? "chooses among values that are equal but spelt differently" : undefined;
  }
}
