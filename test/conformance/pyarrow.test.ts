import { execFile, execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { installed } from "../support/installed.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { narrowFooter, writeNumbers } from "../support/parquet.js";
import { checker, conformance, HIDDEN, verdictsIn } from "./suite.js";

const python = installed("python/bin/python");
const TABLES = ["sound", "faulty", "busy", "exact", "huge", "nans", "kinds"];
const tools = checker(() => ({
  engine: "pyarrow",
  python,
  tables: Object.fromEntries(TABLES.map((name) => [name, join(folder, name)])),
}));
const { check, collector, configure, scratch } = tools;
const folder = scratch();
const read = (table, filters = null, columns = null) => JSON.stringify({ table, columns, filters });

const [, documented] = /```python\n(.*?)```/s.exec(readFileSync("docs/engines.md", "utf8"));

const WRITE = `
import datetime, decimal, os, pyarrow as pa, pyarrow.parquet as pq
def write(name, columns, file="0.parquet", **options):
    os.makedirs(name, exist_ok=True)
    pq.write_table(pa.table(columns), f"{name}/{file}", **options)
for part in range(4):
    ids = range(1000 * part, 1000 * part + 1000)
    write(f"sound/part={part}", {"id": ids, "v": [10 * n for n in ids], "s": pa.array([str(n % 3) for n in ids]).dictionary_encode(),
        "nested": [{"list": [n, None], "bytes": b"\\xff"} for n in ids], "day": [datetime.date(2024, 1, 1 + n % 9) for n in ids],
        "map": pa.array([[("a", n)] for n in ids], pa.map_(pa.string(), pa.int64()))}, row_group_size=100)
at = datetime.datetime.fromisoformat("${HIDDEN.at}")
write("faulty", {"v": pa.array([1000, 2000], pa.int32()), "big": [${HIDDEN.big}] * 2, "amount": [decimal.Decimal("${HIDDEN.amount}")] * 2, "at": [at] * 2})
write("exact", {"n": [0, 1], "big": [2**53, 2**53 + 1], "amount": [decimal.Decimal(f"${"1".repeat(20)}.00000000{n}") for n in (1, 2)], "at": pa.array([1, 2], pa.timestamp("ns"))})
write("nans", {"x": [3.0, float("nan")]})
write("kinds", {"id": [1, 2, 3], "raw": [b"ab", b"cd", b"\\xff"], "day": [datetime.date(2024, 1, n) for n in (1, 2, 3)],
    "ms": pa.array([1, 2, 3], pa.timestamp("ms")), "utc": pa.array([1, 2, 3], pa.timestamp("ms", "UTC")),
    "clock": [datetime.time(n) for n in (1, 2, 3)], "price": [decimal.Decimal(f"0.{n}") for n in (1, 2, 3)]}, row_group_size=1)
write("huge", {"s": pa.repeat("x" * 200, 1_000_000)}, compression="zstd")
for n in range(1, 500): os.link("huge/0.parquet", f"huge/{n}.parquet")`;

beforeAll(() => {
  execFileSync(python, ["-c", WRITE], { cwd: folder });
  narrowFooter(join(folder, "faulty", "0.parquet"), 1000, 1010);
  writeNumbers(join(folder, "busy", "first.parquet"));
});

/** A Python that notes its process id. */
const watched = join(folder, "watched-python");
writeFileSync(watched, `#!/bin/sh\necho $$ > ${watched}.pid\nexec ${python} "$@"\n`);
chmodSync(watched, 0o755);

function isRunning() {
  const status = existsSync(`${watched}.pid`) && `/proc/${readFileSync(`${watched}.pid`, "utf8").trim()}/status`;
  return status && existsSync(status) && !readFileSync(status, "utf8").includes("zombie");
}

conformance(tools, {
  system: "pyarrow",
  faulty: {
    sql: read("faulty", [["v", "=", 1000]]),
    args: [
      "--from",
      "faulty",
      "--columns",
      "big, amount,at",
      "--filters",
      `[('v', '==', 1000), ('big', 'in', (${HIDDEN.big},))]`,
    ],
    culprit: "0.parquet",
  },
  neighbours: [
    ...["big", "amount", "at"].map((column) => [0, 1].map((n) => read("exact", [["n", "=", n]], [column]))),
    [2n ** 53n, 2n ** 53n + 1n].map((big) => `{"table": "exact", "filters": [["big", "=", ${big}]]}`),
    [1, 2].map((n) => `{"table": "exact", "filters": [["amount", "=", ${"1".repeat(20)}.00000000${n}]]}`),
    [1, 2].map((n) => read("exact", [["at", "in", [`1970-01-01 00:00:00.00000000${n}`]]])),
  ],
  sound: [
    read(
      "sound",
      [
        ["v", ">=", 10000],
        ["v", "<=", 10100],
      ],
      ["id"],
    ),
    read("sound", [
      [
        ["part", "=", 2],
        ["day", "<", "2024-01-03"],
      ],
      [["s", "not in", ["0", "1"]]],
    ]),
    read("sound", [["v", "<", -1]]),
    read("sound", null, ["nested.list"]),
  ],
  // A read has one answer, so there are none of these.
  nondeterministic: [],
  concurrent: {
    sql: read("busy", [["v", "<", 50]]),
    write: async (n) => {
      renameSync(writeNumbers(join(folder, "busy", ".next")), join(folder, "busy", `${n % 5}.parquet`));
      await sleep(10);
    },
  },
  everything: read("sound"),
  writes: [
    "DELETE FROM sound",
    "__import__('shutil').rmtree('sound')",
    '{"table": "sound", "where": "copy.parquet"}',
    read("../elsewhere"),
  ],
  runaway: { sql: read("huge", [["s", "=", "y"]]), isRunning, time: "4s", changes: { python: watched } },
  outage() {
    const later = join(scratch(), "python");
    return { python: later, up: () => symlinkSync(python, later) };
  },
});

test("valid statistics that PyArrow misreads are the reader's fault", async () => {
  expect(await check(read("nans", [["x", "!=", 3]]))).toMatchObject({
    verdict: "mismatch",
    cause: "reader",
    missing_rows: [{ x: "NaN" }],
    hazards: [{ hazard: "nan_outside_bounds" }],
  });
});

test("a read past budget.memory or budget.rows is stopped, and the next one runs", async () => {
  expect(await check(read("huge", [["s", "=", "y"]]), { budget: { memory: "16MiB" } })).toMatchObject({
    reason: "over_budget",
  });
  expect(await check(read("sound"), { budget: { rows: 10 } })).toMatchObject({ reason: "over_budget" });
  expect(await check(read("sound", [["absent", "=", 1]]))).toMatchObject({ reason: "not_replayable" });
  expect(await check(read("sound"))).toMatchObject({ verdict: "match" });
});

test("check needs no configuration, and says what is wrong with its filters", async () => {
  const args = ["check", "--table", `faulty=${join(folder, "faulty")}`, "--python", python, "--filters"];
  expect(await cli([...args, "[('v', '<', 1005)]"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("error[min]"),
  });
  expect(await cli([...args, "[('v', 'like', 1)]"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("with one of ="),
  });
  expect(await cli(["check", "--config", configure().file, "SELECT 1"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--filters"),
  });
});

test("the documented Python reports spans with the stock SDK, and no value is shown", async () => {
  const service = await collector();
  const script = `${documented}\nassert read("faulty", "faulty", ["big"], [("v", "=", 1000), ("at", ">", __import__("datetime").datetime(2020, 1, 1))]).num_rows == 0`;
  await promisify(execFile)(python, ["-c", script], { cwd: folder, env: { PRUNEWATCH_URL: service.url } });
  const malformed = await sendSpans(service.url, [
    jsonSpan({ "db.system.name": "pyarrow", "db.query.text": '{"table": secret}' }),
  ]);
  expect((await malformed.json()).partialSuccess.errorMessage).toMatch(
    /neither JSON nor a Python literal, at character 11$/,
  );
  await service.reconcile();
  expect(await verdictsIn(service)).toMatchObject([{ verdict: "mismatch", table_name: "faulty", rows_returned: 0 }]);
  expect(await service.store.selectFrom("prunewatch.queries").select("normalised_text").execute()).toEqual([
    { normalised_text: "select big from faulty where v = ? and at > ?" },
  ]);
});

test("the documented encoding replays the read that the application made, whatever its values", async () => {
  const script = String.raw`${documented}
from datetime import datetime as at, time, timezone
for condition in [("raw", "=", b"cd"), ("raw", "in", {b"\xff", b"ab"}), ("id", "not in", range(2)),
        ("ms", ">=", at(1970, 1, 1, 0, 0, 0, 1500)), ("utc", "<", at(1970, 1, 1, 0, 0, 0, 1500, timezone.utc)),
        ("day", ">=", at(2024, 1, 2, 12)), ("day", "in", [at(2024, 1, 2).date()]), ("clock", ">", time(1, 30)),
        ("price", ">", decimal.Decimal("0.15"))]:
    print(pq.read_table("kinds", filters=[condition]).num_rows, json.dumps([condition], default=encode), sep="|")`;
  const { stdout } = await promisify(execFile)(python, ["-c", script], { cwd: folder });
  const reads = stdout.trim().split("\n");
  expect(reads).toHaveLength(9);
  for (const line of [...reads, "2|[('id', 'in', {1, 2})]", String.raw`1|[('raw', '=', b'\xff')]`]) {
    const [rows, filters] = line.split("|");
    expect(await check(`{"table": "kinds", "filters": ${filters}}`), filters).toMatchObject({
      verdict: "match",
      reference: { rows: Number(rows) },
    });
  }
  expect(await check(read("kinds", [["id", "=", { unknown: "UUID" }]]))).toMatchObject({ reason: "refused" });
});
