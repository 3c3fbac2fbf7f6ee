import type { Status } from "../../store/status.js";
import { fetchReport } from "../api-client.js";
import { ExitCode } from "../exit-code.js";
import { report, table } from "../output.js";

export async function status(options: { url: string; json?: boolean }): Promise<number> {
  const found = await fetchReport<Status>(options.url, "/api/status", "verdicts");
  report(found, options, () => describe(found));
  return found.verdicts.mismatch > 0 ? ExitCode.fault : ExitCode.ok;
}

function describe({ spans, queued, verdicts, reasons, recent_mismatches }: Status): string[] {
  const indented = Object.entries(reasons).map(([reason, total]): [string, number] => [`  ${reason}`, total]);
  const totals = [...Object.entries({ spans, queued, ...verdicts }), ...indented];
  return [
    ...table(totals.map(([name, total]) => [name, total.toLocaleString("en-US")])),
    ...recent_mismatches.flatMap((mismatch) => [
      "",
      `mismatch on ${mismatch.table ?? "a table"} of ${mismatch.source}, at ${mismatch.decided_at}`,
      `  ${mismatch.query ?? "(no text)"}`,
      `  ${mismatch.detail}`,
      `  cause ${mismatch.cause}, basis ${mismatch.basis}, sample ${mismatch.sample_id}, trace ${mismatch.trace_id}`,
    ]),
  ];
}
