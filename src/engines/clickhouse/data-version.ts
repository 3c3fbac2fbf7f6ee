import { hash } from "node:crypto";
import type { Table } from "./guard.js";
import type { Server } from "./server.js";
import type { Settings } from "./switches.js";

/** The active parts of each table that has any. A part is never changed: a merge or a mutation makes another. */
export type Parts = Map<string, string[]>;

const escaped = (text: string, quote: string): string => quote + text.replace(/[\\'`]/g, "\\$&") + quote;
export const literal = (text: string): string => escaped(text, "'");
const identifier = (text: string): string => escaped(text, "`");
const keyOf = ({ database, name }: Table): string => `${database}.${name}`;

export async function partsOf(server: Server, tables: Table[]): Promise<Parts> {
  if (tables.length === 0) return new Map();
  const rows = await server.rows<[string, string[]]>({
    text: `SELECT concat(database, '.', table), arraySort(groupArray(name)) FROM system.parts
      WHERE active AND (database, table) IN (${tables.map(({ database, name }) => `(${literal(database)}, ${literal(name)})`)})
      GROUP BY database, table ORDER BY database, table`,
  });
  return new Map(rows);
}

export function hasPartsOfAll(parts: Parts, tables: Table[]): boolean {
  return tables.every((table) => parts.has(keyOf(table)));
}

export function snapshotOf(parts: Parts): string {
  return `parts1:${hash("sha256", JSON.stringify([...parts])).slice(0, 32)}`;
}

/** Settings under which a query reads these parts and no later ones. */
export function pinTo(parts: Parts): Settings {
  const filters = [...parts].map(
    ([table, names]) => `${literal(table)}:${literal(`_part IN (${names.map(literal)})`)}`,
  );
  return { additional_table_filters: `{${filters}}` };
}

/** Whether a query that is pinned to `pinned` still reads the same rows. An update is a patch on top of its parts. */
export function stillHolds(pinned: Parts, now: Parts): boolean {
  return [...pinned].every(([table, names]) => {
    const active = new Set(now.get(table));
    return names.every((name) => active.delete(name)) && ![...active].some((name) => name.startsWith("patch-"));
  });
}

/** Tables without parts on this server, such as Distributed ones, have no version but their rows. */
export async function digestOfRest(server: Server, tables: Table[], parts: Parts, settings: Settings): Promise<string> {
  const digests: unknown[] = [];
  for (const { database, name } of tables.filter((table) => !parts.has(keyOf(table)))) {
    const text = `SELECT count(), sum(cityHash64(formatRow('TSV', *))) FROM ${identifier(database)}.${identifier(name)}`;
    digests.push(await server.rows({ text, settings }));
  }
  return JSON.stringify(digests);
}
