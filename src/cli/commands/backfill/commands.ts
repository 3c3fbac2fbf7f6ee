import { writeFileSync } from "node:fs";
import { codeOf, UsageError } from "../../../core/errors.js";
import type { LedgerReport, Progress } from "../../../dashboards/backfills/routes.js";
import type { SignedReport } from "../../../dashboards/backfills/seal.js";
import type { LedgerState } from "../../../store/backfills/ledger.js";
import type { BackfillList } from "../../../store/backfills/list.js";
import { fetchReport } from "../../api-client.js";
import { ExitCode } from "../../exit-code.js";
import { print, report } from "../../output.js";
import { describeBeginning, describeList, describeReport, describeSignOffs } from "./describe.js";
import { pathOf, untilDone } from "./wait.js";

/** Making a report hashes the whole ledger again. */
const REPORT_SECONDS = 300;

interface Options {
  url: string;
  json?: boolean;
  by?: string;
}

export interface BeginOptions extends Options {
  source: string;
  table: string;
  reason: string;
  where?: string;
  expectUnchanged?: boolean;
  /** False with `--no-appends`. */
  appends?: boolean;
  layoutVersion?: string;
}

function signedReport(url: string, path: string, body?: object): Promise<SignedReport> {
  return fetchReport<SignedReport>(url, path, "seal", { body, seconds: REPORT_SECONDS });
}

export async function beginBackfill(id: string, options: BeginOptions): Promise<SignedReport> {
  const {
    url,
    source,
    table,
    by,
    reason,
    where,
    expectUnchanged: expect_unchanged,
    appends = true,
    layoutVersion: layout_version,
  } = options;
  const body = { id, source, table, by, reason, where, expect_unchanged, no_appends: !appends, layout_version };
  const { phase, refusal } = await untilDone(
    url,
    id,
    await fetchReport<Progress>(url, "/api/backfills", "phase", { body }),
  );
  if (phase === "refused") throw new UsageError(`Backfill ${id} did not begin. ${refusal ?? ""}`.trim());
  return signedReport(url, pathOf(id));
}

export async function endBackfill(id: string, { url, by }: Options): Promise<SignedReport> {
  await untilDone(url, id, await fetchReport<Progress>(url, pathOf(id, "/end"), "phase", { body: { by } }));
  return signedReport(url, pathOf(id));
}

export function signOffBackfill(
  id: string,
  { url, by, exception }: Options & { exception?: string },
): Promise<SignedReport> {
  return signedReport(url, pathOf(id, "/sign-off"), { by, exception });
}

export async function begin(id: string, options: BeginOptions): Promise<number> {
  const begun = await beginBackfill(id, options);
  report(begun, options, () => describeBeginning(begun));
  return ExitCode.ok;
}

export async function end(id: string, options: Options): Promise<number> {
  const ended = await endBackfill(id, options);
  report(ended, options, () => describeReport(ended));
  if (ended.state === "failed") return ExitCode.fault;
  return ended.state === "passed" && !ended.ledger.problem ? ExitCode.ok : ExitCode.undecided;
}

/** The report of a backfill that failed is still a report. Only a broken ledger is a fault here. */
export async function show(id: string, options: Options & { html?: string; csv?: string }): Promise<number> {
  const { url, html, csv } = options;
  const files = Object.entries({ html, csv }).flatMap(([format, file]) => (file === undefined ? [] : { format, file }));
  if (files.length === 0) {
    const found = await signedReport(url, pathOf(id));
    report(found, options, () => describeReport(found));
    return found.ledger.problem ? ExitCode.fault : ExitCode.ok;
  }
  let problem: string | null = null;
  for (const { format, file } of files) {
    const path = pathOf(id, `/documents/${format}`);
    const { text, ledger } = await fetchReport<{ text: string; ledger: LedgerState }>(url, path, "text", {
      seconds: REPORT_SECONDS,
    });
    try {
      writeFileSync(file, text);
    } catch (error) {
      throw new UsageError(`Cannot write ${file} (${codeOf(error)}). Give --${format} a file in a folder that exists.`);
    }
    problem = ledger.problem;
    print([`Wrote ${file}.`, ...(problem ? [problem] : [])]);
  }
  return problem ? ExitCode.fault : ExitCode.ok;
}

export async function signOff(id: string, options: Options & { exception?: string }): Promise<number> {
  const signed = await signOffBackfill(id, options);
  report(signed, options, () => describeSignOffs(signed));
  return ExitCode.ok;
}

export async function abandon(id: string, options: Options & { reason: string }): Promise<number> {
  const abandoned = await signedReport(options.url, pathOf(id, "/abandon"), { by: options.by, reason: options.reason });
  report(abandoned, options, () => [
    `Backfill ${id} is abandoned. Any files that it rewrote or removed will show as undeclared.`,
  ]);
  return ExitCode.ok;
}

export async function list(options: Options): Promise<number> {
  const found = await fetchReport<BackfillList>(options.url, "/api/backfills", "backfills");
  report(found, options, () => describeList(found));
  return ExitCode.ok;
}

export async function key(options: Options): Promise<number> {
  const { key } = await fetchReport<LedgerReport>(options.url, "/api/ledger", "key", { seconds: REPORT_SECONDS });
  report({ key }, options, () => [key]);
  return ExitCode.ok;
}
