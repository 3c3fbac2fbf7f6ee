import type { Context } from "hono";
import type { JSX } from "hono/jsx/jsx-runtime";
import { count } from "../../core/format.js";
import type { Claims, IncidentReport } from "../../core/incident.js";
import { CAUSES } from "../../core/verdict.js";
import { readClaims } from "../../store/incidents/files.js";
import type { Store } from "../../store/schema.js";
import { hasRole } from "../caller.js";
import { incidentOf } from "../incident-actions.js";
import { QUERY } from "../panels/common.js";
import { column } from "../panels/panel.js";
import { FileClaims } from "./claims.js";
import { History, MuteForm } from "./incident-history.js";
import { renderPage } from "./page.js";
import { Stats } from "./panel-card.js";
import { Badge, Card, Command, Empty, Time } from "./parts.js";
import { Table } from "./table.js";
import { linkTo, viewOf } from "./view.js";

const TOTALS = [
  column("mismatches", "Wrong answers", "count", { alarms: true }),
  column("exposed", "Queries exposed", "count"),
  column("files", "Files", "count"),
  column("exposed_since", "Exposed since", "time"),
  column("first_seen_at", "First seen", "time"),
  column("last_seen_at", "Last seen", "time"),
];

const QUERIES = [QUERY, column("mismatches", "Wrong answers", "count"), column("exposed", "Exposed", "count")];

const FINDINGS = [
  column("file", "Where", "code"),
  column("row_group", "Row group", "count"),
  column("column", "Column", "text"),
  column("message", "What is wrong", "text"),
];

export async function renderIncident(context: Context, store: Store): Promise<Response> {
  const incident = await incidentOf(context, store);
  const { id, source, table, severity, state, cause, mitigation, queries, mismatches, exposed, files } = incident;
  const operates = hasRole(context, "operate");
  // Bounds are values from the data.
  const claims = operates ? (await readClaims(store, id)).filter(({ findings }) => findings.length > 0) : [];
  const view = viewOf(context);
  const title = `${severity === "page" ? "Wrong answers from" : "False metadata in"} ${table}`;
  const { exposed_since, first_seen_at, last_seen_at } = incident;
  const totals = { mismatches, exposed, files, exposed_since, first_seen_at, last_seen_at };
  const children = (
    <>
      <div class="heading">
        <div>
          <p class="crumbs">
            Incident {id} · {source} <Badge state={severity} /> <Badge state={state} />
          </p>
          <h1>{title}</h1>
          <p class="note">{CAUSES[cause]}</p>
        </div>
        <a class="button" href={linkTo("/layouts", { ...view, source, table })}>
          Compare its layouts
        </a>
      </div>
      <div class="grid">
        <section class="card full">
          <Stats columns={TOTALS} row={totals} />
          <Progress {...incident} />
        </section>
        {state !== "resolved" && (
          <Card title="Stop the harm" description={mitigation.advice} width="half">
            {mitigation.setting && <Command text={mitigation.setting} />}
          </Card>
        )}
        <Card
          title="Reproduce it"
          description={incident.detail ?? undefined}
          width={state === "resolved" ? "full" : "half"}
        >
          <Command text={incident.reproduce} />
          <Names title="Traces" names={incident.trace_ids.slice(0, 3)} />
        </Card>
        <Findings incident={incident} claims={claims} operates={operates} />
        <Card
          title="Queries"
          description="An exposed query used the flawed data. Only those that were rerun can be shown wrong."
        >
          {queries.length > 0 ? (
            <Table
              columns={QUERIES}
              rows={queries.map((row) => ({ ...row, query: row.query ?? row.query_hash }))}
              view={view}
            />
          ) : (
            <Empty>No recorded query is known to have used it.</Empty>
          )}
          <Names title="Services" names={incident.services} />
        </Card>
        <History {...incident} width={operates && state !== "resolved" ? "half" : "full"} />
        {operates && state !== "resolved" && <MuteForm {...incident} asksName={!context.get("caller").name} />}
      </div>
    </>
  );
  return renderPage(context, { title: `Incident ${id}: ${title}`, tab: "/", view, children });
}

function Progress({ state, resolution, open_because, silenced_until }: IncidentReport): JSX.Element {
  return (
    <p class="progress">
      {resolution ?? `${open_because ?? "It is open."} It resolves by itself once the fix is seen.`}
      {state === "silenced" && silenced_until && (
        <>
          {" "}
          It is silenced until <Time at={silenced_until} />.
        </>
      )}
    </p>
  );
}

const FINDINGS_TITLES: Record<string, string> = { metadata: "False claims", unknown: "What may be at fault" };

function Findings(props: { incident: IncidentReport; claims: Claims[]; operates: boolean }): JSX.Element | null {
  const { incident, claims, operates } = props;
  if (incident.findings.length === 0) return null;
  const title = FINDINGS_TITLES[incident.cause] ?? "Hazards in what the query read";
  if (claims.length === 0) {
    const rows = incident.findings.map(({ file, row_group, column, message }) => ({
      file,
      row_group,
      column,
      message,
    }));
    const description = operates || incident.files === 0 ? undefined : "Their values show only with the operate role.";
    return (
      <Card id="claims" title={title} description={description}>
        <Table columns={FINDINGS} rows={rows} />
      </Card>
    );
  }
  const more = incident.files - claims.length;
  return (
    <Card
      id="claims"
      title={title}
      description="An engine skips a row group when its claimed range cannot hold a match."
    >
      {claims.map((file) => (
        <FileClaims {...file} />
      ))}
      {more > 0 && <p class="note">And {count(more, "more file")}. prunewatch audit on the table lists them all.</p>}
    </Card>
  );
}

function Names({ title, names }: { title: string; names: string[] }): JSX.Element | null {
  if (names.length === 0) return null;
  return (
    <p class="names">
      {title}
      {names.map((name) => (
        <code>{name}</code>
      ))}
    </p>
  );
}
