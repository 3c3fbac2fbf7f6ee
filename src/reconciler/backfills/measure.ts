import { hash } from "node:crypto";
import { NO_CONTENT } from "../../core/checksum/content.js";
import { count } from "../../core/format.js";
import type { ColumnTypes, FileContent } from "../../engines/content-reader.js";
import { recordContents } from "../../store/backfills/files.js";
import { updateJob } from "../../store/backfills/jobs.js";
import type { ListedFile } from "./child/list.js";
import { type Desk, keepProblem, TableProblem } from "./desk.js";
import type { Scope } from "./scope.js";
import { bytesOf, type MeasuredFile } from "./table-file.js";

const BATCH_BYTES = 32 * 2 ** 20;
const BATCH_FILES = 200;
/** Well-compressed files hold many rows to a byte. */
const SLOWEST_BYTES_PER_SECOND = 2 ** 13;
const LONGEST_SECONDS = 86_400;

export interface Method {
  backfill: string;
  types: ColumnTypes;
  /** Null unless the rows outside it are to be told apart. */
  predicate: string | null;
  scope: Scope;
}

/** A file's content depends on its version, and on the types that its partition's values are given. */
export function contentKey({ version, values }: ListedFile, types: ColumnTypes): string {
  return hash("sha256", JSON.stringify([version, Object.keys(values).map((column) => types[column])]), "base64url");
}

export function measured(
  { version, path, partition, bytes, written_at }: ListedFile,
  content: Partial<MeasuredFile>,
): MeasuredFile {
  return { version, path, partition, bytes, written_at, ...content };
}

/** Reads the files in their order, and remembers the content of each, so that no later backfill has to. */
export async function measure(desk: Desk, files: ListedFile[], method: Method): Promise<MeasuredFile[]> {
  const done: MeasuredFile[] = [];
  for (const batch of batchesOf(files)) {
    if (done.length > 0) {
      await updateJob(desk.store, method.backfill, {
        progress: `read ${done.length} of ${count(files.length, "file")}`,
      });
    }
    const contents = await read(desk, batch, method);
    desk.bytesRead += bytesOf(batch);
    const rows = batch.flatMap((file, index) => {
      const content = contents[index];
      if (!content || "problem" in content) return [];
      const { columns, spellings, all } = content;
      return { key: contentKey(file, method.types), content: { columns, spellings, all } };
    });
    await recordContents(desk.store, desk.table, rows);
    for (const [index, file] of batch.entries()) {
      // Even a file that cannot be read is known to have no row outside a predicate that takes its whole partition.
      const isInside = method.predicate !== null && method.scope.placementOf(file) === "inside";
      done.push(measured(file, { ...(isInside && { outside: NO_CONTENT }), ...contents[index] }));
    }
  }
  return done;
}

/** A file that kills the process or outruns its limits is singled out. */
async function read(desk: Desk, files: ListedFile[], method: Method): Promise<(FileContent | { problem: string })[]> {
  const seconds = Math.min(
    desk.source.budget.seconds + Math.ceil(bytesOf(files) / SLOWEST_BYTES_PER_SECOND),
    LONGEST_SECONDS,
  );
  const placed = files.map((file) => ({
    file: file.file,
    values: file.values,
    placement: method.scope.placementOf(file),
  }));
  const contents = await desk
    .run("read", seconds, desk.reader(method.types), method.predicate, placed)
    .catch(keepProblem);
  if (!(contents instanceof TableProblem)) return contents;
  if (files.length === 1) return [{ problem: contents.message }];
  const half = files.length >> 1;
  return [...(await read(desk, files.slice(0, half), method)), ...(await read(desk, files.slice(half), method))];
}

function* batchesOf(files: ListedFile[]): Generator<ListedFile[]> {
  let batch: ListedFile[] = [];
  let bytes = 0;
  for (const file of files) {
    bytes += file.bytes;
    if (batch.push(file) < BATCH_FILES && bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
