import { basename, resolve } from "node:path";
import type { Parameter } from "../../core/replay.js";
import { pathsOf, patternOf } from "../../engines/duckdb/sql/scans.js";
import { glob, globBase } from "../../metadata/files/glob.js";
import { changedWithin, snapshotOf } from "../../metadata/files/snapshot.js";
import type { Listing, Plan } from "./plan.js";

const ALWAYS_LISTED_FILES = 32;
/** Listing costs 10 to 25 µs a file, which this keeps under a twentieth of the query's own time. */
const FILES_PER_MILLISECOND = 2;
/** Change times move in ticks, so a file this fresh could be written again without its time moving. */
const CLOCK_TICK_MS = 10;

/** The files that one query reads. They are known when a listing from before it equals one from after it. */
export class FilesRead {
  readonly paths: string[];
  readonly folder = process.cwd();
  private readonly key: string;
  private readonly before?: Listing;
  private readonly wasJustWritten: boolean;
  private readonly startedAt: number;

  /** In a run of quick queries, the listing after one serves as the listing before the next. */
  constructor(
    private readonly plan: Plan,
    parameters: Parameter[],
    effort: { sampled: boolean; unhurried: boolean },
  ) {
    this.paths = plan.scans.flatMap((scan) => pathsOf(scan, parameters));
    this.key = [this.folder, ...this.paths].join("\0");
    const { listing: last, milliseconds = 0 } = plan.lastRun ?? {};
    const isCheap = (last?.files.length ?? 0) <= Math.max(ALWAYS_LISTED_FILES, milliseconds * FILES_PER_MILLISECOND);
    if (effort.sampled || isCheap) this.before = last?.key === this.key && !effort.unhurried ? last : this.list();
    this.wasJustWritten = changedWithin(this.before?.files ?? [], CLOCK_TICK_MS);
    this.startedAt = performance.now();
  }

  /** For a query that names files and no view: their folder, above any partitions. */
  get table(): string | undefined {
    const folderOf = (path: string): string =>
      basename(globBase(resolve(this.folder, path)).replace(/[\\/]([^\\/]*=.*|[^\\/]*\.parquet)$/i, ""));
    const [table, another] = new Set(this.paths.map(folderOf));
    return another ? undefined : table;
  }

  /** The files and their snapshot, if they were listed and are the same now. */
  confirm(): Partial<Listing> {
    if (!this.before || this.paths.length === 0) return {};
    const milliseconds = performance.now() - this.startedAt;
    const listing = this.list();
    this.plan.lastRun = { listing, milliseconds };
    if (listing.snapshot !== this.before.snapshot || listing.files.length === 0) return {};
    return this.wasJustWritten ? { files: listing.files } : listing;
  }

  private list(): Listing {
    const patterns = this.paths.map((path) => patternOf(path, this.folder));
    const files = patterns.flatMap(glob);
    return { key: this.key, patterns, files, snapshot: snapshotOf(files) };
  }
}
