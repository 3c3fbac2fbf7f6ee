import { chosenVerdicts } from "./common.js";
import { coverage, verdictsOverTime } from "./correctness.js";
import { bytesByVersion, bytesOverTime, comparison } from "./layouts.js";
import { column, type Panel } from "./panel.js";

const RERUNS_SHOWN = 20;

const reruns: Panel = {
  id: "reruns",
  title: "Newest reruns",
  description: "Mismatches first.",
  empty: "No run of this query was sampled in this time range.",
  width: "full",
  display: {
    kind: "table",
    columns: [
      column("started_at", "Ran", "time"),
      column("verdict", "Verdict", "state"),
      column("incident", "Incident", "text", { link: { path: "/incidents/", key: "incident" } }),
      column("layout_version", "Layout version", "text"),
      column("service", "Service", "text"),
      column("detail", "Detail", "text"),
      column("trace_id", "Trace", "code"),
    ],
  },
  sql: (scope) => `
    SELECT started_at, verdict, incident, layout_version, service, detail, trace_id FROM (
      (SELECT * FROM ${chosenVerdicts(scope)} AND verdict = 'mismatch' ORDER BY sample_id DESC LIMIT ${RERUNS_SHOWN})
      UNION ALL
      (SELECT * FROM ${chosenVerdicts(scope)} AND verdict <> 'mismatch' ORDER BY started_at DESC LIMIT ${RERUNS_SHOWN})) AS newest
    ORDER BY verdict = 'mismatch' DESC, started_at DESC LIMIT ${RERUNS_SHOWN}`,
};

/** The console's page for one query shape. */
export const QUERY_SHAPE_PANELS = [comparison, bytesByVersion, bytesOverTime, verdictsOverTime, coverage, reruns];
