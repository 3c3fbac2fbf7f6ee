import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openStore } from "../../src/store/open.js";

/** PGlite's first start takes seconds, so it is made once and copied. */
export default async function setup({ provide }) {
  const folder = mkdtempSync(join(tmpdir(), "prunewatch-template-"));
  await (await openStore({ folder })).destroy();
  provide("embeddedTemplate", folder);
  return () => rmSync(folder, { recursive: true, force: true });
}
