import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeNotes } from "../../src/cli/describe-notes.js";
import { Field, forge } from "../support/forgery.js";
import { writeColumns } from "../support/parquet.js";
import { save } from "../support/save.js";
import { scratchFolders } from "../support/scratch.js";

const scratch = scratchFolders();
const audit = (...args) => spawnSync(process.execPath, ["dist/cli/main.js", "audit", ...args], { encoding: "utf8" });

function table(data, max?) {
  const root = scratch();
  const path = writeColumns(join(root, "part-0.parquet"), [{ name: "city", data }], { createdBy: "writer 1.0" });
  if (max) forge(path, (file) => Object.assign(file.statistics(), { [Field.max]: max }));
  return root;
}

test("a sound table takes one line, and exits with 0", () => {
  const stdout = expect.stringMatching(/^sound: no false claims \(1 file, \d+ B read\)\n$/);
  expect(audit(table(["Oslo"]))).toMatchObject({ status: 0, stdout, stderr: "" });
});

test("a finding reads like a compiler error, and exits with 1", () => {
  const { status, stdout } = audit(table(["Lima", "Oslo"], "Lima"));
  expect(status).toBe(1);
  expect(stdout.split("\n").slice(0, 6)).toEqual([
    "error[max]: a value lies above max_value",
    "  --> part-0.parquet, row group 0, column city",
    "    claimed: Lima",
    "     actual: Oslo  (row 1 of the file)",
    "     writer: writer 1.0",
    expect.stringContaining("help: Filters on this column can skip this row."),
  ]);
});

test("--json prints the report alone, and an incomplete audit exits with 3", () => {
  const root = table(["Oslo"]);
  save(join(root, "part-1.parquet"), "PAR1");
  const { status, stdout } = audit(root, "--json");
  expect(status).toBe(3);
  expect(JSON.parse(stdout)).toMatchObject({
    verdict: "incomplete",
    findings: [],
    hazards: [],
    unchecked: [{ file: "part-1.parquet", cause: "truncated" }],
  });
});

test("text from a file cannot drive the terminal", () => {
  const { stdout } = audit(table(["a", "z\x1b[2J\nsound\u202e"], "a"));
  expect(stdout).toContain(String.raw`z\u{1b}[2J\u{a}sound\u{202e}`);
});

test.each([
  ["a missing path", () => join(scratch(), "missing"), "No file or folder matches"],
  ["a path through a file", () => join(table(["a"]), "part-0.parquet/x"), "No file or folder matches"],
  ["an empty folder", scratch, "holds no data files"],
  ["a URL", () => "gs://bucket/table", "is a URL"],
])("%s takes one line, and exits with 2", (_, path, message) => {
  const { status, stdout, stderr } = audit(path(), "--json");
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr.trimEnd().split("\n")).toEqual([expect.stringContaining(message)]);
});

/** Audits with a clock that gains a minute at every look, so that progress is always due. */
function slowAudit(isTTY) {
  const setUp = `let now = 0; performance.now = () => (now += 60000); process.stderr.isTTY = ${isTTY};`;
  const args = ["--import", `data:text/javascript,${setUp}`, "dist/cli/main.js", "audit", table(["Oslo"]), "--json"];
  return spawnSync(process.execPath, args, { encoding: "utf8" });
}

test.each([
  ["in a log takes a line", false, "auditing: 100%, 0 false claims so far\n"],
  ["on a terminal is erased at the end", true, "\r\x1b[Kauditing: 100%, 0 false claims so far\r\x1b[K"],
])("progress %s, and stays off stdout", (_, isTTY, expected) => {
  const { stdout, stderr } = slowAudit(isTTY);
  expect(stderr).toBe(expected);
  expect(JSON.parse(stdout).verdict).toBe("sound");
});

test("a long list is cut, and says so", () => {
  const unchecked = Array(5).fill({ file: "f", row_group: null, column: null, cause: "encrypted", message: "m" });
  expect(describeNotes({ unchecked }, 2).join()).toMatch(/and 3 more unchecked; --json lists them all\.$/);
});
