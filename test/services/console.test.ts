import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import Papa from "papaparse";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { DASHBOARDS } from "../../src/dashboards/panels/dashboards.js";
import { browserPages, overflowsSideways, PHONE } from "../support/browser.js";
import { FORMULA, MARKUP, recordHistory } from "../support/history.js";
import { raiseMinimum, writeNumbers, writeTable } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector, startWhole } from "../support/service.js";
import { sourceOf } from "../support/sources.js";

const scratch = scratchFolders();
const open = await browserPages();
const follow = async (page, action) => Promise.all([page.waitForEvent("load"), action()]);
const click = (page, name) => follow(page, () => page.getByRole("link", { name }).first().click());
const untilShown = (page, selector) =>
  vi.waitUntil(async () => (await page.reload()) && (await page.locator(selector).count()) > 0, {
    timeout: 30_000,
    interval: 250,
  });

describe("the demo's console", () => {
  let url = "";
  beforeAll(async () => {
    const demo = spawn(process.execPath, ["dist/cli/main.js", "demo", "--port", "0"], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    const exited = once(demo, "exit");
    for await (const line of createInterface(demo.stdout)) {
      url = /^The console is at (\S+)/.exec(line)?.[1] ?? "";
      if (url) break;
    }
    return async () => {
      demo.kill();
      expect((await exited)[0]).toBe(0);
    };
  }, 120_000);

  test("leads from the overview to the false claim, and on to the layout comparison", async () => {
    const page = await open(url);
    await page.locator("#verdicts svg g rect").first().waitFor();
    await follow(page, () => page.locator("#open-incidents tr", { hasText: "sales" }).getByRole("link").click());
    expect(await page.locator("h1").innerText()).toBe("Wrong answers from sales");
    await untilShown(page, ".ranges");
    expect(await page.locator(".claim").innerText()).toMatch(/row group 12, column day.*2027-01-17.*2027-01-16/s);
    expect(await page.locator(".ranges tbody tr").count()).toBe(18);
    const [claimed, actual] = await Promise.all(
      [".claimed", ".actual"].map((bar) => page.locator(`.false ${bar}`).boundingBox()),
    );
    expect(actual.x).toBeLessThan(claimed.x);
    expect(actual.x + actual.width).toBeCloseTo(claimed.x + claimed.width, 0);

    await click(page, "Compare its layouts");
    expect(new URL(page.url()).search).toBe("?source=demo&table=sales");
    const rows = await page.locator("#comparison tbody tr").allInnerTexts();
    expect(rows).toContainEqual(expect.stringMatching(/^sales\s+narrowed\s+−[\d.]+%\s+wrong answers\s+clustered/));
    expect(rows).toContainEqual(expect.stringMatching(/^sales\s+clustered\s+−[\d.]+%\s+(partly )?verified\s+shuffled/));

    await click(page, /as revenue from sales/);
    expect(await page.locator("#reruns tbody tr").first().innerText()).toMatch(/mismatch\s+#\d+\s+narrowed/);
    expect(await page.content()).not.toMatch(/P07|2027-01-16/);
  });

  test("fits a phone", async () => {
    const page = await open(url, { viewport: PHONE });
    for (const path of [...DASHBOARDS.map((board) => board.path), "/incidents/1"]) {
      await page.goto(url + path);
      expect(await overflowsSideways(page), path).toBe(false);
    }
  });
});

describe("over a known history", async () => {
  const service = await startCollector(scratch(), { sources: [sourceOf()], rate: 0 });
  afterAll(service.stop);
  await recordHistory(service);
  const { url } = service;
  const queries = (page) => page.locator(".stats div", { hasText: "Queries recorded" }).locator("dd").innerText();
  const choose = (page, label, option) => follow(page, () => page.getByLabel(label).selectOption(option));

  test("filters and the time range live in the URL, and go along to the next tab", async () => {
    const page = await open(url);
    expect(await queries(page)).toBe("141");
    await choose(page, /^Table/, "orders");
    await choose(page, /^Time range/, "1h");
    expect(new URL(page.url()).search).toBe("?table=orders&range=1h");
    expect(await queries(await open(page.url()))).toBe("11");

    await page.getByLabel(/^Time range/).selectOption("");
    await page.getByLabel("From (UTC)").fill(new Date(Date.now() - 90 * 60_000).toISOString().slice(0, 16));
    await page.getByLabel("To (UTC)").fill(new Date(Date.now() - 60 * 60_000).toISOString().slice(0, 16));
    await follow(page, () => page.getByRole("button", { name: "Apply" }).click());
    expect(await queries(page)).toBe("101");
    await click(page, "Layouts");
    expect(await page.locator("#percentiles tbody tr").count()).toBe(1);
    expect(await page.locator("#comparison").innerText()).toContain("Widen the range");
  });

  test("markup in a name and a formula in a cell stay text", async () => {
    const page = await open(`${url}/layouts`);
    await choose(page, /^Table/, MARKUP);
    expect(await page.locator("#percentiles td").first().innerText()).toBe(MARKUP);
    expect(await page.locator("#bytes-over-time .legend").innerText()).toBe(`${MARKUP} / ${FORMULA}`);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.locator("#percentiles .download").click(),
    ]);
    const { data } = Papa.parse(readFileSync(await download.path(), "utf8").trim(), { header: true });
    expect(data).toMatchObject([{ table_name: MARKUP, layout_version: `'${FORMULA}`, bytes_p50: "7", groups_p50: "" }]);
    await click(page, /^select/);
    expect(await page.locator("main img").count()).toBe(0);
    expect(await page.locator(".command").innerText()).toContain("<img src=x");
    expect(await (await fetch(`${url}/panels/comparison.csv?table=events`)).text()).toContain(',-0.9,"unverified"');
  });

  test("the theme follows the system until it is switched, and the choice is kept", async () => {
    const page = await open(url, { colorScheme: "dark" });
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    expect(await background()).toBe("rgb(17, 17, 24)");
    await page.getByRole("button", { name: /light and dark/ }).click();
    await page.reload();
    expect(await background()).toBe("rgb(246, 246, 249)");
  });

  test.each([
    ["/?range=2y", 400, "range must be one of"],
    ["/?from=2027-02-30T00:00", 400, "from must be a time in UTC"],
    ["/?from=2020-01-02T00:00&to=2020-01-01T00:00", 400, "from must be before"],
    ["/?table=a%00", 200, "No query was recorded"],
    ["/queries/nothing", 200, "No text has come"],
    ["/incidents/7", 404, "There is no incident 7"],
    ["/panels/nothing.csv", 404, "no such panel"],
    ["/assets/cli/main.js", 404, "nothing at this path"],
  ])("%s is answered with a page that says why", async (path, status, text) => {
    const response = await fetch(url + path, { headers: { Accept: "text/html" } });
    expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(text)]);
  });
});

