import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";

export const DESKTOP = { width: 1360, height: 900 };
export const PHONE = { width: 390, height: 844 };

/** Call it at the top of a test file. A page that logs an error, or asks another host for anything, fails its test. */
export async function browserPages() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("This test needs Chromium. Install it, as with: apt-get install chromium");
  const browser = await chromium.launch({ executablePath });
  afterAll(() => browser.close());
  return async (url, options = {}) => {
    const page = await browser.newPage({ viewport: DESKTOP, ...options });
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on(
      "request",
      (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export const overflowsSideways = (page) => page.evaluate("document.documentElement.scrollWidth > innerWidth");
