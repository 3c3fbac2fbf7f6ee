import type { Signal } from "../../core/alert.js";
import { remember } from "../../core/remember.js";
import type { SignalRow } from "../../store/alerts/tables.js";
import type { Reading } from "../../store/alerts/trends.js";

/** Fewer queries than these, in either period, say nothing. */
const LEAST_OF_TABLE = 50;
const LEAST_OF_SHAPE = 20;
/** Only the worst tables are kept, since each becomes a label. */
const TABLES_KEPT = 20;

export interface Readings {
  before: Reading[];
  recent: Reading[];
  /** Spans whose rerun gave a match or a mismatch. */
  decided: Reading[];
}

/** Like is only compared with like, so a change in the mix of queries moves nothing. */
export function compare(readings: Readings): SignalRow[] {
  const measured = (list: Reading[]): Reading[] => list.filter(({ bytes_opened }) => bytes_opened !== null);
  const { before, recent, decided } = readings;
  const withBytes = { before: measured(before), recent: measured(recent), decided: measured(decided) };
  return [
    ...worstTables("coverage_drop_ratio", readings, coverageDrop),
    ...worstTables("unverified_bytes_drop_ratio", withBytes, (table) =>
      Math.max(0, ...groupBy(table, ["query_hash", "engine", "cache_policy"]).map(bytesDrop)),
    ),
  ];
}

function worstTables(signal: Signal, readings: Readings, measure: (table: Readings) => number): SignalRow[] {
  return groupBy(readings, ["source", "table_name"])
    .map((table) => {
      const { source, table_name } = table.recent[0] as Reading;
      return { signal, source, table_name, value: measure(table) };
    })
    .filter(({ value }) => value > 0)
    .sort((a, b) => b.value - a.value)
    .slice(0, TABLES_KEPT);
}

/** The groups that have spans in both periods. */
function groupBy(readings: Readings, fields: (keyof Reading)[]): Readings[] {
  const groups = new Map<string, Readings>();
  for (const part of ["before", "recent", "decided"] as const) {
    for (const reading of readings[part]) {
      const key = JSON.stringify(fields.map((field) => reading[field]));
      remember(groups, key, () => ({ before: [], recent: [], decided: [] }))[part].push(reading);
    }
  }
  return [...groups.values()].filter(({ before, recent }) => before.length > 0 && recent.length > 0);
}

/** Each shape has the same weight in both periods. */
function coverageDrop(table: Readings): number {
  const checked = (spans: Reading[]): number => shareOf(spans, ({ coverage }) => coverage !== "unchecked");
  let weights = 0;
  let drops = 0;
  for (const { before, recent } of groupBy(table, ["query_hash", "service"])) {
    const weight = Math.min(before.length, recent.length);
    weights += weight;
    drops += weight * (checked(before) - checked(recent));
  }
  return weights < LEAST_OF_TABLE ? 0 : drops / weights;
}

/** Today's median is held against yesterday's lower quartile, since one shape reads more or less with its literals. */
function bytesDrop({ before, recent, decided }: Readings): number {
  if (Math.min(before.length, recent.length) < LEAST_OF_SHAPE) return 0;
  const usual = quantile(before, "bytes_opened", 0.25) ?? 0;
  const now = quantile(recent, "bytes_opened", 0.5) ?? 0;
  if (now >= usual) return 0;

  // As many groups in fewer bytes is a warm cache or better compression. Nothing more was skipped.
  const groups = quantile(recent, "groups_read", 0.5);
  if (groups !== undefined && groups >= (quantile(before, "groups_read", 0.25) ?? Infinity)) return 0;

  // On a snapshot that also gave the usual figure, only the literals can have changed.
  const isLow = ({ bytes_opened }: Reading): boolean => Number(bytes_opened) <= Math.min(2 * now, (now + usual) / 2);
  const usualSnapshots = new Set(before.filter((span) => !isLow(span)).map(({ snapshot }) => snapshot));
  const isExplained = ({ coverage, snapshot }: Reading): boolean =>
    coverage === "rerun" || coverage === "metadata_sound" || (snapshot !== null && usualSnapshots.has(snapshot));
  // A rerun from before the drop says nothing of it, even if its own literals made it read little.
  const isOfDrop = (span: Reading): boolean =>
    isLow(span) &&
    !(
      shareOf(
        before.filter(({ started_at }) => started_at > span.started_at),
        isLow,
      ) < 0.5
    );
  if (decided.some(isOfDrop) || shareOf(recent.filter(isLow), isExplained) >= 0.5) return 0;
  return (usual - now) / usual;
}

function shareOf(spans: Reading[], test: (span: Reading) => boolean): number {
  return spans.filter(test).length / spans.length;
}

function quantile(spans: Reading[], field: "bytes_opened" | "groups_read", share: number): number | undefined {
  const values = spans.flatMap((span) => span[field] ?? []).sort((a, b) => a - b);
  return values[Math.floor(values.length * share)];
}
