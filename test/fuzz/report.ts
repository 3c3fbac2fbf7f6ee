import { expect } from "vitest";
import { UsageError } from "../../src/core/errors.js";
import { auditPath } from "../../src/metadata/audit-path.js";
import { Footers } from "../../src/metadata/layout/footers.js";
import { summarise } from "../../src/metadata/layout/summary.js";
import { orRefusal, SLIP } from "./fuzz.js";

/** Whatever is at the path, the audit gives a report, and `layout` a report or a refusal. */
export async function expectReports(path) {
  const report = await auditPath(path);
  expect(JSON.parse(JSON.stringify(report))).toEqual(report);
  expect(JSON.stringify(report.unchecked)).not.toMatch(SLIP);
  await orRefusal(UsageError, async () => summarise(await Footers.read(path)));
}
