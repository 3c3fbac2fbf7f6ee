import { sql } from "kysely";
import { withoutValues } from "../core/finding.js";
import type { Reported } from "../core/replay.js";
import type { Obstacle } from "../core/span.js";
import { storable } from "../core/text.js";
import type { Outcome } from "../core/verdict.js";
import { after } from "./after.js";
import { sampledSpans } from "./sampled-spans.js";
import type { Store } from "./schema.js";

/** A claim on a sample. Each claim raises `attempts`, which is how a holder whose lease ran out is fenced off. */
export interface Lease {
  sampleId: number;
  attempts: number;
}

export interface Sample extends Lease {
  traceId: string;
  queryHash: string;
  source: string;
  table?: string;
  service?: string;
  startedAt: Date;
  replay: string | null;
  obstacle?: Obstacle;
  reported: Reported;
}

/** Takes the oldest sample that nobody holds, from any source but the `resting` ones. */
export async function claimSample(store: Store, leaseSeconds: number, resting: string[]): Promise<Sample | undefined> {
  const next = store
    .selectFrom("prunewatch.queue")
    .select("sample_id")
    .where("available_at", "<=", sql<Date>`now()`)
    .$if(resting.length > 0, (query) => query.where("source", "not in", resting))
    .orderBy("sample_id")
    .limit(1)
    .forUpdate()
    .skipLocked();
  const row = await store
    .with("claim", (db) =>
      db
        .updateTable("prunewatch.queue")
        .set((column) => ({ available_at: after(leaseSeconds), attempts: column("attempts", "+", 1) }))
        .where("sample_id", "=", next)
        .returningAll(),
    )
    .selectFrom("claim")
    .innerJoin(sampledSpans(store), "span.id", "claim.sample_id")
    .leftJoin("prunewatch_private.replays as replay", "replay.sample_id", "span.id")
    .selectAll("span")
    .select(["claim.sample_id", "claim.attempts", "replay.replay"])
    .executeTakeFirst();
  if (!row) return undefined;
  return {
    sampleId: row.sample_id,
    attempts: row.attempts,
    traceId: row.trace_id,
    queryHash: row.query_hash,
    source: row.source ?? "",
    table: row.table_name ?? undefined,
    service: row.service ?? undefined,
    startedAt: row.started_at,
    replay: row.replay,
    obstacle: row.obstacle_reason ? { reason: row.obstacle_reason, detail: row.obstacle_detail ?? "" } : undefined,
    reported: {
      snapshot: row.snapshot ?? undefined,
      checksum: row.checksum ?? undefined,
      order: row.order_checksum ?? undefined,
      rows: row.rows_returned ?? undefined,
      engineVersion: row.engine_version ?? undefined,
    },
  };
}

/** Keeps the sample from others for `seconds` from now: to renew a lease, or to try again later. */
export async function holdSample(store: Store, lease: Lease, seconds: number): Promise<void> {
  await heldBy(store, lease)
    .set({ available_at: after(seconds) })
    .execute();
}

/** Gives the sample back as if it had not been claimed. */
export async function releaseSample(store: Store, lease: Lease): Promise<void> {
  await heldBy(store, lease)
    .set({ available_at: after(0), attempts: lease.attempts - 1 })
    .execute();
}

function heldBy(store: Store, { sampleId, attempts }: Lease) {
  return store.updateTable("prunewatch.queue").where("sample_id", "=", sampleId).where("attempts", "=", attempts);
}

/** False if the lease was lost, and then nothing is written. So a sample gets exactly one verdict. */
export function recordVerdict(
  store: Store,
  { sampleId, attempts }: Lease,
  outcome: Outcome,
  alongside?: (transaction: Store) => Promise<void>,
): Promise<boolean> {
  const { verdict, basis, reason, cause, tolerance, snapshot, engine_version, engine_message } = outcome;
  const json = (value: object | null): string | null => value && JSON.stringify(value);
  return store.transaction().execute(async (transaction) => {
    const held = await transaction
      .deleteFrom("prunewatch.queue")
      .where("sample_id", "=", sampleId)
      .where("attempts", "=", attempts)
      .returning("sample_id")
      .executeTakeFirst();
    if (!held) return false;
    const findings = json([...outcome.findings, ...outcome.hazards].map(withoutValues));
    const runs = {
      findings,
      settings: json(outcome.settings),
      pruned: json(outcome.pruned),
      reference: json(outcome.reference),
    };
    const detail = storable(outcome.detail);
    await transaction
      .insertInto("prunewatch.verdicts")
      .values({ ...held, verdict, basis, reason, cause, detail, tolerance, snapshot, engine_version, ...runs })
      .execute();
    if (verdict === "mismatch" || engine_message || outcome.findings.length > 0) {
      const notes = { findings: json(outcome.findings), hazards: json(outcome.hazards) };
      const rows = { ...notes, missing_rows: json(outcome.missing_rows), extra_rows: json(outcome.extra_rows) };
      await transaction
        .insertInto("prunewatch_private.evidence")
        .values({ ...held, ...rows, engine_message: engine_message && storable(engine_message) })
        .execute();
    }
    await alongside?.(transaction);
    return true;
  });
}
