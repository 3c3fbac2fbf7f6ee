import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { auditPath } from "../../src/metadata/audit-path.js";
import { Unreadable } from "../../src/metadata/auditor/unreadable.js";
import { readDeletionVector } from "../../src/metadata/tables/deletion-vector.js";
import { add, bitmapOf, checkpoint, commit, header, inlineVector, logPath, struct } from "../support/delta-log.js";
import { Forgery } from "../support/forgery.js";
import { writeIceberg } from "../support/iceberg-log.js";
import { writeTable } from "../support/parquet.js";
import { save } from "../support/save.js";
import { scratchFolders } from "../support/scratch.js";
import { fuzz, orRefusal } from "./fuzz.js";
import { mutateBytes, mutateJson, mutateText, mutateThrift } from "./mutations.js";
import { expectReports } from "./report.js";

const scratch = scratchFolders();
const JSON_PIECES = [...'"\\{}[],:-.e09\x7f\n', '\\"', "null", "NaN", '{"a":'];

/** Logs are cached by their files' versions, so each attempt has a table of its own. */
async function expectReportsOn(write) {
  const root = scratch();
  write(root);
  await expectReports(root);
  rmSync(root, { recursive: true });
}

const STATS = {
  numRecords: 2,
  minValues: { n: 1, s: "a", t: "1970-01-01T00:00:00.000Z" },
  maxValues: { n: 2.0, s: "b", t: "1970-01-01T00:00:00.001+00:00" },
  nullCount: { n: 0, nested: { l: 2 } },
};

/** Writes the data file, and gives the log's actions. */
function deltaTable(root, stats = STATS) {
  const instants = [new Date(0), new Date(1)];
  writeTable(join(root, "p=1/a"), { n: ["INT32", [1, 2]], s: ["STRING", ["a", "b"]], t: ["TIMESTAMP", instants] }, 1);
  const nested = struct({ l: { type: "array", elementType: "date" } });
  const columns = { n: "decimal(12,2)", s: "string", t: "timestamp", p: "long", nested };
  return [
    ...header(columns, { partitionColumns: ["p"], features: ["deletionVectors"] }),
    add("p=1/a", stats, { partitionValues: { p: "1" }, deletionVector: inlineVector([1]) }),
    { commitInfo: { operation: "OPTIMIZE", timestamp: 1, operationParameters: { zOrderBy: '["n"]' } } },
  ];
}

fuzz("the tables that are damaged below are sound to begin with", 1, async () => {
  const [delta, checkpointed, iceberg] = [scratch(), scratch(), scratch()];
  commit(delta, 0, deltaTable(delta));
  checkpoint(logPath(checkpointed, 0, "checkpoint.parquet"), deltaTable(checkpointed));
  writeIceberg(iceberg);
  for (const root of [delta, checkpointed, iceberg])
    expect(await auditPath(root)).toMatchObject({ verdict: "sound", files: 1 });
});

fuzz("the fields of a Delta commit, with its schema and statistics", 50, (random) =>
  expectReportsOn((root) => commit(root, 0, mutateJson(random, deltaTable(root)))),
);

fuzz("the text of Delta statistics", 30, (random) =>
  expectReportsOn((root) => commit(root, 0, deltaTable(root, mutateText(random, JSON.stringify(STATS), JSON_PIECES)))),
);

fuzz("a Delta checkpoint", 30, (random) =>
  expectReportsOn((root) => {
    const file = new Forgery(
      checkpoint(logPath(root, 0, "checkpoint.parquet"), deltaTable(root), { codec: "UNCOMPRESSED" }),
    );
    if (random.below(3) === 0) mutateThrift(random, file.footer);
    else file.body = mutateBytes(random, file.body);
    file.save();
  }),
);

fuzz("Iceberg metadata", 50, (random) =>
  expectReportsOn((root) => {
    const { metadata } = writeIceberg(root);
    const text = readFileSync(metadata, "utf8");
    save(
      metadata,
      random.below(4) === 0
        ? mutateText(random, text, JSON_PIECES)
        : JSON.stringify(mutateJson(random, JSON.parse(text))),
    );
  }),
);

fuzz("the bytes of Iceberg manifests and their list", 50, (random) =>
  expectReportsOn((root) => {
    const path = writeIceberg(root)[random.pick(["manifest", "list"])];
    const bytes = readFileSync(path);
    // The schema takes most of the file, and damage to it seldom gets past JSON.
    const from = random.pick([0, bytes.indexOf("avro.codec") + 31]);
    save(path, Buffer.concat([bytes.subarray(0, from), mutateBytes(random, bytes.subarray(from))]));
  }),
);

/** One container with the runs 2 to 9 and 20 to 20. */
const RUNS = Buffer.concat([
  bitmapOf([0]).subarray(0, 16),
  Buffer.from(Uint16Array.of(12347, 0).buffer),
  Buffer.of(1),
  Buffer.from(Uint16Array.of(0, 8, 2, 2, 7, 20, 0).buffer),
]);

fuzz("a deletion vector gives ascending rows, or none", 1000, async (random) => {
  const bytes = mutateBytes(random, random.pick([bitmapOf([1, 5, 900]), RUNS]));
  const rows = (await orRefusal(Unreadable, () => readDeletionVector({ bytes }))) ?? [];
  expect(rows.every((row, at) => row > (rows[at - 1] ?? -1))).toBe(true);
});
