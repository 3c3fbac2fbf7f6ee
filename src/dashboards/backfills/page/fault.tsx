import type { JSX } from "hono/jsx/jsx-runtime";
import { Card, Empty, Time } from "../../console/parts.js";
import { formatAmount } from "../../panels/format-unit.js";
import { column } from "../../panels/panel.js";
import type { Report } from "../report.js";
import { numberOf } from "../wording.js";
import { Checks, Facts, Queries, Rows } from "./parts.js";

const NOTES = [
  column("file", "File", "code"),
  column("row_group", "Row group", "count"),
  column("column", "Column", "text"),
  column("message", "What is wrong", "text"),
];

const EXPOSED = [
  column("query", "Query", "code"),
  column("services", "Services", "text"),
  column("runs", "Runs", "count"),
  column("mismatches", "Shown wrong", "count"),
];

export function Notes({ report: { findings, hazards, unchecked } }: { report: Report }): JSX.Element {
  const sections = [
    {
      title: "False claims",
      description: "Engines skip data on the word of these. prunewatch audit shows the values.",
      notes: findings,
    },
    {
      title: "Hazards",
      description: "Valid metadata that some readers are known to misread. It fails nothing.",
      notes: hazards,
    },
    {
      title: "What could not be read",
      notes: unchecked.map(({ problem, ...place }) => ({ ...place, message: problem })),
    },
  ];
  return (
    <>
      {sections.map(
        ({ title, description, notes }) =>
          notes.length > 0 && (
            <Card title={title} description={description}>
              <Rows
                columns={NOTES}
                rows={notes.map(({ file, row_group, column, message }) => ({
                  file: file || null,
                  row_group,
                  column,
                  message,
                }))}
              />
            </Card>
          ),
      )}
    </>
  );
}

export function Fault({ exposure, fix }: NonNullable<Report["fault"]>): JSX.Element {
  const length = formatAmount((Date.parse(exposure.until) - Date.parse(exposure.from)) / 1000, "seconds");
  const shapes = exposure.shapes.map(({ query, services, runs, mismatches }) => ({
    query,
    services: services.join(", ") || null,
    runs,
    mismatches,
  }));
  return (
    <>
      <Card
        title="Window of exposure"
        description="Every recorded query that read the table in this time. Only those that were rerun can be shown wrong."
      >
        <Facts
          facts={{
            From: <Time at={exposure.from} />,
            Until: fix ? (
              <>
                <Time at={exposure.until} /> ({length})
              </>
            ) : (
              `Still open, after ${length}`
            ),
            Queries: numberOf(exposure.runs),
          }}
        />
        <Rows columns={EXPOSED} rows={shapes} />
      </Card>
      <Card title="Evidence of the fix">
        {fix ? (
          <>
            <Facts
              facts={{
                Verified: <Time at={fix.at} />,
                "Fixed by": fix.by_backfill
                  ? `Backfill ${fix.by_backfill}`
                  : "A change outside any backfill that passed",
              }}
            />
            <Checks checks={fix.checks.filter(({ result }) => result === "passed")} />
            <Queries queries={fix.queries} />
          </>
        ) : (
          <Empty>No fix has been seen. The checks are made again when a later backfill passes.</Empty>
        )}
      </Card>
    </>
  );
}
