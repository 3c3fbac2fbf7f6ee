import { basename, resolve } from "node:path";
import type { Parameter } from "../../core/replay.js";
import { filesAt, pathsOf } from "../../engines/duckdb/sql/scans.js";
import type { FileVersion } from "../../metadata/files/file-version.js";
import { globBase } from "../../metadata/files/glob.js";
import { changedWithin, snapshotOf } from "../../metadata/files/snapshot.js";
import type { Plan } from "./plan.js";

const ALWAYS_LISTED_FILES = 64;
/** Listing twice costs about 15 µs a file, which this keeps under a twentieth of the query's own time. */
const FILES_PER_MILLISECOND = 3;
/** Change times move in ticks, so a file this fresh could be written again without its time moving. */
const CLOCK_TICK_MS = 10;

/** The files that one query reads, listed before it and after it. */
export class FilesRead {
  readonly paths: string[];
  readonly folder = process.cwd();
  private readonly before?: FileVersion[];
  private readonly startedAt: number;

  constructor(
    private readonly plan: Plan,
    parameters: Parameter[],
    sampled: boolean,
  ) {
    this.paths = plan.scans.flatMap((scan) => pathsOf(scan, parameters));
    const { files = 0, milliseconds = 0 } = plan.lastRun ?? {};
    if (sampled || files <= Math.max(ALWAYS_LISTED_FILES, milliseconds * FILES_PER_MILLISECOND)) {
      this.before = this.list();
    }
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
  confirm(): { files?: FileVersion[]; snapshot?: string } {
    const { before: files, plan } = this;
    if (!files?.length) return {};
    plan.lastRun = { files: files.length, milliseconds: performance.now() - this.startedAt };
    const snapshot = snapshotOf(files);
    if (snapshotOf(this.list()) !== snapshot) return {};
    return changedWithin(files, CLOCK_TICK_MS) ? { files } : { files, snapshot };
  }

  private list(): FileVersion[] {
    return this.paths.flatMap((path) => filesAt(path, this.folder));
  }
}
