import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { JSX } from "hono/jsx/jsx-runtime";
import { count } from "../../../core/format.js";
import { entryOf, readEntries } from "../../../store/backfills/ledger.js";
import type { Store } from "../../../store/schema.js";
import { hasRole } from "../../caller.js";
import { renderPage } from "../../console/page.js";
import { Card, Time } from "../../console/parts.js";
import { MAX_FORM_BYTES } from "../../console/routes.js";
import { Table } from "../../console/table.js";
import { viewOf } from "../../console/view.js";
import { BACKFILLS } from "../../panels/backfills.js";
import { MAX_REASON_LENGTH, refusal } from "../actions.js";
import { documentOf, type Format, MEDIA_TYPES, reportOf } from "../documents.js";
import type { Report } from "../report.js";
import { signOff } from "../sign-off.js";
import type { Signer } from "../signer.js";
import { ReportBody } from "./body.js";
import { FILES } from "./changes.js";
import { Facts } from "./parts.js";

const FORMATS = Object.keys(MEDIA_TYPES) as Format[];

/** The console's pages for one backfill and for one undeclared change. */
export function backfillPages(store: Store, signer: Signer): Hono {
  const routes = new Hono()
    .get("/backfills/:id", async (context) => renderReport(context, await reportOf(context, store)))
    .post("/backfills/:id", bodyLimit({ maxSize: MAX_FORM_BYTES }), async (context) => {
      await signOff(context, store, await context.req.parseBody());
      return context.redirect(`${pathOf(context.req.param("id"))}#sign-off`, 303);
    })
    .get("/undeclared/:entry{\\d{1,15}}", (context) => renderUndeclared(context, store));
  for (const format of FORMATS) {
    routes.get(`/backfills/:id/report.${format}`, async (context) => {
      const report = await reportOf(context, store);
      return context.body(documentOf(report, format, signer), 200, {
        "Content-Type": `${MEDIA_TYPES[format]}; charset=utf-8`,
        "Content-Disposition": `attachment; filename="backfill-${report.id.replace(/[^\w.-]/g, "_")}.${format}"`,
      });
    });
  }
  return routes;
}

const pathOf = (id: string): string => `/backfills/${encodeURIComponent(id)}`;

function renderReport(context: Context, report: Report): Response | Promise<Response> {
  const downloads = (
    <p class="downloads">
      <span class="note">Signed copy</span>
      {FORMATS.map((format) => (
        <a class="button" href={`${pathOf(report.id)}/report.${format}`}>
          {format.toUpperCase()}
        </a>
      ))}
    </p>
  );
  const form = hasRole(context, "sign_off") && !report.ledger.problem && (
    <SignOffForm report={report} asksName={!context.get("caller").name} />
  );
  const children = <ReportBody report={report} downloads={downloads} form={form} />;
  return renderPage(context, { title: `Backfill ${report.id}`, tab: BACKFILLS.path, view: viewOf(context), children });
}

function SignOffForm({ report: { id, state }, asksName }: { report: Report; asksName: boolean }): JSX.Element {
  return (
    <form class="sign-off" method="post" action={pathOf(id)}>
      {asksName && (
        <label>
          Your name
          <input name="by" required maxlength={200} autocomplete="name" />
        </label>
      )}
      {state !== "passed" && (
        <label class="wide">
          Why it is accepted all the same
          <input name="exception" required maxlength={MAX_REASON_LENGTH} />
        </label>
      )}
      <button type="submit" class="primary">
        {state === "passed" ? "Sign off" : "Sign off with an exception"}
      </button>
    </form>
  );
}

async function renderUndeclared(context: Context, store: Store): Promise<Response> {
  const entry = entryOf(await readEntries(store, { seq: Number(context.req.param("entry")) }), "undeclared");
  if (!entry) throw refusal("That entry of the ledger is no undeclared change.", 404);
  const { seq, at, source, table_name, summary, evidence, hash } = entry;
  const title = `Undeclared change to ${table_name}`;
  const children = (
    <>
      <div class="heading">
        <div>
          <p class="crumbs">
            Ledger entry {seq} · {source}
          </p>
          <h1>{title}</h1>
          <p class="note">No backfill answers for these files, so nothing is known of what became of their rows.</p>
        </div>
      </div>
      <div class="grid report">
        <Card title="Files">
          <Facts
            facts={{
              Noticed: <Time at={at} />,
              Rewritten: count(summary.rewritten, "file"),
              Removed: count(summary.removed, "file"),
              Hash: <code>{hash}</code>,
            }}
          />
          <Table columns={FILES.slice(0, 2)} rows={evidence.files} />
        </Card>
      </div>
    </>
  );
  return renderPage(context, { title, tab: BACKFILLS.path, view: viewOf(context), children });
}
