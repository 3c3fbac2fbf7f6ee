import { type Check, type EndSummary, type Examination, type LedgerBodies, verdictOf } from "../../core/backfill.js";
import { readExposure } from "../../store/backfills/exposure.js";
import { addKnownFiles, forgetKnownFiles } from "../../store/backfills/files.js";
import { advance, handBack, type Job } from "../../store/backfills/jobs.js";
import { appendEntry, UNNAMED } from "../../store/backfills/ledger.js";
import { recordLabel } from "../../store/layout-labels.js";
import { countAttempt } from "./attempt.js";
import { readBaseline } from "./baseline.js";
import { type Desk, keepProblem, TableProblem } from "./desk.js";
import { type Examined, examine } from "./examine.js";
import { lookForFixes, noteUnfixed } from "./fix.js";
import { asStored, without } from "./table-file.js";

type Evidence = LedgerBodies["ended"]["evidence"];

/** Makes the checks, and enters them in the ledger with their verdict. */
export async function end(desk: Desk, job: Job): Promise<void> {
  const { store, table, log } = desk;
  const { id, declaration } = job;
  const outcome = await countAttempt(desk, job)
    .then(() => check(desk, id))
    .catch(keepProblem);
  const { examined, evidence } =
    outcome instanceof TableProblem ? { examined: undefined, evidence: unexamined(outcome) } : outcome;
  const summary = summarise(evidence, desk.bytesRead);
  // Before this one is seen to have ended, so that whoever waits for it finds the earlier report complete.
  if (summary.verdict === "passed") await lookForFixes(desk, await desk.list(), id);
  evidence.checks.push(...(await noteUnfixed(desk)));

  const phase = summary.verdict === "failed" ? "faulty" : "closed";
  const change = {
    phase,
    fault: JSON.stringify(examined?.fault ?? null),
    rechecked_snapshot: evidence.census?.snapshot,
  } as const;
  const hasEnded = await advance(store, id, ["ending"], change, async (transaction) => {
    const entry = { ...table, backfill: id, actor: job.ender ?? UNNAMED, summary, evidence };
    await appendEntry(transaction, { kind: "ended", ...entry }, examined?.values);
    if (declaration.layout_version !== null) {
      await recordLabel(transaction, { ...table, layout_version: declaration.layout_version, given_by: "backfill" });
    }
    if (!examined) return;
    if (examined.left) await handBack(transaction, id, examined.left);
    await forgetKnownFiles(transaction, table, "in", without(examined.before, examined.after).map(asStored));
    await addKnownFiles(transaction, table, examined.after.filter(({ state }) => state !== "unfinished").map(asStored));
  });
  const fields = { backfill: id, source: table.source, table: table.table_name };
  if (hasEnded) log[summary.verdict === "passed" ? "info" : "warn"](fields, `backfill ${summary.verdict}`);
}

async function check(desk: Desk, id: string): Promise<{ examined: Examined; evidence: Evidence }> {
  const backfill = await readBaseline(desk.store, id);
  const examined = await examine(desk, backfill);
  const { examination, census, changes } = examined;
  const shapes = examination.queries.map(({ query_hash }) => query_hash);
  const hasFailed = verdictOf(examination.checks) === "failed";
  const exposure = hasFailed
    ? await readExposure(desk.store, desk.table, shapes, exposedFrom(examined, backfill.begun_at))
    : null;
  return { examined, evidence: { ...examination, census, changes, exposure } };
}

/** A false claim dates from the writing of its file. For any other fault, all that is known is when the backfill began. */
function exposedFrom({ examination: { findings, queries }, fault, after }: Examined, begun_at: string): string {
  const written = new Map(after.map(({ path, written_at }) => [path, written_at]));
  const isUnplaced = fault.content || queries.some(({ cause }) => cause !== null && cause !== "metadata");
  const times = findings.map(({ file }) => written.get(file) ?? begun_at);
  return [...times, ...(isUnplaced ? [begun_at] : [])].sort()[0] ?? begun_at;
}

function unexamined({ message }: TableProblem): Evidence {
  const checks: Check[] = [
    { name: "table", result: "incomplete", detail: "The checks could not be made.", places: [] },
  ];
  const unchecked: Examination["unchecked"] = [
    { file: "", row_group: null, column: null, cause: "io_error", problem: message },
  ];
  return { checks, unchecked, findings: [], hazards: [], queries: [], census: null, changes: null, exposure: null };
}

function summarise({ checks, queries, census, changes, exposure }: Evidence, bytes_read: number): EndSummary {
  const files = (...kinds: string[]): number | null =>
    changes?.files.filter(({ change }) => kinds.includes(change)).length ?? null;
  const compared = queries.filter(
    ({ before, after }) => typeof before?.bytes_opened === "number" && typeof after?.bytes_opened === "number",
  );
  const bytesAt = (end: "before" | "after"): number | null =>
    compared.length > 0 ? compared.reduce((sum, query) => sum + (query[end]?.bytes_opened ?? 0), 0) : null;
  return {
    verdict: verdictOf(checks),
    problems: checks
      .flatMap(({ result, detail }) => (result === "failed" || result === "incomplete" ? detail : []))
      .join(" "),
    partitions_changed:
      changes?.partitions.filter(({ change }) => change !== "none" && change !== "appended").length ?? null,
    files_written: files("added", "changed"),
    files_appended: files("appended", "absorbed"),
    rows: census?.totals.rows ?? null,
    bytes: census?.totals.bytes ?? null,
    bytes_read,
    query_bytes_before: bytesAt("before"),
    query_bytes_after: bytesAt("after"),
    exposed_from: exposure?.from ?? null,
    exposed_runs: exposure?.runs ?? null,
  };
}
