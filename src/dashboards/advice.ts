import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { stream } from "hono/streaming";
import { z } from "zod";
import { ADVICE_LIMITS } from "../core/advice.js";
import { messageOf } from "../core/errors.js";
import { count } from "../core/format.js";
import type { Source } from "../core/source.js";
import { runOnce } from "../reconciler/process/run-once.js";
import type { Store } from "../store/schema.js";
import { readWorkload } from "../store/workload.js";
import { parseBody, requireRole, typedText } from "./caller.js";
import { configuredTable } from "./configured-table.js";

const HEARTBEAT_MS = 15_000;

const whole = (least: number, most: number): z.ZodInt => {
  const rule = `must be a whole number from ${least} to ${most}`;
  return z.int(rule).min(least, rule).max(most, rule);
};

const body = z.object({
  source: typedText(200),
  table: typedText(200),
  days: whole(1, 3650).default(30),
  sample_rows: whole(10_000, 1e9).default(1_000_000),
  seconds: z
    .number()
    .positive()
    .max(ADVICE_LIMITS.mostSeconds, "must be at most 3600, an hour")
    .default(ADVICE_LIMITS.seconds),
});

export function adviceRoutes(store: Store, sources: Map<string, Source>): Hono {
  let isBusy = false;
  return new Hono().post("/api/advice", async (context) => {
    requireRole(context, "operate");
    const { days, sample_rows: sampleRows, seconds, ...named } = await parseBody(context, body);
    const { source, table } = configuredTable(sources, named.source, named.table);
    if (source.engine !== "duckdb") {
      throw new HTTPException(400, { message: `Layouts are measured on DuckDB, and ${source.name} is not DuckDB.` });
    }
    const workload = await readWorkload(store, source.name, table, days);
    if (workload.length === 0) {
      throw new HTTPException(409, { message: `No query on ${table} was recorded in the last ${count(days, "day")}.` });
    }
    if (isBusy)
      throw new HTTPException(409, { message: "Other advice is being worked out. Try again when it is done." });
    isBusy = true;

    // The work takes minutes, and clients and proxies drop a silent connection. JSON may start with spaces.
    context.header("Content-Type", "application/json");
    return stream(context, async (response) => {
      const heartbeat = setInterval(() => response.write(" "), HEARTBEAT_MS);
      const limits = { ...source.budget, seconds: seconds + ADVICE_LIMITS.graceSeconds };
      const request = { source, table, workload, sampleRows, seconds };
      const answer = await runOnce("advise", request, limits, context.req.raw.signal).catch((error: unknown) => ({
        message: `There is no advice. ${messageOf(error)}`,
      }));
      clearInterval(heartbeat);
      isBusy = false;
      await response.write(JSON.stringify(answer));
    });
  });
}
