import type { Result } from "./cluster.js";

/**
 * A query that gives the number of another's rows and a checksum of them, so that they stay in the cluster.
 * `checksum` adds hashes up, so each row is hashed as a whole first. Nested values have no text, and are summed apart.
 */
export function digestOf(text: string, columns: Result["columns"]): string {
  const names = columns.map((_, at) => `c${at}`);
  const texts = columns.map(({ type }, at) => asText(`c${at}`, type));
  const row = `xxhash64(to_utf8(json_format(CAST(ARRAY[${["''", ...texts.filter(Boolean)].join(", ")}] AS json))))`;
  const checksums = [row, ...names.filter((_, at) => !texts[at])].map((value) => `checksum(${value})`);
  return `SELECT count(*), ${checksums.join(", ")} FROM (${text}) AS result (${names.join(", ")})`;
}

function asText(column: string, type: string): string | undefined {
  if (/^(array|map|row)\(/.test(type)) return undefined;
  if (type === "varbinary") return `to_hex(${column})`;
  if (type === "json") return `json_format(${column})`;
  // Adding zero makes the two zeros one.
  return `CAST(${/^(double|real)$/.test(type) ? `${column} + 0` : column} AS varchar)`;
}
