import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

/** Call it at the top of a test file. The function that it returns makes folders, all removed after the file. */
export function scratchFolders() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "prunewatch-test-")));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return (prefix = "case") => mkdtempSync(join(root, prefix));
}
