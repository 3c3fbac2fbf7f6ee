import type { ColumnType, Generated } from "kysely";
import type { Actor, BackfillState, Declaration, LedgerBodies, TableName } from "../../core/backfill.js";

type Json<Value> = ColumnType<Value, string, string>;

/** `faulty`: it has failed, and its table is watched for the fix. */
export type Phase = "beginning" | "refused" | "open" | "ending" | "faulty" | "closed";

/** What has to be seen to be put right. */
export interface Fault {
  /** The keys of the audits that found a false claim. */
  audits: string[];
  samples: number[];
  content: boolean;
  /** Where the content or the metadata was wrong, as salted digests, since a partition's name is a value. */
  partitions: string[];
  /** The versions of the files that must never be taken for appends. */
  impostors: string[];
}

/** A backfill that was open on the same table at some time, on other partitions. */
export interface Neighbour<File = unknown> {
  id: string;
  predicate: string;
  /** The files in its partitions when it began, unless it began first. */
  found?: File[];
  /** And when it ended, if they were checked. */
  left?: File[];
}

export interface BackfillTables {
  "prunewatch.ledger": TableName & {
    seq: number;
    at: Date;
    kind: keyof LedgerBodies;
    backfill: string | null;
    actor: string;
    stated_actor: string | null;
    summary: Json<unknown>;
    evidence: string;
    values_digest: string;
    previous: string;
    hash: string;
  };
  /** One row. New entries chain from it, so that entries cut from the end leave a gap. */
  "prunewatch.ledger_head": { seq: number; hash: string };
  "prunewatch_private.ledger_values": { seq: number; body: string };
  /** The reconciler's work. What is known of a backfill is read from the ledger alone. */
  "prunewatch.backfill_jobs": TableName & {
    id: string;
    phase: Phase;
    since: Generated<Date>;
    declaration: Json<Declaration>;
    author: Json<Actor>;
    ender: ColumnType<Actor | null, never, string>;
    attempts: Generated<number>;
    progress: string | null;
    fault: ColumnType<Fault | null, never, string>;
    recheck_at: Generated<Date>;
    rechecked_snapshot: string | null;
  };
  /** Kept until the backfill has passed, or its fault is fixed. */
  "prunewatch_private.backfill_work": {
    id: string;
    predicate: string | null;
    refusal: string | null;
    baseline: string | null;
    neighbours: Generated<Neighbour[]>;
  };
  /** Files that came while a backfill was open, read before it could compact them. */
  "prunewatch_private.backfill_arrivals": { id: string; version: string; number: Generated<number>; file: unknown };
  /** A null `due_at` is a turn that is under way, or whose holder has died. */
  "prunewatch.table_watches": TableName & {
    holder: string | null;
    held_until: Generated<Date>;
    due_at: Generated<Date | null>;
    snapshot: string | null;
  };
  /** The files that only a backfill may rewrite or remove. */
  "prunewatch.known_files": TableName & { version: string; path: string };
  "prunewatch.file_contents": TableName & { key: string; content: unknown };
  "prunewatch_views.backfills": BackfillRow;
  "prunewatch_views.undeclared_changes": UndeclaredRow;
}

/** The columns of the view that the service itself reads. */
export interface BackfillRow extends TableName {
  id: string;
  state: BackfillState;
  author: string;
  reason: string;
  begun_at: Date;
  ended_at: Date | null;
  fixed_at: Date | null;
  signed_off_by: string | null;
}

export interface UndeclaredRow extends TableName {
  entry: number;
  noticed_at: Date;
  files_rewritten: number;
  files_removed: number;
}
