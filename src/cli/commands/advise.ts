import { ADVICE_LIMITS, type Advice } from "../../core/advice.js";
import { fetchReport } from "../api-client.js";
import { parseOption } from "../config/option.js";
import { rerunTime } from "../config/schema.js";
import { ExitCode } from "../exit-code.js";
import { describeAdvice } from "../layout/describe-advice.js";
import { report } from "../output.js";

const QUIET_START_MS = 2000;

export interface AdviseOptions {
  source: string;
  table: string;
  days?: string;
  sampleRows?: string;
  time?: string;
  url: string;
  json?: boolean;
}

export async function advise(options: AdviseOptions): Promise<number> {
  const { source, table, days, sampleRows, url } = options;
  const seconds = parseOption("--time", options.time, rerunTime) ?? ADVICE_LIMITS.seconds;
  const body = { source, table, seconds, days: days && Number(days), sample_rows: sampleRows && Number(sampleRows) };
  const notice = setTimeout(() => console.error("Writing and measuring scratch copies…"), QUIET_START_MS);
  // The service stops a step that takes the whole time, so it answers within twice that.
  const patience = 2 * (seconds + ADVICE_LIMITS.graceSeconds);
  const found = await fetchReport<Advice>(url, "/api/advice", "candidates", {
    body,
    seconds: Math.ceil(patience),
  }).finally(() => clearTimeout(notice));
  report(found, options, () => describeAdvice(found));
  if ([found.current, ...found.candidates].some(({ changed }) => changed.length > 0)) return ExitCode.fault;
  return found.complete ? ExitCode.ok : ExitCode.undecided;
}
