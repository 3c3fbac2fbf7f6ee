import { hash } from "node:crypto";
import { type RawBuilder, sql } from "kysely";
import type { Actor, LedgerBodies, TableName } from "../../core/backfill.js";
import type { Store } from "../schema.js";
import { joinEvidence, splitEvidence } from "./erasable.js";

const PAGE = 500;

export const SERVICE: Actor = { name: "prunewatch", stated: null };

/** Whoever ended a backfill with no token and no `--by`. */
export const UNNAMED: Actor = { name: "(not stated)", stated: null };

export type Kind = keyof LedgerBodies;

export interface Head {
  seq: number;
  hash: string;
}

export type NewEntry<K extends Kind> = TableName & LedgerBodies[K] & { kind: K; backfill: string | null; actor: Actor };

export type Entry<K extends Kind = Kind> = { [Each in K]: NewEntry<Each> & Head & { at: string; erased: boolean } }[K];

interface Link extends TableName {
  seq: number;
  at: Date;
  kind: Kind;
  backfill: string | null;
  actor: string;
  stated_actor: string | null;
  summary: string;
  evidence_digest: string;
  values_digest: string;
  previous: string;
}

export const digestOf = (text: string): string => hash("sha256", text);

const digestIn = (column: string): RawBuilder<string> =>
  sql`encode(sha256(convert_to(${sql.ref(column)}, 'UTF8')), 'hex')`;

/** docs/backfills.md specifies this. */
function hashOf(link: Link): string {
  const { previous, seq, at, kind, backfill, source, table_name, actor, stated_actor, summary } = link;
  const fields = [previous, seq, at, kind, backfill, source, table_name, actor, stated_actor, summary];
  return digestOf(JSON.stringify([...fields, link.evidence_digest, link.values_digest]));
}

/** Makes the transaction the ledger's only writer until it ends. */
export function lockLedger(transaction: Store): Promise<Head & { at: Date }> {
  return transaction
    .selectFrom("prunewatch.ledger_head")
    .select(["seq", "hash", sql<Date>`clock_timestamp()::timestamptz(3)`.as("at")])
    .forUpdate()
    .executeTakeFirstOrThrow();
}

/** Call it in a transaction. `values` are kept beside the entry, where they can be erased. */
export async function appendEntry<K extends Kind>(
  transaction: Store,
  entry: NewEntry<K>,
  values?: object,
): Promise<void> {
  const { kind, backfill, source, table_name, actor } = entry;
  const { evidence, body } = splitEvidence(entry.evidence, values);
  const head = await lockLedger(transaction);
  const row = {
    ...{ seq: head.seq + 1, at: head.at, kind, backfill, source, table_name },
    ...{ actor: actor.name, stated_actor: actor.stated, summary: JSON.stringify(entry.summary) },
    ...{ values_digest: digestOf(body), previous: head.hash },
  };
  const next = { seq: row.seq, hash: hashOf({ ...row, evidence_digest: digestOf(evidence) }) };
  await transaction
    .insertInto("prunewatch.ledger")
    .values({ ...row, ...next, evidence, summary: sql`${row.summary}::text::json` })
    .execute();
  await transaction.insertInto("prunewatch_private.ledger_values").values({ seq: row.seq, body }).execute();
  await transaction.updateTable("prunewatch.ledger_head").set(next).execute();
}

/** Oldest first. */
export async function readEntries(store: Store, which: { backfill: string } | { seq: number }): Promise<Entry[]> {
  const rows = await store
    .selectFrom("prunewatch.ledger as entry")
    .leftJoin("prunewatch_private.ledger_values as kept", "kept.seq", "entry.seq")
    .selectAll("entry")
    .select("body")
    .where((it) => ("seq" in which ? it("entry.seq", "=", which.seq) : it("backfill", "=", which.backfill)))
    .orderBy("entry.seq")
    .execute();
  return rows.map(({ actor, stated_actor, at, evidence, body, values_digest, previous, ...rest }) => {
    const parts = { actor: { name: actor, stated: stated_actor }, at: at.toISOString(), erased: body === null };
    const kept = body !== null && digestOf(body) === values_digest ? body : null;
    return { ...rest, ...parts, evidence: joinEvidence(evidence, kept) } as Entry;
  });
}

export function entryOf<K extends Kind>(entries: Entry[], kind: K): Entry<K> | undefined {
  return entries.find((entry) => entry.kind === kind) as Entry<K> | undefined;
}

export interface LedgerState {
  head: Head;
  /** The first break in the chain. */
  problem: string | null;
}

/** Hashes every entry again. `witness` is a head that the ledger once had, and so must still hold. */
export async function checkLedger(store: Store, witness?: Head): Promise<LedgerState> {
  const head = await store.selectFrom("prunewatch.ledger_head").selectAll().executeTakeFirst();
  let last: Head = { seq: 0, hash: "0".repeat(64) };
  const broken = (problem: string): LedgerState => ({ head: head ?? last, problem });
  if (!head) return broken("The ledger's head is missing.");
  for (let links = await readLinks(store, 0); links.length > 0; links = await readLinks(store, last.seq)) {
    for (const link of links) {
      if (link.seq !== last.seq + 1) return broken(`Entry ${last.seq + 1} of the ledger is missing.`);
      if (link.previous !== last.hash)
        return broken(`Entry ${link.seq} of the ledger does not follow from the one before.`);
      if (link.hash !== hashOf(link)) return broken(`Entry ${link.seq} of the ledger was altered.`);
      if ((link.kept_digest ?? link.values_digest) !== link.values_digest) {
        return broken(`The values of entry ${link.seq} of the ledger were altered.`);
      }
      if ([head, witness].some((known) => known?.seq === link.seq && known.hash !== link.hash)) {
        return broken(`The ledger was rewritten at or before entry ${link.seq}.`);
      }
      last = link;
    }
  }
  const length = Math.max(head.seq, witness?.seq ?? 0);
  if (last.seq < length) return broken(`The ledger was cut short: it ends at entry ${last.seq}, and had ${length}.`);
  return { head: { seq: last.seq, hash: last.hash }, problem: null };
}

function readLinks(store: Store, after: number): Promise<(Link & Head & { kept_digest: string | null })[]> {
  return store
    .selectFrom("prunewatch.ledger as entry")
    .leftJoin("prunewatch_private.ledger_values as kept", "kept.seq", "entry.seq")
    .select(["entry.seq", "at", "kind", "backfill", "source", "table_name", "actor", "stated_actor"])
    .select(["values_digest", "previous", "hash", sql<string>`summary::text`.as("summary")])
    .select([digestIn("evidence").as("evidence_digest"), digestIn("body").as("kept_digest")])
    .where("entry.seq", ">", after)
    .orderBy("entry.seq")
    .limit(PAGE)
    .execute();
}
