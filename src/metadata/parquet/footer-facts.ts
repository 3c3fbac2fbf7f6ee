import { closeSync, openSync, readSync } from "node:fs";
import { Recent } from "../../core/recent.js";
import { remember } from "../../core/remember.js";
import { type FileVersion, versionKey } from "../files/file-version.js";
import { type Extent, locateFooter, parseFooter, TRAILER_LENGTH } from "./format/footer.js";

/** What a rerun and the client take from a footer, without judging it. */
export interface FooterFacts {
  groupRows: number[];
  /** The lower-case top-level columns that have a chunk which claims to hold only nulls. */
  allNullColumns: string[];
}

const known = new Recent<FooterFacts | undefined>(100_000);

/** Undefined for a footer that cannot be read. */
export function footerFacts(file: FileVersion): FooterFacts | undefined {
  return remember(known, versionKey(file), () => readFacts(file));
}

/**
 * The rows in each row group of the files. Undefined if one is unreadable, or if reading takes longer than `withinMs`;
 * what was read is remembered, so a later call gets further.
 */
export function rowGroupSizes(files: FileVersion[], withinMs: number): number[] | undefined {
  const deadline = performance.now() + withinMs;
  const sizes: number[][] = [];
  for (const file of files) {
    const facts = performance.now() < deadline ? footerFacts(file) : known.get(versionKey(file));
    if (!facts) return undefined;
    sizes.push(facts.groupRows);
  }
  return sizes.flat();
}

function readFacts({ path, size }: FileVersion): FooterFacts | undefined {
  try {
    const place = locateFooter(readNow(path, { offset: size - TRAILER_LENGTH, length: TRAILER_LENGTH }), size);
    if (!place) return undefined;
    const { leaves, rowGroups } = parseFooter(readNow(path, place));
    const allNull = rowGroups.flatMap(({ chunks }) =>
      chunks.flatMap(({ values, statistics: { nulls = 0 } }, at) =>
        values > 0 && nulls >= values ? (leaves[at]?.path[0]?.toLowerCase() ?? []) : [],
      ),
    );
    return { groupRows: rowGroups.map(({ rows }) => rows), allNullColumns: [...new Set(allNull)] };
  } catch {
    return undefined;
  }
}

/** The client cannot wait for a turn of the event loop. */
function readNow(path: string, { offset, length }: Extent): Uint8Array {
  const bytes = new Uint8Array(length);
  const descriptor = openSync(path, "r");
  try {
    readSync(descriptor, bytes, 0, length, offset);
    return bytes;
  } finally {
    closeSync(descriptor);
  }
}
