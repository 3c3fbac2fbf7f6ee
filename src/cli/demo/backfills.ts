import { rmSync } from "node:fs";
import { join } from "node:path";
import { DuckDBConnection } from "@duckdb/node-api";
import { instrumentDuckDB, shutdown } from "../../client/index.js";
import { quoteString } from "../../core/sql/quote.js";
import type { Report } from "../../dashboards/backfills/report.js";
import { bytesOf, declared, headline } from "../../dashboards/backfills/wording.js";
import { escapeGlob } from "../../metadata/files/glob.js";
import { beginBackfill, endBackfill, signOffBackfill } from "../commands/backfill/commands.js";
import { table } from "../output.js";
import { seeded } from "./data.js";
import { type Claim, writeParquet } from "./parquet-file.js";
import { SOURCE } from "./workload.js";

const MONTHS = ["2026-10", "2026-11", "2026-12"];
const REPRICED = "2026-12";
const FILES = 3;
const FILE_ROWS = 2000;
const GROUP_ROWS = 1000;
const TOP_PRICE = 10_000;

const QUERIES = [
  "SELECT count(*) AS orders, sum(price_cents) AS cents FROM orders WHERE customer = 417",
  `SELECT count(*) AS large FROM orders WHERE price_cents > ${TOP_PRICE}`,
];

type Order = Record<"order_id" | "customer" | "price_cents", number>;

function ordersOf(month: number, file: number): Order[] {
  const below = seeded(100 + 10 * month + file);
  const first = (10 * month + file) * FILE_ROWS;
  return Array.from({ length: FILE_ROWS }, (_, row) => ({
    order_id: first + row,
    customer: below(1000),
    price_cents: 1 + below(TOP_PRICE),
  }));
}

function write(folder: string, month: string, name: string, orders: Order[], claim?: Claim): void {
  const names = ["order_id", "customer", "price_cents"] as const;
  const columns = names.map((name) => ({ name, type: "integer" as const, values: orders.map((order) => order[name]) }));
  writeParquet(join(folder, `month=${month}`, `${name}.parquet`), columns, GROUP_ROWS, claim);
}

const eachFile = <Result>(use: (file: number) => Result): Result[] =>
  Array.from({ length: FILES }, (_, file) => use(file));

const sorted = (month: string): Order[] =>
  eachFile((file) => ordersOf(MONTHS.indexOf(month), file))
    .flat()
    .sort((a, b) => a.customer - b.customer);

/** Writes `month=…/part-N.parquet`, in the order in which the orders came. */
export function writeOrders(folder: string): void {
  for (const [index, month] of MONTHS.entries())
    eachFile((file) => write(folder, month, `part-${file}`, ordersOf(index, file)));
}

/** Plays a pipeline, its auditor and the application, and gives the three reports. */
export async function playBackfills(folder: string, url: string): Promise<Report[]> {
  const db = instrumentDuckDB(await DuckDBConnection.create(), { source: SOURCE, url, serviceName: "billing" });
  await db.run(`CREATE VIEW orders AS FROM read_parquet(${quoteString(join(escapeGlob(folder), "*", "*.parquet"))})`);
  const query = async (): Promise<void> => {
    for (const sql of QUERIES) await db.runAndReadAll(sql);
    await shutdown();
  };
  const backfill = async (
    id: string,
    options: { reason: string; where?: string; expectUnchanged?: boolean; layoutVersion?: string },
    work: () => unknown,
  ): Promise<Report> => {
    await beginBackfill(id, { url, source: SOURCE, table: "orders", by: "data-platform", ...options });
    await work();
    return endBackfill(id, { url });
  };

  await query();
  const compaction = {
    reason: "Compact each month, sorted by customer",
    expectUnchanged: true,
    layoutVersion: "by-customer",
  };
  await backfill("compact-orders", compaction, () => {
    for (const month of MONTHS) {
      write(folder, month, "sorted", sorted(month));
      eachFile((file) => rmSync(join(folder, `month=${month}`, `part-${file}.parquet`)));
    }
    write(folder, "2027-01", "part-0", ordersOf(MONTHS.length, 0).slice(0, 200));
  });

  const where = `month = '${REPRICED}'`;
  const withTax = sorted(REPRICED).map((order) => ({ ...order, price_cents: Math.round(1.2 * order.price_cents) }));
  const stale: Claim = (truth, column) => (column === "price_cents" ? { ...truth, max_value: TOP_PRICE } : truth);
  await backfill("add-tax", { reason: "December's prices were loaded without tax", where }, () => {
    write(folder, REPRICED, "sorted", withTax, stale);
    return query();
  });
  const repair = { reason: "Write December's statistics again", where, expectUnchanged: true };
  const fix = await backfill("fix-statistics", repair, () => write(folder, REPRICED, "sorted", withTax));
  db.closeSync();

  const clean = await signOffBackfill("compact-orders", { url, by: "auditor" });
  const exception = "The prices are right, and fix-statistics mended the metadata.";
  return [clean, await signOffBackfill("add-tax", { url, by: "auditor", exception }), fix];
}

export function tellBackfills(reports: Report[]): string[] {
  const [clean, stale, fix] = reports;
  if (clean?.state !== "passed" || !stale?.fault?.fix || fix?.state !== "passed") {
    throw new Error("The demo's backfills did not reach the verdicts that they should have.");
  }
  const failures = stale.checks.filter(({ result }) => result === "failed");
  return [
    "4. A backfill has to write its metadata again",
    `   orders: ${MONTHS.length} months are compacted. Then December gets new prices under its old statistics, and is mended.`,
    "",
    ...table([
      ["backfill", "declared", "queries read", "result"],
      ...reports.map((report) => [
        report.id,
        declared(report),
        `from ${bytesOf(report.bytes_read.queries_before)} to ${bytesOf(report.bytes_read.queries_after)}`,
        headline(report).toLowerCase(),
      ]),
    ]),
    "",
    ...failures.map(({ detail }) => `   ${stale.id}: ${detail}`),
    `   Its signed report lists the ${stale.fault.exposure.runs} queries that ran meanwhile, and the checks that verified the fix.`,
  ];
}
