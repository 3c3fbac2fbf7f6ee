import type { Finding } from "../../core/finding.js";
import { count } from "../../core/format.js";
import type { Explanation } from "../engine.js";
import { blame, serverFinding } from "../server-finding.js";
import { type Scan, scansOf } from "./plan.js";
import type { Session } from "./session.js";
import type { Table } from "./tables.js";

const RANGES_NAMED = 10;
const BLOCK = "(ctid::text::point)[0]::bigint";

/** Holds each index that the pruned plan asks, and each bound and CHECK that it may believe, against the rows. */
export async function findCause(session: Session, pruned: Scan[], tables: Table[]): Promise<Explanation> {
  const findings: Finding[] = [];
  let isComplete = true;
  const probe = async (check: () => Promise<Finding[]>): Promise<void> => {
    try {
      findings.push(...(await check()));
    } catch {
      isComplete = false;
    }
  };
  const indexScans = pruned.filter(({ index }) => index);
  for (const scan of indexScans) await probe(() => checkIndex(session, scan));
  const isSkipped = ({ quoted }: Table): boolean => !pruned.some(({ table }) => table === quoted);
  for (const table of tables.filter(isSkipped)) await probe(() => checkConstraints(session, table));
  // Partitions that are pruned while the query runs are all in the plan.
  for (const table of findings.length > 0 ? [] : tables.filter((table) => !isSkipped(table))) {
    await probe(() => checkConstraints(session, table));
  }
  if (findings.length > 0)
    return blame([...new Map(findings.map((found) => [found.file + found.field, found])).values()]);
  const indexes = [...new Set(indexScans.map(({ index }) => index))].join(", ");
  const culprit = indexes ? `The pruned plan reads ${indexes}.` : undefined;
  return { cause: isComplete && !indexes ? "reader" : "unknown", findings, hazards: [], culprit };
}

/** Counts the rows that meet the index's condition in each block range, with the index and without. */
async function checkIndex(session: Session, { table, alias, index, condition = "true" }: Scan): Promise<Finding[]> {
  await session.switchTo("reference");
  const [{ name, method, pages } = { name: "", method: "", pages: 1 }] = await session.rows<{
    name: string;
    method: string;
    pages: number;
  }>(
    `SELECT format('%s.%I', relnamespace::regnamespace, relname) AS name, amname AS method,
       coalesce((SELECT option_value::int FROM pg_options_to_table(reloptions) WHERE option_name = 'pages_per_range'),
         CASE amname WHEN 'brin' THEN 128 ELSE 1 END) AS pages
     FROM pg_class JOIN pg_am ON pg_am.oid = relam WHERE pg_class.oid = $1::regclass`,
    [index],
  );
  const text = `SELECT (${BLOCK} / ${pages})::float8 AS range, count(*)::float8 AS rows FROM ONLY ${table} AS ${alias} WHERE ${condition} GROUP BY 1`;
  const tally = async (): Promise<Map<number, number>> =>
    new Map((await session.rows<{ range: number; rows: number }>(text)).map(({ range, rows }) => [range, rows]));
  const actual = await tally();
  await session.switchTo("pruned", "enable_seqscan", "constraint_exclusion");
  if (!(await scansOf(session, text)).some((scan) => scan.index === index)) throw new Error("The index is not used.");
  const claimed = await tally();
  const wrong = [...new Set([...actual.keys(), ...claimed.keys()])].filter(
    (range) => actual.get(range) !== claimed.get(range),
  );
  if (wrong.length === 0) return [];
  const rowsIn = (ranges: Map<number, number>): string =>
    `${count(
      wrong.reduce((total, range) => total + (ranges.get(range) ?? 0), 0),
      "row",
    )} there where ${condition}`;
  const message = `the ${method} index is wrong about the rows in blocks ${blocksOf(wrong, pages)}`;
  return [
    serverFinding({
      file: name,
      kind: "index",
      field: method,
      message,
      claimed: rowsIn(claimed),
      actual: rowsIn(actual),
    }),
  ];
}

/** Neighbouring ranges are told as one. */
function blocksOf(ranges: number[], pages: number): string {
  const sorted = ranges.toSorted((a, b) => a - b);
  const starts = sorted.filter((range, at) => sorted[at - 1] !== range - 1);
  const ends = sorted.filter((range, at) => sorted[at + 1] !== range + 1);
  const named = starts
    .slice(0, RANGES_NAMED)
    .map((start, at) => `${start * pages}-${((ends[at] as number) + 1) * pages - 1}`);
  return (
    named.join(", ") + (starts.length > named.length ? ` and ${count(starts.length - named.length, "more range")}` : "")
  );
}

async function checkConstraints(session: Session, { oid, quoted, name: file }: Table): Promise<Finding[]> {
  await session.switchTo("reference");
  const constraints = await session.rows<{ name: string | null; claim: string }>(
    `SELECT NULL AS name, claim FROM pg_get_partition_constraintdef($1) AS claim WHERE claim IS NOT NULL
     UNION ALL SELECT conname, pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conrelid = $1 AND contype = 'c' AND convalidated`,
    [oid],
  );
  const findings: Finding[] = [];
  for (const { name, claim } of constraints) {
    const [{ rows = 0, first = "" } = {}] = await session.rows<{ rows?: number; first?: string }>(
      `SELECT count(*)::float8 AS rows, min(ctid) AS first FROM ONLY ${quoted} WHERE NOT (${claim})`,
    );
    if (rows === 0) continue;
    const message =
      name === null
        ? "the partition holds rows outside its bounds"
        : `the table holds rows that fail its CHECK ${name}`;
    const actual = `false for ${count(rows, "row")}, the first at ctid ${first}`;
    findings.push(
      serverFinding({ file, kind: "constraint", field: name ?? "partition bound", message, claimed: claim, actual }),
    );
  }
  return findings;
}
