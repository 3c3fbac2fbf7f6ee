import { sql } from "kysely";
import { jsonSpan, sendSpans } from "./otlp.js";
import { times } from "./parquet.js";

export const MARKUP = `<img src=x onerror="document.title='ran'">`;
export const FORMULA = '=HYPERLINK("http://127.0.0.1/","x")';

export const LOOKUP = "select * from orders where id = ?";
export const REPORT = "select sum(total) from orders where day = ?";

const MINUTE = 60_000;

/**
 * Spans of the last two hours whose figures can be worked out by hand. Send them to a collector with the source `lake`.
 *
 * | table  | layout | shape  | runs | bytes     | coverage       |
 * | orders | v1     | lookup | 10   | 1000      | metadata_sound |
 * | orders | v1     | report | 10   | 9000      | metadata_sound |
 * | orders | v2     | lookup | 90   | 2000      | metadata_sound |
 * | orders | v2     | report | 10   | 1000      | metadata_sound |
 * | orders | v3     | lookup | 5    | 100       | exposed        |
 * | orders | v4     | lookup | 5    | 2000      | unchecked      |
 * | orders | v2     | report | 1    | 5, failed | metadata_sound |
 * | orders | v5     | lookup | 1    | 10, with another cache policy, unchecked |
 * | events | heap, indexed: SQLite, 4 runs each of 100 to 400 and 10 to 40 bytes, no source |
 * | MARKUP | FORMULA: 1 run of 7 bytes, unchecked |
 */
export async function recordHistory({ url, store }) {
  const now = Date.now();
  const runs = (count, minutesAgo, table, layout, text, bytes, more = {}, fields = {}) =>
    times(count, (index) =>
      jsonSpan(
        {
          ...{ "db.system.name": "duckdb", "db.collection.name": table, "db.query.text": text },
          ...{
            "prunewatch.layout.version": layout,
            "prunewatch.engine.version": "v2",
            "prunewatch.cache.policy": "cold",
          },
          "prunewatch.bytes.opened": typeof bytes === "function" ? bytes(index) : bytes,
          ...more,
        },
        { at: now - minutesAgo * MINUTE + index, ...fields },
      ),
    );
  const on = (snapshot, read, kept) => ({
    ...{ "prunewatch.snapshot": snapshot, "prunewatch.groups.considered": 10, "prunewatch.groups.read": read },
    ...{ "prunewatch.rows.scanned": 100 * read, "prunewatch.rows.surviving": [kept] },
  });
  const sqlite = { "db.system.name": "sqlite" };
  await sendSpans(url, [
    ...runs(10, 110, "orders", "v1", LOOKUP, 1000, on("sound", 1, 1)),
    ...runs(10, 110, "orders", "v1", REPORT, 9000, on("sound", 9, 90)),
    ...runs(90, 80, "orders", "v2", LOOKUP, 2000, on("sound", 2, 1)),
    ...runs(10, 80, "orders", "v2", REPORT, 1000, on("sound", 1, 90)),
    ...runs(1, 79, "orders", "v2", REPORT, 5, on("sound", 1, 90), { status: { code: 2 } }),
    ...runs(5, 50, "orders", "v3", LOOKUP, 100, on("flawed", 0, 0)),
    ...runs(5, 20, "orders", "v4", LOOKUP, 2000),
    ...runs(1, 10, "orders", "v5", LOOKUP, 10, { "prunewatch.cache.policy": "warm" }),
    ...runs(4, 100, "events", "heap", "select * from events", (index) => 100 * (index + 1), sqlite),
    ...runs(4, 40, "events", "indexed", "select * from events", (index) => 10 * (index + 1), sqlite),
    ...runs(1, 5, MARKUP, FORMULA, `select "${MARKUP}"`, 7),
  ]);
  await sql`
    INSERT INTO prunewatch.snapshots (source, snapshot, state, flawed_columns)
    VALUES ('lake', 'sound', 'audited', '{}'), ('lake', 'flawed', 'audited', '{id}')`.execute(store);
}
