import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
// Pinned, because 1.6.0 crashes Node 20 on load.
import { tryLock } from "fs-native-extensions";
import { codeOf, UsageError } from "../../core/errors.js";

/** PGlite lets two processes open one folder and corrupt it. The kernel drops this lock when its holder dies. */
export function lockFolder(folder: string): () => void {
  const descriptor = openLockFile(folder);
  if (tryLock(descriptor)) return () => closeSync(descriptor);
  closeSync(descriptor);
  throw new UsageError(`Another prunewatch is using the store in ${folder}. Stop it, or choose another --data-dir.`);
}

function openLockFile(folder: string): number {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return openSync(join(folder, "lock"), "a");
  } catch (error) {
    throw new UsageError(`Cannot keep the store in ${folder} (${codeOf(error)}). Give --data-dir a writable folder.`);
  }
}
