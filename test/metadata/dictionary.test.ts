import { join } from "node:path";
import { expect, test } from "vitest";
import { auditPath } from "../../src/metadata/audit-path.js";
import { BATCH } from "../../src/metadata/parquet/decoding/values.js";
import { Field, forge, int32 } from "../support/forgery.js";
import { duckdb, writeColumns, writeQuery } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";

const scratch = scratchFolders();
const ROWS = 3 * BATCH;

/** Every row has an entry of its own, in rising order, and the max leaves out the last. */
async function withFalseMax(edit = (_file) => {}) {
  const path = join(scratch(), "data.parquet");
  const options = `COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT ${ROWS}, WRITE_BLOOM_FILTER false`;
  await writeQuery(path, `SELECT i::INT AS v FROM range(${ROWS}) t(i)`, options);
  return forge(path, (file) => {
    expect(file.metadata()[Field.dictionaryPageOffset]).toBeDefined();
    file.metadata()[Field.statistics] = { [Field.max]: int32(ROWS - 2) };
    edit(file);
  });
}

test("an extreme is found after batches that were passed over", async () => {
  const { findings } = await auditPath(await withFalseMax());
  expect(findings).toMatchObject([{ kind: "max", actual: String(ROWS - 1), row: ROWS - 1 }]);
});

test("an extreme is found where entries are not numbered in the order of their first use", async () => {
  const path = await withFalseMax((file) => {
    // Eight indices fill as many bytes as each has bits. The last eight change places with eight of the second batch.
    const width = 32 - Math.clz32(ROWS);
    const eightFrom = (first) => {
      let bits = 0n;
      for (let i = 7; i >= 0; i--) bits = (bits << BigInt(width)) | BigInt(first + i);
      return Buffer.from(bits.toString(16).padStart(2 * width, "0"), "hex").reverse();
    };
    const [early, late] = [eightFrom(BATCH), eightFrom(ROWS - 8)];
    const [earlyAt, lateAt] = [file.body.indexOf(early), file.body.indexOf(late)];
    file.body.set(late, earlyAt);
    file.body.set(early, lateAt);
  });
  expect(await duckdb(`SELECT v FROM '${path}' LIMIT 1 OFFSET ${BATCH + 7}`)).toEqual([[ROWS - 1]]);
  expect((await auditPath(path)).findings).toMatchObject([{ kind: "max", actual: String(ROWS - 1), row: BATCH + 7 }]);
});

const [PLAIN, PLAIN_DICTIONARY, RLE, RLE_DICTIONARY] = [0, 2, 3, 8];
const pages = (type, encoding) => ({ field_1: type, field_2: encoding, field_3: 1 });

test.each([
  ["encoding_stats", [PLAIN], [pages(2, PLAIN), pages(0, RLE_DICTIONARY)]],
  ["encodings", [PLAIN_DICTIONARY, RLE], undefined],
  [undefined, [PLAIN_DICTIONARY, RLE], [pages(2, PLAIN), pages(0, RLE_DICTIONARY), pages(3, PLAIN)]],
  [undefined, [PLAIN_DICTIONARY, PLAIN], undefined],
  [undefined, [RLE_DICTIONARY, RLE], undefined],
])("a plain page contradicts %s, given the encodings %j", async (field, encodings, counts) => {
  const path = writeColumns(join(scratch(), "data"), [{ name: "v", type: "INT32", data: [1, 2], encoding: "PLAIN" }]);
  forge(path, (file) => Object.assign(file.metadata(), { field_2: encodings, field_13: counts }));
  const findings = field ? [{ kind: "dictionary", field, actual: "2", row: 1 }] : [];
  expect(await auditPath(path)).toMatchObject({ findings, unchecked: [] });
});