test("an empty store says what to do first", async () => {
  const { url, stop } = await startCollector(scratch());
  onTestFinished(stop);
  for (const { path } of DASHBOARDS) {
    expect(await (await open(url + path)).locator(".welcome").innerText()).toContain(`${url}/v1/traces`);
  }
});

test("an operator sees an incident's values and can silence it, and a reader can do neither", async () => {
  const folder = scratch();
  writeNumbers(join(folder, "a.parquet"), raiseMinimum);
  writeTable(join(folder, "b.parquet"), { [MARKUP]: ["STRING", [MARKUP, "b", "c", "d"]] }, 2, (statistics) => {
    statistics.min_value = "b";
  });
  const tokens = ["read", "operate"].map((role) => ({ name: `team ${role}`, role, token: role.padEnd(16, "-") }));
  const { url, stop } = await startWhole(scratch(), { sources: [sourceOf({ tables: { [MARKUP]: folder } })], tokens });
  onTestFinished(stop);
  const as = ({ token }, path) => open(url + path, { httpCredentials: { username: "anybody", password: token } });

  const page = await as(tokens[1], "/");
  await untilShown(page, "#open-incidents a[href^='/incidents']");
  await click(page, "#1");
  await untilShown(page, ".file + .file .ranges");
  expect(await page.locator("h1").innerText()).toBe(`False metadata in ${MARKUP}`);
  expect(await page.locator(".ranges .false").allInnerTexts()).toEqual([
    expect.stringMatching(/1010 to 1990\s+1000 to 1990/),
    expect.stringContaining(`${MARKUP} to b`),
  ]);
  await page.getByLabel("Note").fill(MARKUP);
  await follow(page, () => page.getByRole("button", { name: "Silence" }).click());
  expect(await page.locator("#history").innerText()).toMatch(/Silenced by team operate.*<img src=x/s);
  expect(await page.locator("main img").count()).toBe(0);

  const reader = await as(tokens[0], "/incidents/1");
  expect(await reader.locator("#claims").innerText()).toContain("a value lies below min_value");
  expect(await reader.locator("main").innerText()).not.toMatch(/1010|1990|Respond/);
  const posted = await reader.request.post(`${url}/incidents/1`, { form: { kind: "unmuted", note: "n" } });
  expect(posted.status()).toBe(403);
});
