import type { AuditReport } from "../../core/finding.js";
import { count, formatBytes } from "../../core/format.js";
import { type AuditProgress, auditPath } from "../../metadata/audit-path.js";
import { describeNotes } from "../describe-notes.js";
import { ExitCode } from "../exit-code.js";
import { paragraphs, report } from "../output.js";

const EXIT_CODES = { sound: ExitCode.ok, unsound: ExitCode.fault, incomplete: ExitCode.undecided };
const QUIET_START_MS = 1000;

export async function audit(path: string, options: { at?: string; json?: boolean }): Promise<number> {
  const progress = progressLine();
  const found = await auditPath(path, { version: options.at, onProgress: progress.show }).finally(progress.clear);
  report(found, options, () => describe(found));
  return EXIT_CODES[found.verdict];
}

function describe(found: AuditReport): string[] {
  const { verdict, findings, hazards, unchecked, format, version, files, bytes_read } = found;
  const tally = [
    findings.length > 0 ? count(findings.length, "false claim") : "no false claims",
    ...(hazards.length > 0 ? [count(hazards.length, "hazard")] : []),
    ...(unchecked.length > 0 ? [`${unchecked.length} unchecked`] : []),
  ];
  const table = version === null ? "" : `${format} version ${version}, `;
  const summary = `${verdict}: ${tally.join(", ")} (${table}${count(files, "file")}, ${formatBytes(bytes_read)} read)`;
  return paragraphs([...describeNotes(found), [summary]]);
}

/** On a terminal, one line that is redrawn. In a log, a new line now and then. */
function progressLine(): { show(progress: AuditProgress): void; clear(): void } {
  const { stderr } = process;
  const eraseLine = "\r\x1b[K";
  let due = performance.now() + QUIET_START_MS;
  let isShown = false;
  return {
    show({ fraction, findings }) {
      if (performance.now() < due) return;
      due = performance.now() + (stderr.isTTY ? 100 : 10_000);
      const line = `auditing: ${Math.floor(fraction * 100)}%, ${count(findings, "false claim")} so far`;
      stderr.write(stderr.isTTY ? `${eraseLine}${line}` : `${line}\n`);
      isShown = true;
    },
    clear() {
      if (isShown && stderr.isTTY) stderr.write(eraseLine);
    },
  };
}
