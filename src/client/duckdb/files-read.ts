import type { Parameter } from "../../core/replay.js";
import { pathsOf, patternOf } from "../../engines/duckdb/sql/scans.js";
import { glob } from "../../metadata/files/glob.js";
import { isObject } from "../../metadata/files/location.js";
import { changedWithin, snapshotOf } from "../../metadata/files/snapshot.js";
import type { Listing, Plan } from "./plan.js";

const ALWAYS_LISTED_FILES = 32;
/** Listing costs 10 to 25 µs a file, which this keeps under a twentieth of the query's own time. */
const FILES_PER_MILLISECOND = 2;
const REUSED_WITHIN_MS = 10;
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
    sampled: boolean,
  ) {
    this.paths = plan.scans.flatMap((scan) => pathsOf(scan, parameters));
    this.key = [this.folder, ...this.paths].join("\0");
    const { listing: last, milliseconds = 0 } = plan.lastRun ?? {};
    const isCheap = (last?.files.length ?? 0) <= Math.max(ALWAYS_LISTED_FILES, milliseconds * FILES_PER_MILLISECOND);
    const isRecent = last?.key === this.key && performance.now() - last.at < REUSED_WITHIN_MS;
    // Listing a bucket is no work for an application's thread, so such a query has no snapshot.
    if ((sampled || isCheap) && !this.paths.some(isObject)) this.before = isRecent && !sampled ? last : this.list();
    this.wasJustWritten = changedWithin(this.before?.files ?? [], CLOCK_TICK_MS);
    this.startedAt = performance.now();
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
    return { key: this.key, at: performance.now(), patterns, files, snapshot: snapshotOf(files) };
  }
}
