import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** The path of a program that `.ci/install-lake` installs. */
export function lakeProgram(path) {
  const program = fileURLToPath(new URL(`../../.lake/${path}`, import.meta.url));
  if (!existsSync(program)) throw new Error(`${program} is missing. Run .ci/install-lake.`);
  return program;
}
