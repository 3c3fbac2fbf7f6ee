import type { Counters } from "../../core/counters.js";
import type { Session } from "./session.js";

/** A table or partition that the reference reads. */
export interface Table {
  oid: number;
  /** As in a `Scan`. */
  quoted: string;
  name: string;
  bytes: number;
  blockBytes: number;
  isPartition: boolean;
}

export function describeTables(session: Session, quoted: string[]): Promise<Table[]> {
  return session.rows<Table>(
    `SELECT oid, quoted, format('%s.%I', relnamespace::regnamespace, relname) AS name, pg_relation_size(oid)::float8 AS bytes,
       current_setting('block_size')::int AS "blockBytes", relispartition AS "isPartition"
     FROM unnest($1::text[]) AS quoted JOIN pg_class ON oid = quoted::regclass`,
    [[...new Set(quoted)]],
  );
}

/** How many blocks of each table this transaction has fetched. Parallel workers keep counts of their own. */
export async function blocksFetched(session: Session, tables: Table[]): Promise<number[]> {
  const text = "SELECT pg_stat_get_xact_blocks_fetched(oid)::float8 AS blocks FROM unnest($1::oid[]) AS oid";
  return (await session.rows<{ blocks: number }>(text, [tables.map(({ oid }) => oid)])).map(({ blocks }) => blocks);
}

/** A group is a heap block. One that is fetched again counts again in the bytes, and not in the groups. */
export function countersOf(tables: Table[], fetched: number[]): Counters {
  const sum = (of: (table: Table, blocks: number) => number): number =>
    tables.reduce((total, table, at) => total + of(table, fetched[at] ?? 0), 0);
  const partitionsConsidered = sum(({ isPartition }) => Number(isPartition));
  const partitionsRead = sum(({ isPartition }, blocks) => Number(isPartition && blocks > 0));
  return {
    groupsConsidered: sum(({ bytes, blockBytes }) => bytes / blockBytes),
    groupsRead: sum(({ bytes, blockBytes }, blocks) => Math.min(blocks, bytes / blockBytes)),
    bytesOpened: sum(({ blockBytes }, blocks) => blocks * blockBytes),
    ...(partitionsConsidered > 0 && { partitionsConsidered, partitionsRead }),
  };
}
