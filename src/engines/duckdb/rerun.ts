import { type DuckDBPreparedStatement, version } from "@duckdb/node-api";
import type { RowBatch } from "../../core/checksum/row-batch.js";
import { ANY_COLUMN } from "../../core/columns.js";
import type { Counters } from "../../core/counters.js";
import { remember } from "../../core/remember.js";
import { Inconclusive } from "../../core/verdict.js";
import { isUnchanged } from "../../metadata/files/file-version.js";
import { changedWithin, snapshotOf } from "../../metadata/files/snapshot.js";
import type { DataFile } from "../../metadata/files/table.js";
import { footerFacts } from "../../metadata/parquet/footer-facts.js";
import {
  EngineFailure,
  type Explanation,
  type Freedom,
  type Rerun,
  type RerunRequest,
  type Side,
  type Variant,
} from "../engine.js";
import { findCauseInFiles, type Suspects } from "../file-cause.js";
import { bind } from "./bind.js";
import type { Context } from "./context.js";
import { type Database, versionsOf } from "./database.js";
import { failureOf } from "./failure.js";
import { withTablesWrittenOut } from "./logged-tables.js";
import type { Pinned } from "./pin.js";
import { ChunkBatch } from "./results/chunk-batch.js";
import { countersOf } from "./results/counters.js";
import { requireNothingSkipped } from "./results/nothing-skipped.js";
import type { Sandbox } from "./sandbox.js";
import { readingCopies, type Shared } from "./shared/copies.js";
import { descendants, modifierOf, type Node } from "./sql/ast.js";
import { columnsUsed } from "./sql/columns-used.js";
import { canProbe, floatProbe } from "./sql/float-probe.js";
import { floatAggregatesOf, tiesOf, unsettledIn } from "./sql/freedom.js";
import { vettedText } from "./sql/guard.js";
import { keepJoins } from "./sql/keep-joins.js";
import type { Parser } from "./sql/parser.js";
import { settle } from "./sql/settle.js";
import { DISABLED_OPTIMIZERS } from "./switches.js";
import { discardSandbox, sandboxFor } from "./workbench.js";

const STILL_BEING_WRITTEN_MS = 5000;
const UNFINISHED_FILE = /No magic bytes|too small to be a Parquet file/;

/** A query that has been vetted and pinned, and the session that it is to run in. */
export interface Prepared {
  query: Node;
  pinned: Pinned;
  context: Context;
  rewriteDoubt?: string;
  /** Present if the query reads its tables. */
  database?: Database;
}

export class DuckDBRerun implements Rerun {
  readonly engineVersion = version();
  readonly snapshot: string;
  readonly settings: Record<string, string>;
  readonly ordered: boolean;
  readonly contextDoubt?: string;
  readonly rewriteDoubt?: string;
  readonly caveat?: string;
  private readonly query: Node;
  private readonly pinned: Pinned;
  private readonly database?: Database;
  private readonly session: Context["settings"];
  private hasFailed = false;
  private readonly texts = new Map<string, Promise<string>>();
  private columnNames: string[] = [];
  private knownFreedom?: Freedom;

  constructor(
    private readonly request: RerunRequest,
    { query, pinned, context, rewriteDoubt, database }: Prepared,
    private readonly parser: Parser,
    private readonly shared?: Shared,
  ) {
    this.query = query;
    this.pinned = pinned;
    const threads = String(request.source.budget.threads);
    this.database = database;
    this.session = context.settings;
    this.snapshot = database ? `${pinned.snapshot},${snapshotOf(database.versions)}` : pinned.snapshot;
    this.settings = { disabled_optimizers: DISABLED_OPTIMIZERS.reference, threads, ...context.settings };
    if (shared) this.settings.shared_copy = "true";
    this.ordered = modifierOf(query, "ORDER") !== undefined;
    this.caveat = pinned.caveat;
    this.contextDoubt = context.doubt;
    this.rewriteDoubt = rewriteDoubt;
  }

  async run(side: Side, variant: Variant, consume: (batch: RowBatch) => void): Promise<Counters> {
    const text = await remember(this.texts, `${side} ${variant}`, async () =>
      this.textOf(await this.queryFor(variant), side),
    );
    const sandbox = await this.sandboxOf(side);
    await this.withStatement(sandbox, text, async (statement) => {
      const result = await statement.stream();
      try {
        if (variant === "as_written") this.columnNames = result.deduplicatedColumnNames();
        for await (const chunk of result) consume(new ChunkBatch(chunk, this.columnNames));
      } finally {
        result.closeSync();
      }
    });
    const profile = sandbox.profile.read();
    sandbox.profile.clear();
    if (side === "reference") requireNothingSkipped(profile, this.pinned.files.length > 0);
    // A copy has row groups of its own, which say nothing of the files.
    if (sandbox === this.shared?.sandbox) return {};
    return countersOf(profile, [...this.pinned.scans.values()].flat(), Number.POSITIVE_INFINITY);
  }

