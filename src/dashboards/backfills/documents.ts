import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { UsageError } from "../../core/errors.js";
import { checkLedger } from "../../store/backfills/ledger.js";
import type { Store } from "../../store/schema.js";
import { idOf, refusal, unknown } from "./actions.js";
import { reportHtml } from "./page/standalone.js";
import { type Report, readReport } from "./report.js";
import { reportCsv } from "./report-csv.js";

import { signDocument, signReport } from "./seal.js";
import type { Signer } from "./signer.js";

export const MEDIA_TYPES = { json: "application/json", html: "text/html", csv: "text/csv" };

export type Format = keyof typeof MEDIA_TYPES;

/** An entry that was altered may no longer have its shape, and then the ledger's own problem is the one to tell. */
export async function reportOf(context: Context, store: Store): Promise<Report> {
  const id = idOf(context);
  const report = await readReport(store, id).catch((error: Error) => error);
  if (report && !(report instanceof Error)) return report;
  const { problem } = await checkLedger(store);
  throw problem ? refusal(`${problem} It has no report on ${id}.`) : (report ?? unknown(id));
}

export function withKey<Result>(use: () => Result): Result {
  try {
    return use();
  } catch (error) {
    throw error instanceof UsageError ? new HTTPException(500, { message: error.message }) : error;
  }
}

/** The report as a signed file. */
export function documentOf(report: Report, format: Format, signer: Signer): string {
  return withKey(() => {
    if (format === "json") return `${JSON.stringify(signReport(report, signer), null, 2)}\n`;
    return signDocument(format, (format === "html" ? reportHtml : reportCsv)(report, signer.publicKey), report, signer);
  });
}
