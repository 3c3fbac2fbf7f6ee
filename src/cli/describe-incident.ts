import { count, formatNumber, formatTime } from "../core/format.js";
import type { IncidentReport, IncidentSummary, PublicFinding } from "../core/incident.js";
import { CAUSES, outcome } from "../core/verdict.js";
import type { Reproduction } from "../reconciler/incidents/reproduce.js";
import { placeOf } from "./describe-notes.js";
import { describeOutcome } from "./describe-outcome.js";
import { paragraphs, table } from "./output.js";

const FINDINGS_SHOWN = 10;

export function describeIncidents(incidents: IncidentSummary[]): string[] {
  if (incidents.length === 0) return ["No incidents. prunewatch status tells how much has been checked."];
  return table([
    ["id", "severity", "state", "source", "table", "cause", "mismatches", "files", "last seen"],
    ...incidents.map(({ id, severity, state, source, table, cause, mismatches, files, last_seen_at }) => [
      ...[String(id), severity, state, source, table, cause],
      ...[formatNumber(mismatches), formatNumber(files), formatTime(last_seen_at)],
    ]),
  ]);
}

export function describeIncident(incident: IncidentReport): string[] {
  const { id, severity, state, cause, mitigation, queries, services, trace_ids, silenced_until } = incident;
  const until = state === "silenced" && silenced_until ? ` until ${formatTime(silenced_until)}` : "";
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [title, ...lines.map((line) => `  ${line}`)] : [];
  return paragraphs([
    [
      `Incident ${id} on ${incident.table} of ${incident.source}: ${severity}, ${state}${until}`,
      `  cause: ${cause}. ${CAUSES[cause]}`,
      `  mismatches: ${formatNumber(incident.mismatches)}`,
      `  seen: ${formatTime(incident.first_seen_at)} to ${formatTime(incident.last_seen_at)}`,
      ...(incident.exposed_since
        ? [`  exposed: ${count(incident.exposed, "run")}, since ${formatTime(incident.exposed_since)}`]
        : []),
      ...(incident.open_because ? [`  still open: ${incident.open_because}`] : []),
    ],
    section("Findings", describeFindings(incident.findings)),
    section(
      "Queries",
      queries.flatMap(({ query, query_hash, mismatches, exposed }) => [
        query ?? query_hash,
        `  ${count(exposed, "run")} exposed, ${formatNumber(mismatches)} shown wrong`,
      ]),
    ),
    section("Services", services),
    section("Traces", trace_ids),
    section("To reproduce it", [incident.reproduce]),
    state === "resolved" ? [] : section("To stop the harm", [mitigation.setting ?? [], mitigation.advice].flat()),
    section(
      "History",
      incident.events.map(
        ({ at, kind, actor, note }) =>
          `${formatTime(at)}  ${kind}${actor ? ` by ${actor}` : ""}${note ? `: ${note}` : ""}`,
      ),
    ),
  ]);
}

export function describeReproduction({ query, findings, ...rest }: Reproduction): string[] {
  return paragraphs([query ? [query] : [], describeOutcome(outcome(rest)), describeFindings(findings)]);
}

function describeFindings(findings: PublicFinding[]): string[] {
  const more = findings.length - FINDINGS_SHOWN;
  return [
    ...findings.slice(0, FINDINGS_SHOWN).map((finding) => `${placeOf(finding)}: ${finding.message}`),
    ...(more > 0 ? [`... and ${more} more; --json lists them.`] : []),
  ];
}
