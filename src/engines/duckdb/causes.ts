import type { Source } from "../../core/source.js";
import type { DataFile } from "../../metadata/files/table.js";
import { footerFacts } from "../../metadata/parquet/footer-facts.js";
import type { Explanation } from "../engine.js";
import { findCauseInFiles, type Suspects } from "../file-cause.js";
import type { Prepared } from "./prepare.js";
import { columnsUsed, isAmong } from "./sql/columns-used.js";

export async function findCause({ query, pinned, database }: Prepared, source: Source): Promise<Explanation> {
  // DuckDB reads no page index, and believes a Hive folder's name on both sides.
  const claims: Suspects["claims"] = ["min", "max", "null_count", "row_count", "bloom_filter"];
  const found = await findCauseInFiles(
    { files: pinned.originals, columns: columnsUsed(query), claims, ignoresLog: true },
    source,
  );
  if (!database || found.cause === "metadata") return found;
  return {
    ...found,
    cause: "unknown",
    culprit: "It reads the database file, whose statistics the audit cannot check.",
  };
}

/** DuckDB does not read a chunk whose null count says that it is all NULL, whichever optimisers are off. */
export async function checkBlindSpots({ query, pinned }: Prepared, source: Source): Promise<Explanation | undefined> {
  const used = columnsUsed(query);
  const columnsOf = (file: DataFile): string[] => {
    const stored = footerFacts(file)?.allNullColumns ?? [];
    // A table may have renamed its columns since.
    return file.entry && stored.length > 0 ? used : stored.filter((column) => isAmong(used, column));
  };
  const believed = pinned.files.map(columnsOf);
  const files = pinned.originals.filter((_, index) => believed[index]?.length);
  if (files.length === 0) return undefined;
  const columns = [...new Set(believed.flat())];
  return findCauseInFiles({ files, columns, claims: ["null_count"], ignoresLog: true }, source);
}
