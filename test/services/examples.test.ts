import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test, vi } from "vitest";

vi.setConfig({ testTimeout: 120_000 });

const run = async (...args) => (await promisify(execFile)("bash", args)).stdout;

test("an SRE goes from nothing to a drill alert", async () => {
  const [before, received] = (await run("examples/sre.sh")).split("The webhook was sent:");
  expect(before).toContain("Drill 1 passed");
  expect(received).toMatch(/drill/i);
});

test("an analyst is advised to sort by day, and finds that it reads less", async () => {
  const printed = await run("examples/analyst.sh");
  expect(printed).toContain("Advice: sort by day");
  expect(printed).toMatch(/"by-day",-0\.\d+,"verified"/);
});

test.for([["without"], ["with", "--tokens"]])("an auditor signs off a backfill %s tokens", async ([, ...options]) => {
  const printed = await run("examples/auditor.sh", ...options);
  expect(printed).toMatch(/signed off/i);
  expect(printed.match(/add-tax\.html: intact/g)).toHaveLength(2);
});

test("the quick start shows the application that the examples run", () => {
  expect(readFileSync("docs/quick-start.md", "utf8")).toContain(readFileSync("examples/app.js", "utf8"));
});
