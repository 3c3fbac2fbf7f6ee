import { isAbsolute } from "node:path";
import type { DuckDBDataChunk, DuckDBMaterializedResult, DuckDBPendingResult, DuckDBResult } from "@duckdb/node-api";
import { Attribute } from "../../core/attributes.js";
import { Checksum } from "../../core/checksum/checksum.js";
import { ANY_COLUMN } from "../../core/columns.js";
import { messageOf } from "../../core/errors.js";
import type { Parameter } from "../../core/replay.js";
import { Inconclusive } from "../../core/verdict.js";
import { ANSWER_SETTINGS, type Context } from "../../engines/duckdb/context.js";
import { ChunkBatch } from "../../engines/duckdb/results/chunk-batch.js";
import { countersOf } from "../../engines/duckdb/results/counters.js";
import type { FileVersion } from "../../metadata/files/file-version.js";
import { isObject } from "../../metadata/files/location.js";
import type { QuerySpan } from "../query-span.js";
import { ignore, safely } from "../safely.js";
import { FilesRead } from "./files-read.js";
import type { Profiling } from "./profiler.js";
import type { Inspection } from "./session.js";
import type { Settings } from "./session-state.js";

const ALWAYS_CHECKSUMMED_ROWS = 10_000;
const MAX_PATHS_SENT = 500;
const FOOTER_MS = { sampled: 50, other: 0.5 };

/** Follows one query from its start to the last row that the application reads. */
export class Observation {
  private checksum: Checksum | undefined = new Checksum();
  private rows = 0;
  private ordered = false;
  private columnsUsed?: string[];
  private files?: FilesRead;

  constructor(
    private readonly span: QuerySpan,
    private readonly sql: string,
    private readonly profiling?: Profiling,
  ) {}

  /** Call it just before the query runs. */
  describe({ engineVersion, session }: Inspection, parameters: Parameter[], doubt = session?.doubt): void {
    const { span, sql } = this;
    span.set({ [Attribute.engineVersion]: engineVersion });
    if (!session) {
      span.setReplay({ sql, parameters });
      return;
    }
    const { plan, home, settings } = session;
    this.ordered = plan.ordered;
    this.columnsUsed = plan.columnsUsed;
    span.set({ [Attribute.namespace]: home.database, [Attribute.cachePolicy]: cachePolicyOf(settings) });
    span.set({ [Attribute.columnsUsed]: plan.columnsUsed });
    span.setTable(plan.table);
    try {
      const files = new FilesRead(plan, parameters, span.sampled);
      if (settings.file_search_path && !files.paths.every((path) => isAbsolute(path) || isObject(path))) {
        throw new Inconclusive("not_replayable", "The query finds its files through file_search_path.");
      }
      this.files = files;
      if (plan.obstacle) throw new Inconclusive("not_replayable", plan.obstacle);
      const restored = Object.fromEntries(ANSWER_SETTINGS.map((name) => [name, settings[name]]));
      const context: Context = {
        ...home,
        settings: restored,
        definitions: plan.definitions,
        folder: files.folder,
        doubt,
      };
      span.setReplay({ sql, parameters, context });
    } catch (error) {
      if (!(error instanceof Inconclusive)) throw error;
      span.setReplay({ obstacle: error.message });
    }
  }

  /** Hooks into a result or a pending result, in place. */
  watch(result: object): void {
    this.span.touch();
    if ("getResult" in result) this.watchPending(result as DuckDBPendingResult);
    else this.watchResult(result as DuckDBResult | DuckDBMaterializedResult);
  }

  fail(error: unknown): void {
    safely(() => this.confirmFiles());
    this.span.fail(/^[\w ]{1,40} Error(?=:)/.exec(messageOf(error))?.[0] ?? "_OTHER");
  }

  private watchPending(pending: DuckDBPendingResult): void {
    const getResult = pending.getResult.bind(pending);
    pending.getResult = () =>
      this.passOn(getResult(), (result) => {
        this.watch(result);
        return "rowCount" in result;
      });
  }

  private watchResult(result: DuckDBResult | DuckDBMaterializedResult): void {
    const total = "rowCount" in result ? result.rowCount : undefined;
    if (total !== undefined) this.finishRun(total);
    const fetchChunk = result.fetchChunk.bind(result);
    const closeSync = result.closeSync?.bind(result);
    result.fetchChunk = () =>
      this.passOn(fetchChunk(), (chunk) => {
        safely(() => this.take(chunk, total));
        return total === undefined && !chunk?.rowCount;
      });
    result.closeSync = () => {
      safely(() => this.span.end());
      closeSync();
    };
  }

  /** `look` says whether the engine has finished with the query. */
  private async passOn<T>(promise: Promise<T>, look: (value: T) => boolean): Promise<T> {
    let hasFinished: boolean | undefined = true;
    try {
      const value = await promise;
      hasFinished = safely(() => look(value));
      return value;
    } catch (error) {
      safely(() => this.fail(error));
      throw error;
    } finally {
      if (hasFinished) await this.profiling?.stop().catch(ignore);
    }
  }

  private take(chunk: DuckDBDataChunk | null, total: number | undefined): void {
    if (!this.span.isOpen) return;
    this.span.touch();
    const rows = chunk?.rowCount ?? 0;
    this.rows += rows;
    const { checksum } = this;
    // Put back only once the chunk is in, so that a failure leaves no checksum rather than a wrong one.
    this.checksum = undefined;
    if (checksum && (this.span.sampled || (total ?? this.rows) <= ALWAYS_CHECKSUMMED_ROWS)) {
      if (chunk) checksum.add(new ChunkBatch(chunk));
      this.checksum = checksum;
    }
    if (rows > 0 && this.rows !== total) return;
    if (total === undefined) safely(() => this.finishRun(this.rows));
    const order = this.ordered ? this.checksum?.order : undefined;
    this.span.set({ [Attribute.checksum]: this.checksum?.value, [Attribute.order]: order });
    this.span.end();
  }

  private confirmFiles(): FileVersion[] | undefined {
    const { files, snapshot, patterns = [] } = this.files?.confirm() ?? {};
    const paths = snapshot && patterns.length <= MAX_PATHS_SENT ? patterns : undefined;
    this.span.set({ [Attribute.snapshot]: snapshot, [Attribute.snapshotPaths]: paths });
    return files;
  }

  /** The engine has produced its last row, which for a materialised result is before the application reads any. */
  private finishRun(rows: number): void {
    const files = safely(() => this.confirmFiles());
    this.span.set({ [Attribute.rowsReturned]: rows });
    const profile = safely(() => this.profiling?.read());
    if (!profile) return;
    const counters = countersOf(profile, files, FOOTER_MS[this.span.sampled ? "sampled" : "other"]);
    // A key looked up in a variant shows as a field of its column, and is a literal.
    const columnOf = (name: string): string =>
      this.columnsUsed?.some((used) => used === ANY_COLUMN || used === name.toLowerCase())
        ? name
        : name.replace(/\..*/s, "");
    this.span.setCounters({ ...counters, columns: counters.columns && [...new Set(counters.columns.map(columnOf))] });
  }
}

/** The caches that change how many bytes a query reads from local files. */
function cachePolicyOf(settings: Settings): string {
  const caches = (["cache_local_files", "parquet_metadata_cache"] as const).filter((name) => settings[name] === "true");
  return caches.join(",") || "none";
}
