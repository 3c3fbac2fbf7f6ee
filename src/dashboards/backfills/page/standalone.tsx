import { readFileSync } from "node:fs";
import { raw } from "hono/html";
import { browserFile } from "../../console/assets.js";
import type { Report } from "../report.js";
import { ReportBody } from "./body.js";

const STYLES = ["theme.css", "frame.css", "panels.css", "backfill.css"];

/** One file that loads nothing and runs nothing. */
export function reportHtml(report: Report, signer: string): string {
  const css = STYLES.map((name) => readFileSync(browserFile(name), "utf8")).join("\n");
  const page = (
    <html lang="en" data-theme="light" class="standalone">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <title>{`Backfill report: ${report.id}`}</title>
        <style>{raw(css)}</style>
      </head>
      <body>
        <main>
          <ReportBody report={report} signer={signer} />
        </main>
      </body>
    </html>
  );
  return `<!doctype html>\n${page}\n`;
}
