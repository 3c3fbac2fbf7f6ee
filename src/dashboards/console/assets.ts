import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Hono } from "hono";
import { etag } from "hono/etag";
import { getMimeType } from "hono/utils/mime";

const { resolve } = createRequire(import.meta.url);

const BUILT = join(dirname(resolve("prunewatch/package.json")), "dist");

/** The browser's own files, and the modules that they share with the server. */
const OWN =
  /^(dashboards\/console\/browser\/[\w-]+\.(js|css|svg)|dashboards\/panels\/(tones|format-unit)\.js|core\/format\.js)$/;

export const browserFile = (name: string): string => join(BUILT, "dashboards", "console", "browser", name);

function fileOf(name: string): string | undefined {
  if (/^(d3|plot)\.js$/.test(name)) return join(BUILT, "libraries", name);
  return OWN.test(name) ? join(BUILT, name) : undefined;
}

/** Everything that a page loads comes from here, so the console needs no network. */
export function assetRoutes(): Hono {
  return new Hono().get("/assets/:name{.+}", etag(), async (context) => {
    const file = fileOf(context.req.param("name"));
    const text = file && (await readFile(file, "utf8").catch(() => undefined));
    if (!text) return context.notFound();
    return context.body(text, 200, { "Content-Type": getMimeType(file) ?? "", "Cache-Control": "no-cache" });
  });
}
