import { readFileSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { auditFiles } from "../../src/metadata/audit-files.js";
import { auditPath } from "../../src/metadata/audit-path.js";
import { versionOf } from "../../src/metadata/files/file-version.js";
import { encode, Field, forge, int32, withFooter } from "../support/forgery.js";
import { writeColumns } from "../support/parquet.js";
import { save } from "../support/save.js";
import { scratchFolders } from "../support/scratch.js";

const scratch = scratchFolders();
const MAGIC = Buffer.from("PAR1");
const data = Array.from({ length: 50 }, (_, row) => row);

/** Two columns, the second with a false max, which no trouble with the first may hide. */
function twoColumns(options = {}) {
  const columns = ["a", "b"].map((name) => ({ name, type: "INT32", data, columnIndex: true, bloomFilter: true }));
  const path = writeColumns(join(scratch(), "data.parquet"), columns, { pageSize: 100, ...options });
  return forge(path, (file) => Object.assign(file.statistics(0, 1), { [Field.max]: int32(0) }));
}

const overwrite = (file, offset, bytes) => file.body.set(bytes, Number(offset));

test.each([
  ["an empty file", "truncated", Buffer.alloc(0)],
  ["text", "not_parquet", Buffer.from("id,name\n1,some text\n")],
  ["an encrypted footer", "encrypted", Buffer.from("PARE............PARE")],
  ["a footer longer than the file", "corrupt", Buffer.concat([MAGIC, int32(2 ** 31 - 1), MAGIC])],
  ["a list of two billion", "corrupt", withFooter(MAGIC, Buffer.from("29fcffffffff07", "hex"))],
  ["endless nesting", "corrupt", withFooter(MAGIC, Buffer.alloc(100_000, 0x1c))],
])("%s is unchecked as %s", async (_, cause, bytes) => {
  const report = await auditPath(save(join(scratch(), "data"), bytes));
  expect(report).toMatchObject({
    verdict: "incomplete",
    unchecked: [{ file: "data", row_group: null, column: null, cause }],
  });
});

test("a file that was cut short may still be being written", async () => {
  const path = twoColumns();
  truncateSync(path, readFileSync(path).length - 1);
  const { findings, unchecked } = await auditPath(path);
  expect(findings).toEqual([]);
  expect(unchecked).toMatchObject([{ cause: "truncated" }]);
});

test("a file that the system refuses to read is unchecked as io_error, and the rest goes on", async () => {
  const refused = twoColumns();
  const files = [refused, twoColumns()].map(versionOf);
  // Permissions do not stop root, but nobody can open a link to itself.
  rmSync(refused);
  symlinkSync(refused, refused);
  const audits = [];
  for await (const audit of auditFiles(files, { root: dirname(refused) })) audits.push(audit);
  expect(audits).toMatchObject([
    { unchecked: [{ cause: "io_error", message: expect.stringContaining("ELOOP") }] },
    { findings: [{ column: "b" }], unchecked: [] },
  ]);
});

test.each([
  ["an encrypted column", "encrypted", (file) => Object.assign(file.chunk(), { [Field.crypto]: { field_1: {} } })],
  ["LZO", "unsupported", (file) => Object.assign(file.metadata(), { [Field.codec]: 3 })],
  [
    "an unknown type",
    "unsupported",
    (file) => Object.assign(file.footer[Field.schema][1], { [Field.logicalType]: { field_99: {} } }),
  ],
  ["an unknown order", "unsupported", (file) => file.footer[Field.columnOrders].splice(0, 1, { field_9: {} })],
  ["a bound of the wrong size", "corrupt", (file) => Object.assign(file.statistics(), { [Field.min]: "x" })],
  [
    "pages outside the file",
    "corrupt",
    (file) => Object.assign(file.metadata(), { [Field.dataPageOffset]: 2n ** 40n }),
  ],
  ["a damaged page header", "corrupt", (file) => overwrite(file, 4, Buffer.alloc(8, 0xff))],
  ["a damaged bloom filter", "corrupt", (file) => overwrite(file, file.metadata()[Field.bloomFilterOffset], [0])],
  [
    "a column index without bounds",
    "corrupt",
    (file) => file.editIndex("columnIndex", (index) => delete index[Field.pageMins]),
  ],
])("%s is unchecked as %s, and the rest goes on", async (_, cause, edit) => {
  expect(await auditPath(forge(twoColumns(), edit))).toMatchObject({
    findings: [{ column: "b", kind: "max" }],
    unchecked: [{ row_group: 0, column: "a", cause }],
  });
});

const ONE_VALUE = "1502150015061506000002000000020107000000";

/** Puts a page of one INT32 in place of the first column's. `sizes` are its header's fields 2 to 4, in hex. */
function withPage(sizes, structHeader, codec) {
  const page = Buffer.from(`1500${sizes}${structHeader}${ONE_VALUE}`, "hex");
  return forge(twoColumns(), (file) => {
    Object.assign(file.metadata(), {
      [Field.codec]: codec,
      [Field.dataPageOffset]: BigInt(file.body.length),
      field_7: BigInt(page.length),
    });
    file.body = Buffer.concat([file.body, page]);
  });
}

test("a page that fails its checksum is not blamed on the metadata", async () => {
  const { findings, unchecked } = await auditPath(withPage("151415141502", "1c", 0));
  expect(findings).toMatchObject([{ column: "b" }]);
  expect(unchecked).toMatchObject([{ column: "a", cause: "corrupt", message: expect.stringContaining("checksum") }]);
});

test("a page that says it expands to 2 GiB is not allocated", async () => {
  const { unchecked } = await auditPath(withPage("15feffffff0f1514", "2c", 6));
  expect(unchecked).toMatchObject([{ column: "a", cause: "too_large" }]);
});

test("a long name above many columns is not written out for each", async () => {
  const leaves = Array(50_000).fill({ field_1: 1, field_4: "v" });
  const schema = [{ field_4: "root", field_5: 1 }, { field_4: "x".repeat(100_000), field_5: leaves.length }, ...leaves];
  const { unchecked } = await auditPath(save(join(scratch(), "data"), withFooter(MAGIC, encode({ field_2: schema }))));
  expect(unchecked).toMatchObject([{ cause: "too_large" }]);
});
