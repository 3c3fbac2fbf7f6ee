import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { openSeal } from "../../../src/dashboards/backfills/seal.js";
import { BACKFILLS } from "../../../src/dashboards/panels/backfills.js";
import { marksSql } from "../../../src/dashboards/panels/marks.js";
import { readPanel, readRows } from "../../../src/dashboards/read-panel.js";
import { browserPages, overflowsSideways, PHONE } from "../../support/browser.js";
import { MARKUP } from "../../support/history.js";
import { raiseMinimum, writeNumbers } from "../../support/parquet.js";
import { startLake } from "./support.js";

const { newTable, store, url, scratch } = await startLake(2);
const open = await browserPages();

const [table, other] = [newTable(), await newTable().fillFlat()];
const file = table.path(`${MARKUP}.parquet`);
writeNumbers(file);
await table.record("SELECT id FROM t0 WHERE v = 1000");
await table.begin({ reason: MARKUP }, "stale");
writeNumbers(file, raiseMinimum);
await table.end("stale");
await table.begin({}, "fix");
writeNumbers(file);
await table.end("fix");
await other.untilWatched();
other.remove("a.parquet");
await other.begin({}, "running");

test("the panels and the marks have the ledger's figures", async () => {
  const selection = { from: new Date(0), to: new Date(Date.now() + 60_000), bucketSeconds: 60, filters: {} };
  const rows = (id, more = {}) =>
    readPanel(
      store,
      BACKFILLS.panels.find((panel) => panel.id === id),
      { ...selection, ...more },
    );
  expect(await rows("backfill-summary")).toEqual([
    { backfills: 3, running: 1, unfixed: 0, unsigned: 2, undeclared: 1 },
  ]);
  expect(await rows("backfill-summary", { filters: { table_name: "t0" } })).toMatchObject([
    { backfills: 2, undeclared: 0 },
  ]);
  expect(await rows("backfills")).toMatchObject([
    { id: "running", result: "running", sign_off: null },
    { id: "fix", result: "passed", sign_off: "awaited", partitions_changed: 1 },
    { id: "stale", result: "fixed", reason: MARKUP },
  ]);
  expect(await rows("backfill-faults")).toMatchObject([{ id: "stale", fixed_by: "fix", exposed_runs: 0 }]);
  const [fix, stale] = await rows("backfill-bytes");
  expect([fix.before, stale.result]).toEqual([stale.after, "failed"]);
  expect(await rows("undeclared-changes")).toMatchObject([{ table_name: "t1", files_removed: 1 }]);
  const marks = (await readRows(store, marksSql, selection)).map(({ text }) => text);
  expect(marks).toEqual(
    expect.arrayContaining([
      "backfill stale of t0: began",
      "backfill stale of t0: failed",
      "backfill stale of t0: fix verified",
      "undeclared change to t1",
    ]),
  );
});

test("an auditor goes from the dashboard to a report, signs it off, and takes a copy that needs no network", async () => {
  const page = await open(`${url}/backfills`, { viewport: PHONE });
  await page.getByRole("link", { name: "stale" }).first().click();
  await page.getByRole("heading", { name: "Failed, and since fixed" }).waitFor();
  expect(await page.locator("main").innerText()).toContain(`${MARKUP}.parquet`);
  expect([await page.locator("main img").count(), await overflowsSideways(page)]).toEqual([0, false]);

  await page.getByLabel("Your name").fill("cy");
  await page.getByLabel("Why it is accepted").fill("It was mended.");
  await page.getByRole("button", { name: "Sign off with an exception" }).click();
  await page.getByText("By cy, with an exception").waitFor();

  const copy = `${scratch()}/report.html`;
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "HTML" }).click(),
  ]);
  await download.saveAs(copy);
  expect(openSeal(readFileSync(copy, "utf8"))).toMatchObject({ backfill: "stale", ledger_intact: true });
  const kept = await open(pathToFileURL(copy).href, { offline: true });
  expect(await kept.locator("main").innerText()).toMatch(/Window of exposure.*Evidence of the fix.*It was mended/s);
  expect(await kept.locator("img, form").count()).toBe(0);
});

test("an undeclared change has a page with its files", async () => {
  const page = await open(`${url}/backfills`);
  await page.locator("#undeclared-changes tbody a").click();
  await page.getByRole("heading", { name: "Undeclared change to t1" }).waitFor();
  expect(await page.locator("tbody").innerText()).toMatch(/a\.parquet\s+removed/);
  for (const path of ["/undeclared/1", "/backfills/nope", "/backfills/%00"])
    expect((await fetch(url + path)).status).toBe(404);
});
