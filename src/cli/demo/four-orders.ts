import { join } from "node:path";
import { count, formatNumber, percent } from "../../core/format.js";
import type { LayoutReport } from "../../core/layout.js";
import { DEFAULT_BUDGET, type Source } from "../../core/source.js";
import { inspect } from "../../engines/duckdb/layout/inspect.js";
import { partOf, table } from "../output.js";
import { seeded } from "./data.js";
import { writeParquet } from "./parquet-file.js";

const ROWS = 4096;
const GROUP_ROWS = 128;
const BITS = 10;
const SIDE = 2 ** BITS;
const OUTLIER_PERCENT = 2;
const BOX_PERCENT = 12;

interface Event {
  time: number;
  tenant: number;
}

const band = (from: number): string => `BETWEEN ${from} AND ${from + Math.round((SIDE * BOX_PERCENT) / 100) - 1}`;

const BOX = `time ${band(300)} AND tenant ${band(550)}`;

/** Interleaves the bits of both values, with outliers at the edge of the square. */
function zValue({ time, tenant }: Event): number {
  const spread = (value: number): number => Number.parseInt(Math.min(Math.max(value, 0), SIDE - 1).toString(2), 4);
  return 2 * spread(time) + spread(tenant);
}

/** By the name of its file. The events are made in random order. */
const ORDERS: Record<string, (event: Event) => number> = {
  random: () => 0,
  by_time: ({ time }) => time,
  by_tenant: ({ tenant }) => tenant,
  z_order: zValue,
};

const fileOf = (folder: string, order: string): string => join(folder, "events", `${order}.parquet`);

/** So that the console can draw them. */
export function eventTables(folder: string): Source["tables"] {
  return Object.fromEntries(Object.keys(ORDERS).map((order) => [`events_${order}`, { path: fileOf(folder, order) }]));
}

/** Events fill a square evenly. An outlier lies anywhere within half a side of it. */
function writeEvents(folder: string): void {
  const below = seeded(3);
  const events = Array.from({ length: ROWS }, (): Event => {
    const isOutlier = below(100) < OUTLIER_PERCENT;
    const value = (): number => (isOutlier ? below(2 * SIDE) - SIDE / 2 : below(SIDE));
    return { time: value(), tenant: value() };
  });
  for (const [order, keyOf] of Object.entries(ORDERS)) {
    const sorted = events.toSorted((a, b) => keyOf(a) - keyOf(b));
    const columns = (["time", "tenant"] as const).map((name) => ({
      name,
      type: "integer" as const,
      values: sorted.map((event) => event[name]),
    }));
    writeParquet(fileOf(folder, order), columns, GROUP_ROWS);
  }
}

/** Runs `layout --where` on each order of the events. */
export async function tryFourOrders(folder: string, scratch: string): Promise<Map<string, LayoutReport>> {
  writeEvents(folder);
  const source: Source = { name: "demo", engine: "duckdb", tables: {}, roots: [folder], budget: DEFAULT_BUDGET };
  const reports = new Map<string, LayoutReport>();
  for (const order of Object.keys(ORDERS)) {
    reports.set(order, (await inspect({ source, path: fileOf(folder, order), where: BOX }, scratch)).report);
  }
  return reports;
}

export function tellFourOrders(reports: Map<string, LayoutReport>): string[] {
  return [
    `   events: ${count(ROWS, "row")} of (time, tenant) in groups of ${GROUP_ROWS}, with ${OUTLIER_PERCENT}% outliers, in four orders.`,
    `   A box ${BOX_PERCENT}% wide on both columns, ${BOX}:`,
    "",
    ...table([
      ["order", "groups read", "for nothing", "rows read", "matches", "one time reads", "one tenant reads"],
      ...[...reports].map(([order, { where, columns }]) => [
        order,
        partOf(where?.groups_read, where?.groups_considered),
        ...[where?.groups_read_for_nothing, where?.rows_read, where?.rows_matching].map((n) => formatNumber(n ?? 0)),
        ...columns.map(({ lookup_share }) => percent(lookup_share ?? 0, 1)),
      ]),
    ]),
  ];
}
