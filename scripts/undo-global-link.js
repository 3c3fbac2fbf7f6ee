import { lstatSync, mkdirSync, unlinkSync } from "node:fs";
import { join } from "node:path";

/**
 * To build a package from git, npm runs a second `npm install` in a temporary clone. Under --global that one is global
 * too, and replaces the folder that is being installed with a link to the clone. This puts the folder back.
 *
 * Nothing else may be unpacked there meanwhile. npm unpacks a package that bundles a dependency before all others,
 * which is the only reason for `bundleDependencies` in package.json.
 */
export function undoGlobalLink() {
  const { _PACOTE_NO_PREPARE_: isGitBuild, npm_config_global, npm_config_global_prefix: prefix } = process.env;
  if (!isGitBuild || npm_config_global !== "true") return;
  const folder = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", "prunewatch");
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  unlinkSync(folder);
  mkdirSync(folder);
}
