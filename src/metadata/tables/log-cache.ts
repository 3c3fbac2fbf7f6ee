import { basename } from "node:path";
import pMap from "p-map";
import { UsageError } from "../../core/errors.js";
import { Recent } from "../../core/recent.js";
import { corrupt, Unreadable } from "../auditor/unreadable.js";
import { type FileVersion, versionKey } from "../files/file-version.js";
import { readBytes } from "../files/storage.js";

const READS_AT_ONCE = 16;
const TABLES_KEPT = 256;

/** Keeps what was parsed for each table's last listing, so that the next reads only the files that are new. */
export class LogCache<Parsed> {
  private readonly tables = new Recent<Map<string, Parsed>>(TABLES_KEPT);

  constructor(private readonly parse: (bytes: Buffer, file: FileVersion) => Parsed | Promise<Parsed>) {}

  async read(root: string, files: FileVersion[]): Promise<Parsed[]> {
    const last = this.tables.get(root);
    const read = async (file: FileVersion): Promise<[string, Parsed]> => [
      versionKey(file),
      last?.get(versionKey(file)) ?? (await this.readOne(file)),
    ];
    const parsed = await pMap(files, read, { concurrency: READS_AT_ONCE });
    this.tables.set(root, new Map(parsed));
    return parsed.map(([, value]) => value);
  }

  private async readOne(file: FileVersion): Promise<Parsed> {
    const bytes = await readBytes(file);
    try {
      return await this.parse(bytes, file);
    } catch (error) {
      if (error instanceof Unreadable || error instanceof UsageError) throw error;
      // A parser's own message can quote the file, and so the data.
      throw corrupt(`${basename(file.path)} cannot be decoded`);
    }
  }
}
