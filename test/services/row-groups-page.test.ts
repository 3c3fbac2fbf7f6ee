import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { browserPages, overflowsSideways, PHONE } from "../support/browser.js";
import { raiseMinimum, times, writeNumbers, writeTable } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";

const scratch = scratchFolders();
const open = await browserPages();
const MARKUP = "<img src=x>";
const tables = {
  sound: writeNumbers(join(scratch(), "t.parquet")),
  narrowed: writeNumbers(join(scratch(), "t.parquet"), raiseMinimum),
  odd: writeTable(join(scratch(), "t.parquet"), { [MARKUP]: ["STRING", times(4, (at) => MARKUP + at)] }, 2),
};

async function start(options = {}) {
  const service = await startCollector(scratch(), { sources: [sourceOf({ tables })], ...options });
  onTestFinished(() => service.stop());
  return `${service.url}/row-groups`;
}

const after = async (page, action) => {
  await Promise.all([page.waitForEvent("load"), action()]);
  await page.locator(".boxes svg").waitFor();
};

test("the page draws the groups under a predicate, and keeps the predicate out of the URL", async () => {
  const url = await start();
  const page = await open(url, { viewport: PHONE });
  await page.getByLabel("Predicate").fill("v = 1000 AND id < 250");
  await after(page, () => page.keyboard.press("Enter"));
  expect(await page.locator("h2").first().innerText()).toBe("DuckDB reads 1 of 4 row groups");
  expect(await page.locator(".legend span").allInnerTexts()).toEqual(["skipped", "read, with matches", "predicate"]);
  expect(await page.locator('.boxes [aria-label="rect"] rect').count()).toBe(4 + 1);
  expect([page.url(), await overflowsSideways(page)]).toEqual([url, false]);

  await after(page, () => page.getByLabel("Table").selectOption("lake / narrowed"));
  expect(await page.locator(".badge").innerText()).toBe("fault");
  expect(await page.locator(".legend").innerText()).toContain("skipped, with matches");
});

test("names and bounds stay text", async () => {
  const page = await open(`${await start()}?table=odd`);
  await page.locator(".boxes svg").waitFor();
  expect(await page.locator(".boxes svg").textContent()).toContain(`${MARKUP}0`);
  expect(await page.locator("main img").count()).toBe(0);
});

test("it takes the operate role, reads configured tables only, and keeps a predicate that fails", async () => {
  const url = await start({ tokens: ["read", "operate"].map((role) => ({ name: role, role, token: role.repeat(6) })) });
  const post = (role, fields) =>
    fetch(url, {
      method: "POST",
      body: new URLSearchParams(fields),
      headers: { authorization: `Bearer ${role.repeat(6)}` },
    });
  expect((await post("read", { table: "sound" })).status).toBe(403);
  expect((await post("operate", { table: tables.sound })).status).toBe(404);
  const refused = await post("operate", { table: "sound", where: `id IN (FROM '${tables.odd}')` });
  expect([refused.status, refused.headers.get("cache-control")]).toEqual([422, "no-store"]);
  expect(await refused.text()).toMatch(/value="id IN \(FROM .*no subquery.*data-boxes/s);
});