  async freedom(): Promise<Freedom> {
    const { query, settings } = this;
    this.knownFreedom ??= {
      ties: tiesOf(query),
      floats: await this.hasFloats(),
      unsettled: unsettledIn(query, settings) ?? this.collation(),
    };
    return this.knownFreedom;
  }

  async findCause(): Promise<Explanation> {
    // DuckDB reads no page index, and believes a Hive folder's name on both sides.
    const claims: Suspects["claims"] = ["min", "max", "null_count", "row_count", "bloom_filter"];
    const found = await findCauseInFiles(
      { files: this.pinned.originals, columns: columnsUsed(this.query), claims, ignoresLog: true },
      this.request.source,
    );
    if (!this.database || found.cause === "metadata") return found;
    return {
      ...found,
      cause: "unknown",
      culprit: "It reads the database file, whose statistics the audit cannot check.",
    };
  }

  /** DuckDB does not read a chunk whose null count says that it is all NULL, whichever optimisers are off. */
  async checkBlindSpots(): Promise<Explanation | undefined> {
    const used = columnsUsed(this.query);
    const isUsed = (column: string): boolean => used.includes(ANY_COLUMN) || used.includes(column);
    const columnsOf = (file: DataFile): string[] => {
      const stored = footerFacts(file)?.allNullColumns ?? [];
      // A table may have renamed its columns since.
      return file.entry && stored.length > 0 ? used : stored.filter(isUsed);
    };
    const believed = this.pinned.files.map(columnsOf);
    const files = this.pinned.originals.filter((_, index) => believed[index]?.length);
    if (files.length === 0) return undefined;
    const columns = [...new Set(believed.flat())];
    return findCauseInFiles({ files, columns, claims: ["null_count"], ignoresLog: true }, this.request.source);
  }

  dataChanged(): boolean {
    const { database } = this;
    if (database && snapshotOf(versionsOf(database.path)) !== snapshotOf(database.versions)) return true;
    return !this.pinned.files.every(isUnchanged);
  }

  close(): void {
    // While it is attached, the application cannot open its database for writing.
    if (this.hasFailed || this.database) discardSandbox();
  }

  private collation(): string | undefined {
    const isCollated = (node: Node): boolean =>
      node.type === "BASE_TABLE" && Boolean(this.database?.collated.includes(node.qualified_name?.path?.at(-1) ?? ""));
    return descendants(this.query).some(isCollated)
      ? "reads a table with a collation, where different strings tie"
      : undefined;
  }

  private async queryFor(variant: Variant): Promise<Node> {
    if (variant === "as_written") return this.query;
    const direction = variant === "settled" ? "ASCENDING" : "DESCENDING";
    return settle(this.query, { direction, floats: (await this.freedom()).floats, columns: this.columnNames.length });
  }

  private textOf(query: Node, side: Side): Promise<string> {
    const { shared, pinned, parser } = this;
    if (side === "pruned") return vettedText(withTablesWrittenOut(query, pinned.selects), parser);
    const joined = keepJoins(query);
    return vettedText(shared ? readingCopies(joined, shared) : withTablesWrittenOut(joined, pinned.selects), parser);
  }

  private async sandboxOf(side: Side): Promise<Sandbox> {
    const { shared, request, pinned, database } = this;
    const sandbox =
      shared && side === "reference" ? shared.sandbox : await sandboxFor(request, this.session, pinned.files, database);
    await sandbox.switchTo(side);
    return sandbox;
  }

  private async hasFloats(): Promise<boolean> {
    const aggregates = floatAggregatesOf(descendants(this.query));
    if (aggregates.length === 0) return false;
    if (!canProbe(this.query, aggregates)) return true;
    const probe = await this.textOf(floatProbe(this.query), "reference");
    const sandbox = await this.sandboxOf("reference");
    // With parameters, binding waits for execution. A stream starts it without reading the data.
    return this.withStatement(sandbox, probe, async (statement) => statement.startStream().closeSync()).then(
      () => false,
      () => true,
    );
  }

  private async withStatement(
    sandbox: Sandbox,
    text: string,
    use: (statement: DuckDBPreparedStatement) => Promise<void>,
  ): Promise<void> {
    let statement: DuckDBPreparedStatement | undefined;
    try {
      statement = await sandbox.connection.prepare(text);
      bind(statement, this.request.replay.parameters ?? []);
      await use(statement);
    } catch (error) {
      sandbox.profile.clear();
      const failure = this.explain(failureOf(error));
      this.hasFailed ||= failure.reason !== "not_replayable";
      throw failure;
    } finally {
      statement?.destroySync();
    }
  }

  private explain(failure: Inconclusive): Inconclusive {
    const isUnfinished = failure instanceof EngineFailure && UNFINISHED_FILE.test(failure.engineMessage ?? "");
    if (!isUnfinished || !changedWithin(this.pinned.files, STILL_BEING_WRITTEN_MS)) return failure;
    return new Inconclusive(
      "data_changed",
      "A file has no Parquet footer, and may still be being written.",
      failure.engineMessage,
    );
  }
}
