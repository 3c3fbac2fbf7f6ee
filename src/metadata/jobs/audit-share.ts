import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { RowGroupRange } from "../../core/finding.js";
import { formatRange } from "../auditor/format-value.js";
import type { PartitionClaim } from "../auditor/judge-partition.js";
import { Notebook, noNotes } from "../auditor/notebook.js";
import type { Observed } from "../auditor/observed.js";
import { obstacleOf } from "../auditor/unreadable.js";
import { withFile } from "../files/byte-source.js";
import { versionKey } from "../files/file-version.js";
import { ReadWindow } from "../files/read-window.js";
import { isLogged } from "../files/table.js";
import { auditChunk, auditSummarisedChunk } from "../parquet/audit-chunk.js";
import { boundOf, isBound } from "../parquet/decoding/scalar-of.js";
import { type Chunk, type Footer, readFooter } from "../parquet/format/footer.js";
import type { Leaf } from "../parquet/format/schema.js";
import { isRemote, type Job, originOf, type Share, type ShareResult, wantedBy } from "./job.js";

/** Audits shares. What goes wrong in one is listed in its result, never thrown. */
export class ShareAuditor {
  /** The shares of a large file follow each other, and its footer may be megabytes. */
  private last: { key: string; footer: Promise<Footer> } | undefined;

  async audit(shares: Share[]): Promise<ShareResult[]> {
    // Objects are waited for side by side. Local files gain nothing by that, and would each hold a buffer.
    if (isRemote(shares)) return Promise.all(shares.map((share) => this.auditOne(share)));
    const results: ShareResult[] = [];
    for (const share of shares) results.push(await this.auditOne(share));
    return results;
  }

  private async auditOne(share: Share): Promise<ShareResult> {
    const { job, of } = share;
    const result: ShareResult = { columns: [], bytes_read: 0, ranges: [], counts: [], sightings: [], ...noNotes() };
    await withFile(job.file, async (source) => {
      const window = new ReadWindow(source);
      if (of === 1 && !job.columns) window.expect(0, source.size);
      try {
        await auditChunks(share, await this.footerOf(job, window), window, result);
      } finally {
        result.bytes_read = window.bytesRead;
        window.close();
      }
    }).catch((error: unknown) => new Notebook(result, originOf(job, null)).skip(obstacleOf(error)));
    return result;
  }

  private footerOf(job: Job, window: ReadWindow): Promise<Footer> {
    const key = versionKey(job.file);
    if (this.last?.key !== key) this.last = { key, footer: readFooter(window) };
    return this.last.footer;
  }
}

async function auditChunks(share: Share, footer: Footer, window: ReadWindow, result: ShareResult): Promise<void> {
  const { job } = share;
  const { createdBy, rowGroups } = footer;
  const table = isLogged(job.file)
    ? new (await import("../tables/observer.js")).TableObserver(job.file, footer.leaves)
    : undefined;
  const named = table?.leaves ?? footer.leaves;
  const leaves = named.filter((leaf) => leaf !== undefined);
  if (share.index === 0) {
    result.columns = leaves.map(({ name }) => name);
    const groupRows = rowGroups.map(({ rows }) => rows);
    result.footer = { createdBy, rows: footer.rows, groupRows, tableColumns: table && [...table.columns.keys()] };
  }
  const columns = columnsToAudit(job, named);
  const own = rowGroups.flatMap(({ chunks }) => chunks).filter((chunk) => shareOf(chunk, share) === share.index);
  if (!job.columns) window.expect(own[0]?.pages.offset ?? 0, endOf(own.at(-1)));
  let firstRow = 0;
  for (const [rowGroup, { rows, chunks }] of rowGroups.entries()) {
    const claimedChunks = job.summary ? job.summary.rowGroups[rowGroup]?.chunks : chunks;
    for (const { leaf, claimedAt, storedAt } of columns) {
      const claims = claimedChunks?.[claimedAt];
      const chunk = chunks[storedAt];
      if (!claims || shareOf(chunk, share) !== share.index) continue;

      const origin = { ...originOf(job, rowGroup, createdBy), column: leaf.name, firstRow };
      const notebook = new Notebook(result, origin);
      if (!chunk) {
        notebook.skip({ cause: "unsupported", message: "the data file has no column of this name and type" });
      } else if (chunk.filePath && basename(chunk.filePath) !== basename(job.file.path)) {
        notebook.skip({ cause: "unsupported", message: "the values are stored in another file" });
      } else {
        window.expect(chunk.pages.offset, endOf(chunk));
        const subject = { window, chunk, leaf, notebook };
        const observed = await (job.summary
          ? auditSummarisedChunk(subject, claims)
          : auditChunk(subject, partitionsOf(leaf, leaves, job.partitions)));
        if (!observed) continue;
        result.counts.push({ rowGroup, column: leaf.name, rows: observed.rows });
        if (job.ranges) result.ranges.push(rangeOf(origin.row_group ?? rowGroup, leaf, claims, observed));
        const sighting =
          table &&
          (await notebook.attempt("the table's claims", () => table.sight(subject, observed, rowGroup, firstRow)));
        if (sighting) result.sightings.push(sighting);
      }
    }
    firstRow += rows;
  }
}

/** A summary may order its columns otherwise than the data file. `storedAt` is -1 for one that the file lacks. */
function columnsToAudit(job: Job, leaves: (Leaf | undefined)[]): { leaf: Leaf; claimedAt: number; storedAt: number }[] {
  const isWanted = wantedBy(job);
  return (job.summary?.leaves ?? leaves)
    .flatMap((claimed, claimedAt) => {
      if (!claimed) return [];
      const storedAt = job.summary ? leaves.findIndex((own) => own && isSameColumn(own, claimed)) : claimedAt;
      return { leaf: leaves[storedAt] ?? claimed, claimedAt, storedAt };
    })
    .filter(({ leaf }) => isWanted(leaf.path[0] ?? ""));
}

function endOf(chunk: Chunk | undefined): number {
  return chunk ? chunk.pages.offset + chunk.pages.length : 0;
}

function shareOf(chunk: Chunk | undefined, { job, of }: Share): number {
  return Math.max(0, Math.min(of - 1, Math.floor(((chunk?.pages.offset ?? 0) / job.file.size) * of)));
}

function isSameColumn(a: Leaf, b: Leaf): boolean {
  return a.name === b.name && isDeepStrictEqual(a.type, b.type);
}

/** Hive writes folder names in lower case, so case counts only between columns that differ in nothing else. */
function partitionsOf(leaf: Leaf, leaves: Leaf[], partitions: PartitionClaim[]): PartitionClaim[] {
  if (leaf.path.length > 1 || leaf.maxRepetition > 0) return [];
  return partitions.filter(
    ({ column }) =>
      column === leaf.name ||
      (column.toLowerCase() === leaf.name.toLowerCase() && !leaves.some(({ name }) => name === column)),
  );
}

function rangeOf(row_group: number, { name, type }: Leaf, { statistics }: Chunk, observed: Observed): RowGroupRange {
  const [min, max] = [statistics.min ?? statistics.deprecatedMin, statistics.max ?? statistics.deprecatedMax].map(
    (bytes) => (bytes && isBound(bytes, type) ? boundOf(bytes, type) : undefined),
  );
  return {
    row_group,
    column: name,
    claimed: formatRange(min, max, type.meaning),
    actual: formatRange(observed.min?.value, observed.max?.value, type.meaning),
  };
}
