import { type Selectable, sql, type Updateable } from "kysely";
import type { Actor, Declaration, TableName } from "../../core/backfill.js";
import { cleaned } from "../rows-of.js";
import type { Store } from "../schema.js";
import { appendEntry } from "./ledger.js";
import type { BackfillTables, Neighbour, Phase } from "./schema.js";
import { isTable, wakeTables } from "./watches.js";

type JobTable = BackfillTables["prunewatch.backfill_jobs"];

export type Job = Selectable<JobTable>;

export type Work = Selectable<BackfillTables["prunewatch_private.backfill_work"]>;

export interface NewBackfill extends TableName {
  id: string;
  declaration: Declaration;
  author: Actor;
  predicate: string | null;
}

export function readJob(store: Store, id: string): Promise<Job | undefined> {
  return store.selectFrom("prunewatch.backfill_jobs").selectAll().where("id", "=", id).executeTakeFirst();
}

/** Oldest first. */
export function readJobs(store: Store, table: TableName, phases: Phase[]): Promise<Job[]> {
  const jobs = store.selectFrom("prunewatch.backfill_jobs").selectAll().where(isTable(table));
  return jobs.where("phase", "<>", "closed").where("phase", "in", phases).orderBy("since").execute();
}

/** Undefined if it has been erased. */
export function readWork(store: Store, id: string): Promise<Work | undefined> {
  return store.selectFrom("prunewatch_private.backfill_work").selectAll().where("id", "=", id).executeTakeFirst();
}

/** False if the id is taken. That of a backfill that was refused is free again. */
export function requestBegin(
  store: Store,
  { predicate, declaration, author, ...named }: NewBackfill,
): Promise<boolean> {
  const job = {
    ...named,
    phase: "beginning" as const,
    declaration: JSON.stringify(declaration),
    author: JSON.stringify(author),
  };
  return store.transaction().execute(async (transaction) => {
    await transaction
      .deleteFrom("prunewatch.backfill_jobs")
      .where("id", "=", job.id)
      .where("phase", "=", "refused")
      .execute();
    const insert = transaction.insertInto("prunewatch.backfill_jobs").values(job);
    if (
      !(await insert
        .onConflict((conflict) => conflict.doNothing())
        .returning("id")
        .executeTakeFirst())
    )
      return false;
    await eraseWork(transaction, job.id);
    await transaction.insertInto("prunewatch_private.backfill_work").values({ id: job.id, predicate }).execute();
    await wakeTables(transaction, [named]);
    return true;
  });
}

export async function requestEnd(store: Store, job: Job, ender: Actor): Promise<void> {
  await advance(store, job.id, ["open"], { phase: "ending", ender: JSON.stringify(ender) }, (transaction) =>
    wakeTables(transaction, [job]),
  );
}

/** False if it is no longer open. The table's known files stay as they were, so its changes show as undeclared. */
export function abandon(store: Store, job: Job, actor: Actor, reason: string): Promise<boolean> {
  const { id: backfill, source, table_name } = job;
  return advance(store, backfill, ["open", "ending"], { phase: "closed" }, async (transaction) => {
    const entry = { backfill, source, table_name, actor, summary: { reason }, evidence: null };
    await appendEntry(transaction, { kind: "abandoned", ...entry });
    await wakeTables(transaction, [job]);
  });
}

export async function refuse(store: Store, id: string, refusal: string): Promise<void> {
  await advance(store, id, ["beginning"], { phase: "refused" }, (transaction) =>
    updateWork(transaction, id, { refusal, predicate: null }),
  );
}

/** Moves a job on, and does `alongside` in the same transaction. False if another was first, and then does nothing. */
export function advance(
  store: Store,
  id: string,
  from: Phase[],
  change: Updateable<JobTable> & { phase: Phase },
  alongside: (transaction: Store) => Promise<void>,
): Promise<boolean> {
  return store.transaction().execute(async (transaction) => {
    const moved = await transaction
      .updateTable("prunewatch.backfill_jobs")
      .set({ ...change, since: sql`now()`, attempts: 0, progress: null })
      .where("id", "=", id)
      .where("phase", "in", from)
      .returning("id")
      .executeTakeFirst();
    if (!moved) return false;
    await alongside(transaction);
    if (change.phase === "closed") await eraseWork(transaction, id);
    return true;
  });
}

export async function updateJob(store: Store, id: string, change: Updateable<JobTable>): Promise<void> {
  await store.updateTable("prunewatch.backfill_jobs").set(change).where("id", "=", id).execute();
}

export async function updateWork(store: Store, id: string, change: Partial<Omit<Work, "neighbours">>): Promise<void> {
  await store.updateTable("prunewatch_private.backfill_work").set(change).where("id", "=", id).execute();
}

export async function addNeighbour(store: Store, id: string, neighbour: Neighbour): Promise<void> {
  await store
    .updateTable("prunewatch_private.backfill_work")
    .set({ neighbours: sql`neighbours || ${JSON.stringify(cleaned([neighbour]))}::text::jsonb` })
    .where("id", "=", id)
    .execute();
}

/** Tells a backfill's neighbours how it left its partitions. */
export async function handBack(store: Store, id: string, left: object[]): Promise<void> {
  for (const other of (await readWork(store, id))?.neighbours ?? []) {
    const theirs = (await readWork(store, other.id))?.neighbours ?? [];
    const neighbours = cleaned(theirs.map((neighbour) => (neighbour.id === id ? { ...neighbour, left } : neighbour)));
    await store
      .updateTable("prunewatch_private.backfill_work")
      .set({ neighbours: sql`${JSON.stringify(neighbours)}::text::jsonb` })
      .where("id", "=", other.id)
      .execute();
  }
}

async function eraseWork(store: Store, id: string): Promise<void> {
  await store.deleteFrom("prunewatch_private.backfill_work").where("id", "=", id).execute();
}
