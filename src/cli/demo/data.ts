import { join } from "node:path";
import { type Claim, type Column, writeParquet } from "./parquet-file.js";

const dayOf = (date: string): number => Date.parse(date) / 86_400_000;

export const SALES = { rows: 216_000, groupRows: 12_000, days: 180, firstDay: "2026-09-18", askedDay: "2027-01-15" };
export const TRIPS = { regions: ["north", "south", "west"], days: 5, fileRows: 20_000, groupRows: 2500 };

/** The first day of a row group in the clustered layout, and so the day that a raised minimum hides. */
export const HIDDEN_DAY = "2027-01-16";

const onDay =
  (change: (min: number, max: number) => [number, number]): Claim =>
  (truth, column) => {
    if (column !== "day") return truth;
    const [min_value, max_value] = change(Number(truth.min_value), Number(truth.max_value));
    return { ...truth, min_value, max_value };
  };

/** The same pages under four footers. */
const FOOTERS: Record<string, Claim> = {
  clustered: (truth) => truth,
  narrowed: onDay((min, max) => [min === dayOf(HIDDEN_DAY) ? min + 1 : min, max]),
  widened: onDay((min, max) => [min - 15, max + 15]),
  "no-statistics": () => undefined,
};

/** A seeded generator of whole numbers below a limit, so that every run of the demo has the same data. */
export function seeded(seed: number): (limit: number) => number {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

const column = (name: string, type: Column["type"], rows: number, value: (row: number) => number | string): Column =>
  ({ name, type, values: Array.from({ length: rows }, (_, row) => value(row)) }) as Column;

/** Writes `sales/<layout version>.parquet`. */
export function writeSales(folder: string): void {
  const { rows, groupRows, days, firstDay } = SALES;
  const below = seeded(1);
  const columns = [
    column("sale_id", "integer", rows, (row) => row),
    column("day", "date", rows, (row) => dayOf(firstDay) + Math.floor((row * days) / rows)),
    column("product", "text", rows, () => `P${String(below(40)).padStart(2, "0")}`),
    column("quantity", "integer", rows, () => 1 + below(9)),
    column("price_cents", "integer", rows, () => 199 + below(9800)),
  ];
  const path = (layout: string): string => join(folder, "sales", `${layout}.parquet`);
  for (const [layout, claim] of Object.entries(FOOTERS)) writeParquet(path(layout), columns, groupRows, claim);

  const keys = Array.from({ length: rows }, () => below(2 ** 30));
  const order = [...keys.keys()].sort((a, b) => (keys[a] ?? 0) - (keys[b] ?? 0));
  const shuffled = columns.map(({ name, type, values }) =>
    column(name, type, rows, (row) => values[order[row] ?? 0] ?? 0),
  );
  writeParquet(path("shuffled"), shuffled, groupRows);
}

/** Writes `trips/region=…/date=…/part-0.parquet`, each sorted by the second of the day. */
export function writeTrips(folder: string): void {
  const { regions, days, fileRows: rows, groupRows } = TRIPS;
  const below = seeded(2);
  for (const region of regions) {
    for (let day = 1; day <= days; day++) {
      const columns = [
        column("second_of_day", "integer", rows, (row) => Math.floor((row * 86_400) / rows)),
        column("metres", "integer", rows, () => 300 + below(30_000)),
        column("fare_cents", "integer", rows, () => 350 + below(9000)),
        column("driver", "text", rows, () => `driver-${below(5000)}`),
        column("route", "text", rows, () => `${below(2 ** 30).toString(36)}-${below(2 ** 30).toString(36)}`),
      ];
      writeParquet(
        join(folder, "trips", `region=${region}`, `date=2027-01-0${day}`, "part-0.parquet"),
        columns,
        groupRows,
      );
    }
  }
}
