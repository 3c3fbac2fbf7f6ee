import { count, formatNumber } from "../../core/format.js";
import type { Status } from "../../store/status.js";
import { fetchReport } from "../api-client.js";
import { placeOf } from "../describe-notes.js";
import { ExitCode } from "../exit-code.js";
import { paragraphs, report, table } from "../output.js";
import { describePauses } from "./pause.js";

const FINDINGS_SHOWN = 3;

export async function status(options: { url: string; json?: boolean }): Promise<number> {
  const found = await fetchReport<Status>(options.url, "/api/status", "verdicts");
  report(found, options, () => describe(found));
  return found.incidents + found.audit.findings > 0 ? ExitCode.fault : ExitCode.ok;
}

function describe(found: Status): string[] {
  const { spans, queued, verdicts, reasons, coverage, unchecked_reasons } = found;
  const { problems, ...audit } = found.audit;
  return paragraphs([
    totals(`Coverage of ${count(spans, "span")}`, coverage, unchecked_reasons),
    totals("Reruns", { queued, ...verdicts }, reasons),
    describePauses(found.paused),
    totals("Audit of the files as they are now", audit),
    problems.map((problem) => `not audited: ${problem}`),
    ...found.recent_mismatches.map((mismatch) => [
      `mismatch on ${mismatch.table ?? "a table"} of ${mismatch.source}, at ${mismatch.decided_at}`,
      `  ${mismatch.query ?? "(no text)"}`,
      `  ${mismatch.detail}`,
      `  cause ${mismatch.cause}, basis ${mismatch.basis}, sample ${mismatch.sample_id}, trace ${mismatch.trace_id}`,
      ...mismatch.findings.slice(0, FINDINGS_SHOWN).map((finding) => `  --> ${placeOf(finding)}: ${finding.message}`),
    ]),
    found.recent_findings.map((finding) => `error[${finding.kind}]: ${placeOf(finding)}: ${finding.message}`),
    found.incidents > 0
      ? [`${count(found.incidents, "incident")} unresolved. prunewatch incidents tells what to do.`]
      : [],
  ]);
}

/** `reasons` break down the last of the counts. */
function totals(title: string, counts: Record<string, number>, reasons: Record<string, number> = {}): string[] {
  const indented = Object.entries(reasons).map(([reason, total]): [string, number] => [`  ${reason}`, total]);
  const rows = [...Object.entries(counts), ...indented];
  return [title, ...table(rows.map(([name, total]) => [name, formatNumber(total)]))];
}
