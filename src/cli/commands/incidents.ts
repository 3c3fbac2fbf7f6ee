import { UsageError } from "../../core/errors.js";
import type { IncidentReport, IncidentSummary } from "../../core/incident.js";
import type { Reproduction } from "../../reconciler/incidents/reproduce.js";
import { fetchReport } from "../api-client.js";
import { describeIncident, describeIncidents, describeReproduction } from "../describe-incident.js";
import { ExitCode, VERDICT_EXIT_CODES } from "../exit-code.js";
import { report } from "../output.js";

/** The service stops a rerun at its source's budget. Node's fetch waits no longer than this for an answer. */
const CHECK_SECONDS = 300;

interface Options {
  url: string;
  json?: boolean;
}

function pathOf(id: string): string {
  const number = /^#?(\d+)$/.exec(id.trim())?.[1];
  if (number) return `/api/incidents/${number}`;
  throw new UsageError(`"${id}" is not an incident's number. prunewatch incidents lists them.`);
}

const exitCodeOf = (found: IncidentSummary[]): number =>
  found.some(({ state }) => state !== "resolved") ? ExitCode.fault : ExitCode.ok;

export async function incidents(id: string | undefined, options: Options & { all?: boolean }): Promise<number> {
  if (id !== undefined) {
    const incident = await fetchReport<IncidentReport>(options.url, pathOf(id), "reproduce");
    report(incident, options, () => describeIncident(incident));
    return exitCodeOf([incident]);
  }
  const path = `/api/incidents${options.all ? "?all" : ""}`;
  const found = await fetchReport<{ incidents: IncidentSummary[] }>(options.url, path, "incidents");
  report(found, options, () => describeIncidents(found.incidents));
  return exitCodeOf(found.incidents);
}

export async function mute(
  id: string,
  kind: string,
  options: Options & { note: string; by?: string; for?: string },
): Promise<number> {
  const body = { kind, note: options.note, by: options.by, for: options.for };
  const incident = await fetchReport<IncidentReport>(options.url, `${pathOf(id)}/events`, "reproduce", { body });
  const until = incident.silenced_until ? ` until ${incident.silenced_until}` : "";
  report(incident, options, () => [`Incident ${incident.id} is ${incident.state}${until}.`]);
  return ExitCode.ok;
}

export async function checkIncident(id: string, options: Options): Promise<number> {
  const request = { body: {}, seconds: CHECK_SECONDS };
  const outcome = await fetchReport<Reproduction>(options.url, `${pathOf(id)}/check`, "verdict", request);
  report(outcome, options, () => describeReproduction(outcome));
  return VERDICT_EXIT_CODES[outcome.verdict];
}
