import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const HOME = process.env.PRUNEWATCH_ENGINES ?? fileURLToPath(new URL("../../.engines", import.meta.url));

/** The path of something that `.ci/install-programs` installs. */
export function installed(path) {
  if (!existsSync(join(HOME, path))) throw new Error(`${join(HOME, path)} is missing. Run .ci/install-programs.`);
  return join(HOME, path);
}
