import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/cli/config/config.js";
import { scratchFolders } from "../support/scratch.js";

const newFolder = scratchFolders();

function load(line) {
  const file = join(newFolder(), "prunewatch.yaml");
  writeFileSync(file, `alerts:\n  ${line}\n`);
  return loadConfig(file);
}

test("thresholds take units, and the webhook stays out of the configuration's JSON", () => {
  expect(load("silence: 2h").alerts.silenceSeconds).toBe(7200);
  expect(JSON.stringify(load("webhook: https://hooks.test/s3cr3t"))).not.toContain("s3cr3t");
});

test.each([
  ["webhook: hooks.test/s3cr3t", "alerts.webhook must be an address"],
  ["webhook: |https://hooks.test/s3cr3t", "not valid YAML"],
  ["https://hooks.test/s3cr3t: true", "is not a known key"],
  ["external_url: https://me:s3cr3t@prunewatch.test", "must have no login"],
  ["bytes_drop: 80%", "from 0 to 1"],
  ["disabled: [silence]", "must be one of mismatch,"],
])("%s is refused, and no secret is quoted", (line, message) => {
  expect(() => load(line)).toThrow(message);
  expect(() => load(line)).toThrow(/^(?!.*s3cr3t)/s);
});
