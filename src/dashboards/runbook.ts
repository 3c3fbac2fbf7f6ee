import { readFile } from "node:fs/promises";
import { Hono } from "hono";
import { RUNBOOK_PATH } from "../reconciler/alerts/rules.js";

const FILE = new URL("../../docs/runbook.md", import.meta.url);

const STYLE = `:root { color-scheme: light dark; font: 16px/1.55 system-ui, sans-serif }
body { max-width: 46rem; margin: 0 auto; padding: 1rem 1rem 80vh }
h2 { margin-top: 2.5rem } h2:target { color: LinkText }
code { font-size: 0.9em } td, th { padding: 0.2rem 1rem 0.2rem 0; text-align: left; vertical-align: top }`;

/** The service serves its own runbook, so that the link in an alert opens with no network and fits this version. */
export function runbookRoutes(): Hono {
  return new Hono().get(RUNBOOK_PATH, async (context) => {
    const { marked } = await import("marked");
    const body = (await marked(await readFile(FILE, "utf8"))).replace(
      /<h2>([\w ]+)</g,
      (_, title: string) => `<h2 id="${title.toLowerCase().replaceAll(" ", "-")}">${title}<`,
    );
    context.header("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'");
    return context.html(`<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<title>Runbook · prunewatch</title><style>${STYLE}</style>${body}</html>`);
  });
}
