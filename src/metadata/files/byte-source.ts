import { closeSync, openSync, readSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Unreadable } from "../auditor/unreadable.js";
import type { FileVersion } from "./file-version.js";

/** One version of a file, wherever it is stored. */
export interface ByteSource {
  readonly size: number;
  /** Fills all of `target` with the bytes from `offset` on. */
  read(target: Uint8Array, offset: number): Promise<void>;
  /** Where a read is a request: says that this stretch will be read, so that it can be fetched at once. */
  expect?(start: number, end: number): void;
}

const LONGEST_TURN_MS = 2;
let turnStarted = 0;

/** Opens a file for as long as `use` runs. */
export async function withFile<Result>(
  file: FileVersion,
  use: (source: ByteSource) => Promise<Result>,
): Promise<Result> {
  if (file.etag !== undefined) return use(new (await import("./s3/object-source.js")).ObjectSource(file));
  const descriptor = openSync(file.path, "r");
  try {
    return await use({ size: file.size, read: (target, offset) => readFully(descriptor, target, offset) });
  } finally {
    closeSync(descriptor);
  }
}

/**
 * A blocking read costs far less than a trip through the thread pool. The event loop still needs its turns:
 * messages arrive in them, and the buffers of native codecs are freed.
 */
async function readFully(descriptor: number, target: Uint8Array, offset: number): Promise<void> {
  if (performance.now() - turnStarted > LONGEST_TURN_MS) {
    await nextTurn();
    turnStarted = performance.now();
  }
  for (let filled = 0; filled < target.length; ) {
    const count = readSync(descriptor, target, filled, target.length - filled, offset + filled);
    if (count === 0) throw new Unreadable("changed", "the file shrank while it was being read");
    filled += count;
  }
}
