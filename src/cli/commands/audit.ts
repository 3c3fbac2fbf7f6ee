import type { AuditReport } from "../../core/finding.js";
import { type AuditProgress, auditPath } from "../../metadata/audit-path.js";
import { ExitCode } from "../exit-code.js";
import { renderFindings } from "../print-findings.js";

const EXIT_CODES = { sound: ExitCode.ok, unsound: ExitCode.fault, incomplete: ExitCode.undecided };
const QUIET_START_MS = 1000;

export async function audit(path: string, options: { json?: boolean }): Promise<number> {
  const progress = progressLine();
  const report = await auditPath(path, { onProgress: progress.show }).finally(progress.clear);
  console.log(options.json ? JSON.stringify(report, null, 2) : renderReport(report));
  return EXIT_CODES[report.verdict];
}

function renderReport(report: AuditReport): string {
  const { verdict, findings, hazards, unchecked } = report;
  const tally = [
    findings.length > 0 ? counted(findings.length, "false claim") : "no false claims",
    ...(hazards.length > 0 ? [counted(hazards.length, "hazard")] : []),
    ...(unchecked.length > 0 ? [`${unchecked.length} unchecked`] : []),
  ];
  const summary = `${verdict}: ${tally.join(", ")} (${counted(report.files, "file")}, ${size(report.bytes_read)} read)`;
  return [renderFindings(report), summary].filter(Boolean).join("\n\n");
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
      const line = `auditing: ${Math.floor(fraction * 100)}%, ${counted(findings, "false claim")} so far`;
      stderr.write(stderr.isTTY ? `${eraseLine}${line}` : `${line}\n`);
      isShown = true;
    },
    clear() {
      if (isShown && stderr.isTTY) stderr.write(eraseLine);
    },
  };
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}
