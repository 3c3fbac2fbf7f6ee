import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { instrumentDuckDB, shutdown } from "../../client/index.js";
import { quoteString } from "../../core/sql/quote.js";
import { escapeGlob } from "../../metadata/files/glob.js";
import { HIDDEN_DAY, SALES } from "./data.js";

export const SOURCE = "demo";

export interface Step {
  label: string;
  layoutVersion: string;
  sql: string;
}

const revenue = (day: string, layouts: string[]): Step[] =>
  layouts.map((layoutVersion) => ({
    label: layoutVersion,
    layoutVersion,
    sql: `SELECT sum(quantity * price_cents) / 100 AS revenue FROM sales WHERE product = 'P07' AND day = DATE '${day}'`,
  }));

const EVERY_COLUMN = "sum(metres), sum(fare_cents), max(driver), max(route), avg(second_of_day)";
const ONE_PARTITION = "region = 'north' AND date = DATE '2027-01-03'";
const ONE_HOUR = "second_of_day BETWEEN 25200 AND 28799";

export const STEPS = {
  layouts: revenue(SALES.askedDay, ["shuffled", "clustered"]),
  trips: Object.entries({
    "full scan": `SELECT ${EVERY_COLUMN} FROM trips`,
    "partition pruning": `SELECT ${EVERY_COLUMN} FROM trips WHERE ${ONE_PARTITION}`,
    "row-group skipping": `SELECT ${EVERY_COLUMN} FROM trips WHERE ${ONE_HOUR}`,
    projection: "SELECT sum(fare_cents) FROM trips",
    "all three": `SELECT sum(fare_cents) FROM trips WHERE ${ONE_PARTITION} AND ${ONE_HOUR}`,
  }).map(([label, sql]): Step => ({ label, layoutVersion: "by-region-and-date", sql })),
  footers: revenue(HIDDEN_DAY, ["clustered", "narrowed", "widened", "no-statistics"]),
};

/** Plays the application: runs each step through the client, and gives the first value that each returned. */
export async function runWorkload(
  folder: string,
  url: string,
  steps = Object.values(STEPS).flat(),
): Promise<Map<Step, string>> {
  const instance = await DuckDBInstance.create();
  const answers = new Map<Step, string>();
  const files = (...parts: string[]): string => `read_parquet(${quoteString(join(escapeGlob(folder), ...parts))})`;
  for (const step of steps) {
    const { layoutVersion, sql } = step;
    const db = instrumentDuckDB(await instance.connect(), { source: SOURCE, url, layoutVersion, serviceName: "demo" });
    if (STEPS.trips.includes(step))
      await db.run(`CREATE TEMP VIEW trips AS FROM ${files("trips", "*", "*", "*.parquet")}`);
    else await db.run(`CREATE TEMP VIEW sales AS FROM ${files("sales", `${layoutVersion}.parquet`)}`);
    const [[answer] = []] = (await db.runAndReadAll(sql)).getRows();
    answers.set(step, typeof answer === "number" ? answer.toFixed(2) : String(answer).toUpperCase());
    db.closeSync();
  }
  instance.closeSync();
  await shutdown();
  return answers;
}
