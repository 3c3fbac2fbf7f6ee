import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { Check, ReplayedQuery } from "../../../core/backfill.js";
import { formatNumber } from "../../../core/format.js";
import { Badge } from "../../console/parts.js";
import { Table } from "../../console/table.js";
import { type Column, column } from "../../panels/panel.js";
import type { Row } from "../../read-panel.js";
import { CHECK_NAMES, candidatesOf } from "../wording.js";

const ROWS_SHOWN = 100;
const PLACES_SHOWN = 6;

/** A page stays readable. The JSON and CSV reports have every row. */
export function Rows({ columns, rows }: { columns: Column[]; rows: Row[] }): JSX.Element | null {
  if (rows.length === 0) return null;
  return (
    <>
      <Table columns={columns} rows={rows.slice(0, ROWS_SHOWN)} />
      {rows.length > ROWS_SHOWN && (
        <p class="note">And {formatNumber(rows.length - ROWS_SHOWN)} more, which the JSON and CSV reports list.</p>
      )}
    </>
  );
}

export function Facts({ facts }: { facts: Record<string, Child> }): JSX.Element {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </>
          ),
      )}
    </dl>
  );
}

export function Checks({ checks }: { checks: Check[] }): JSX.Element {
  return (
    <ul class="checks">
      {checks.map(({ name, result, detail, places }) => (
        <li>
          <span>
            <Badge state={result} />
          </span>
          <strong>{CHECK_NAMES[name]}</strong>
          <p>
            {detail}
            {places.slice(0, PLACES_SHOWN).map(({ path }) => (
              <code>{path}</code>
            ))}
            {places.length > PLACES_SHOWN && <code>and others</code>}
          </p>
        </li>
      ))}
    </ul>
  );
}

const QUERIES = [
  column("query", "Query", "code"),
  column("verdict", "Verdict", "state"),
  column("groups", "Groups read", "text"),
  column("before", "Bytes before", "bytes"),
  column("after", "Bytes after", "bytes"),
];

export function Queries({ queries }: { queries: ReplayedQuery[] }): JSX.Element {
  const rows = queries.map(({ query, verdict, detail, before, after }, index) => ({
    files: candidatesOf(queries[index] as ReplayedQuery),
    ...{ query, verdict, before: before?.bytes_opened ?? null, after: after?.bytes_opened ?? null },
    groups: typeof after?.groups_read === "number" ? `${before?.groups_read ?? "?"} → ${after.groups_read}` : null,
    detail: verdict === "inconclusive" ? detail : null,
  }));
  return (
    <Rows
      columns={[
        ...QUERIES,
        ...(rows.some(({ files }) => files) ? [column("files", "Candidate files", "text")] : []),
        ...(rows.some(({ detail }) => detail) ? [column("detail", "Why", "text")] : []),
      ]}
      rows={rows}
    />
  );
}
