import { basename } from "node:path";
import pMap from "p-map";
import { Recent } from "../../core/recent.js";
import { remember } from "../../core/remember.js";
import { corrupt, Unreadable } from "../auditor/unreadable.js";
import { type FileVersion, versionKey } from "../files/file-version.js";
import { readBytes } from "../files/storage.js";

const READS_AT_ONCE = 16;
const TABLES_KEPT = 256;
/** Spans name older versions, which are listed in between. */
const KEPT_MS = 10_000;

/** Keeps what was parsed for a table's recent listings, so that the next reads only the files that are new. */
export class LogCache<Parsed> {
  private readonly tables = new Recent<Map<string, { parsed: Parsed; usedAt: number }>>(TABLES_KEPT);

  constructor(private readonly parse: (bytes: Buffer, file: FileVersion) => Parsed | Promise<Parsed>) {}

  async read(root: string, files: FileVersion[]): Promise<Parsed[]> {
    const kept = remember(this.tables, root, () => new Map());
    const usedAt = performance.now();
    const read = async (file: FileVersion): Promise<Parsed> => {
      const parsed = kept.get(versionKey(file))?.parsed ?? (await this.readOne(file));
      kept.set(versionKey(file), { parsed, usedAt });
      return parsed;
    };
    const all = await pMap(files, read, { concurrency: READS_AT_ONCE });
    for (const [key, one] of kept) if (one.usedAt < usedAt - KEPT_MS) kept.delete(key);
    return all;
  }

  private async readOne(file: FileVersion): Promise<Parsed> {
    const bytes = await readBytes(file);
    try {
      return await this.parse(bytes, file);
    } catch (error) {
      if (error instanceof Unreadable && ["unsupported", "too_large", "encrypted"].includes(error.reason)) {
        throw new Unreadable(error.reason, `${error.message}, in ${basename(file.path)}`);
      }
      // A parser's own message can quote the file, and so the data.
      throw corrupt(`${basename(file.path)} cannot be decoded`);
    }
  }
}
