import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, UsageError } from "../../core/errors.js";
import { exportFiles } from "../../dashboards/grafana/export-files.js";
import { loadConfig } from "../config/config.js";
import { resolvePath } from "../config/paths.js";
import { ExitCode } from "../exit-code.js";
import { report } from "../output.js";
import { externalUrl } from "../service/external-url.js";

export function exportDashboards(options: { out: string; config?: string; json?: boolean }): number {
  if (!options.out.trim()) throw new UsageError("--out is empty. Give a folder, such as ./grafana.");
  const config = loadConfig(options.config);
  const out = resolvePath(process.cwd(), options.out);
  const url = externalUrl(config, config.port);
  const files = exportFiles(config.alerts ?? {}, url);
  for (const [name, text] of files) {
    const path = join(out, name);
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    } catch (error) {
      throw new UsageError(`Cannot write ${path} (${codeOf(error)}). Give --out a folder that you may write to.`);
    }
  }
  const names = [...files.keys()];
  report({ out, files: names, url }, options, () => [
    `Wrote to ${out}:`,
    ...names.map((name) => `  ${name}`),
    "",
    `Links lead to ${url}, which alerts.external_url changes. docs/grafana.md tells how to install the files.`,
  ]);
  return ExitCode.ok;
}
