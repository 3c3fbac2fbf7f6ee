import type { DuckDBPreparedStatement } from "@duckdb/node-api";
import type { RowBatch } from "../../core/checksum/row-batch.js";
import type { Counters } from "../../core/counters.js";
import { Inconclusive } from "../../core/verdict.js";
import { changedWithin } from "../../metadata/files/snapshot.js";
import { EngineFailure, type RerunRequest, type Side } from "../engine.js";
import { bind } from "./bind.js";
import { failureOf } from "./failure.js";
import { withTablesWrittenOut } from "./logged-tables.js";
import type { Prepared } from "./prepare.js";
import { ChunkBatch } from "./results/chunk-batch.js";
import { countersOf } from "./results/counters.js";
import { requireNothingSkipped } from "./results/nothing-skipped.js";
import type { Sandbox } from "./sandbox.js";
import { readingCopies, type Shared } from "./shared/copies.js";
import type { Node } from "./sql/ast.js";
import { vettedText } from "./sql/guard.js";
import { keepJoins } from "./sql/keep-joins.js";
import type { Parser } from "./sql/parser.js";
import { discardSandbox, sandboxFor } from "./workbench.js";

const STILL_BEING_WRITTEN_MS = 5000;
const UNFINISHED_FILE = /No magic bytes|too small to be a Parquet file/;

/** Runs the forms of one prepared query, each in its side's sandbox: on the files, or on shared copies of them. */
export class Executor {
  /** Of the query as written, once it has run. */
  columnNames: string[] = [];
  private hasFailed = false;

  constructor(
    private readonly request: RerunRequest,
    private readonly prepared: Prepared,
    private readonly parser: Parser,
    readonly shared?: Shared,
  ) {}

  textOf(query: Node, side: Side): Promise<string> {
    const { shared, prepared, parser } = this;
    const form = side === "reference" ? keepJoins(query) : query;
    const onCopies = side === "reference" && shared;
    return vettedText(
      onCopies ? readingCopies(form, shared) : withTablesWrittenOut(form, prepared.pinned.selects),
      parser,
    );
  }

  async run(text: string, side: Side, isAsWritten: boolean, consume: (batch: RowBatch) => void): Promise<Counters> {
    const { files, scans } = this.prepared.pinned;
    const sandbox = await this.sandboxOf(side);
    await this.withStatement(sandbox, text, async (statement) => {
      const result = await statement.stream();
      try {
        if (isAsWritten) this.columnNames = result.deduplicatedColumnNames();
        for await (const chunk of result) consume(new ChunkBatch(chunk, this.columnNames));
      } finally {
        result.closeSync();
      }
    });
    const profile = sandbox.profile.read();
    sandbox.profile.clear();
    if (side === "reference") requireNothingSkipped(profile, files.length > 0);
    // A copy has row groups of its own, which say nothing of the files.
    if (sandbox === this.shared?.sandbox) return {};
    return countersOf(profile, [...scans.values()].flat(), Number.POSITIVE_INFINITY);
  }

  /** Whether the engine accepts the query's names and types. */
  async binds(query: Node): Promise<boolean> {
    const text = await this.textOf(query, "reference");
    const sandbox = await this.sandboxOf("reference");
    // With parameters, binding waits for execution. A stream starts it without reading the data.
    return this.withStatement(sandbox, text, async (statement) => statement.startStream().closeSync()).then(
      () => true,
      () => false,
    );
  }

  close(): void {
    // While it is attached, the application cannot open its database for writing.
    if (this.hasFailed || this.prepared.database) discardSandbox();
  }

  private async sandboxOf(side: Side): Promise<Sandbox> {
    const { shared, request } = this;
    const { context, pinned, database } = this.prepared;
    const sandbox =
      shared && side === "reference"
        ? shared.sandbox
        : await sandboxFor(request, context.settings, pinned.files, database);
    await sandbox.switchTo(side);
    return sandbox;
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
    if (!isUnfinished || !changedWithin(this.prepared.pinned.files, STILL_BEING_WRITTEN_MS)) return failure;
    return new Inconclusive(
      "data_changed",
      "A file has no Parquet footer, and may still be being written.",
      failure.engineMessage,
    );
  }
}
